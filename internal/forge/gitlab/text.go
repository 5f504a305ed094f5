package gitlab

import (
	"regexp"
	"strings"
	"sync"
)

var quickAction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^/\w+(?:[ \t]|$)`) })

// escapeQuickActions indents lines such as "/close" and "/merge", which GitLab would
// carry out and remove. It does so in code blocks too, since GitLab's versions disagree
// on where those end.
func escapeQuickActions(text string) string {
	// GitLab drops each carriage return before it looks.
	text = quickAction().ReplaceAllString(strings.ReplaceAll(text, "\r", ""), " $0")
	// A space at the start may be trimmed. Markdown does not show the backslash either.
	if rest, isFirst := strings.CutPrefix(text, " /"); isFirst {
		return `\/` + rest
	}
	return text
}
