package git

import (
	"strings"
	"unicode/utf8"
)

// ValidBranch reports whether git accepts name for a branch.
func ValidBranch(name string) bool {
	isForbidden := func(r rune) bool { return r <= ' ' || strings.ContainsRune("~^:?*[\\\x7f", r) }
	switch {
	case name == "HEAD", name == "@", strings.HasPrefix(name, "-"), strings.HasSuffix(name, "."):
		return false
	case strings.Contains(name, ".."), strings.Contains(name, "@{"), strings.ContainsFunc(name, isForbidden), !utf8.ValidString(name):
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return true
}
