package replace

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wvbatch/internal/produce"
)

// globs match a path, or a directory above it. One without a slash matches at
// any depth.
type globs []string

func newGlobs(flag string, patterns []string) (globs, error) {
	var all globs
	for _, pattern := range patterns {
		glob := strings.TrimSuffix(pattern, "/")
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("%s %q is not a glob", flag, pattern)
		}
		anchored := strings.Contains(glob, "/")
		glob = strings.TrimPrefix(path.Clean(glob), "/")
		switch {
		case pattern[0] == '!':
			return nil, fmt.Errorf(`%s %q: a glob cannot be negated; use --include and --exclude, or \! for a name that starts so`, flag, pattern)
		case glob == ".." || strings.HasPrefix(glob, "../"):
			return nil, fmt.Errorf("%s %q lies outside the root; a glob starts from --root", flag, pattern)
		case glob == "." || glob == "":
			glob = "**"
		case !anchored:
			glob = "**/" + glob
		}
		all = append(all, glob, glob+"/**")
	}
	return all, nil
}

func (g globs) match(path string) bool {
	return slices.ContainsFunc(g, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) })
}

// mayMatchBelow is false only if no path below a directory can match.
func (g globs) mayMatchBelow(dir string) bool {
	return slices.ContainsFunc(g, func(glob string) bool {
		for name := range strings.SplitSeq(dir, "/") {
			first, rest, _ := strings.Cut(glob, "/")
			// A part is no pattern where the slash lay in braces or brackets.
			if first == "**" || !doublestar.ValidatePattern(first) || strings.Contains(first, "{") && strings.Contains(first, "**") {
				return true
			}
			if !doublestar.MatchUnvalidated(first, name) {
				return false
			}
			glob = rest
		}
		return true
	})
}

// checkNotAbsolute refuses a path of the host. A leading slash stands for the
// root, so as a glob it would match nothing, and exclude nothing.
func checkNotAbsolute(tree *produce.Tree, patterns []string) error {
	for _, pattern := range patterns {
		if rel, err := tree.Rel(pattern); err == nil && filepath.IsAbs(pattern) {
			return fmt.Errorf("the glob %q is an absolute path, but a glob starts from the root; write %q", pattern, "./"+rel)
		}
	}
	return nil
}
