package gitlab

import (
	"regexp"
	"sync"
)

// It matches a closed code block, in which GitLab looks for no action, or else the slash of one.
var quickAction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)^```(?s:.+?)\n```$|^/\\w+(?:[ \t]|$)")
})

// defuseQuickActions escapes lines such as "/close" and "/merge", which GitLab would
// carry out and remove. Markdown does not show the backslash.
func defuseQuickActions(text string) string {
	return quickAction().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '/' {
			return `\` + match
		}
		return match
	})
}
