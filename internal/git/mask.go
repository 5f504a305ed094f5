package git

import (
	"regexp"
	"strings"
	"sync"
)

// An HTTP URL's user goes too, because forges accept a token in its place.
var userInfo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(https?://)[^/\s]+@|(://)[^/\s:]*:[^/\s]+@`)
})

// Mask replaces the credentials of each URL in text with ***.
func Mask(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return userInfo().ReplaceAllString(text, "$1$2***@")
}

func withoutCredentials(url string) string { return userInfo().ReplaceAllString(url, "$1$2") }
