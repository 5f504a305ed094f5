package roster

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wvbatch/internal/git/remote"
	"wvbatch/internal/ui/words"
)

// Filter is the globs of --only and --skip.
type Filter struct {
	Only, Skip []string
	// MayMatchNothing is for a filter that meets only a part of the migration.
	MayMatchNothing bool
}

// Check refuses a glob that cannot match. An empty one may come from a variable that is not set.
func (f Filter) Check() error {
	for flag, globs := range map[string][]string{"--only": f.Only, "--skip": f.Skip} {
		for _, glob := range globs {
			if strings.Contains(glob, ",") && !strings.Contains(glob, "{") {
				return fmt.Errorf("%s %s has a comma; repeat the flag, or write a list as [a, b] in a file", flag, words.Quote(glob))
			}
			if glob == "" || !doublestar.ValidatePattern(glob) || remote.HasScheme(glob) {
				return fmt.Errorf("%s %s is not a name or a glob; give one such as api, acme/api or 'acme/web-*'", flag, words.Quote(glob))
			}
		}
	}
	return nil
}

// Takes reports whether the repository is among those of --only, and not skipped.
func (f Filter) Takes(r Repository) bool {
	isWanted := len(f.Only) == 0 || slices.ContainsFunc(f.Only, r.matches)
	return isWanted && !slices.ContainsFunc(f.Skip, r.matches)
}

// CheckMatches refuses a glob of --only that gives nothing, and a filter that leaves nothing.
func (f Filter) CheckMatches(all []Repository) error {
	if f.MayMatchNothing {
		return nil
	}
	for _, glob := range f.Only {
		switch {
		case !slices.ContainsFunc(all, Filter{Only: []string{glob}}.Takes):
			return fmt.Errorf("--only %s matches no repository; give a short name or owner/name", words.Quote(glob))
		case !slices.ContainsFunc(all, Filter{Only: []string{glob}, Skip: f.Skip}.Takes):
			return fmt.Errorf("--only %s matches only what --skip leaves out", words.Quote(glob))
		}
	}
	if len(all) > 0 && !slices.ContainsFunc(all, f.Takes) {
		return errors.New("--skip leaves no repository")
	}
	return nil
}

// IdleSkips returns the globs of --skip that match none of some repositories.
func (f Filter) IdleSkips(all []Repository) []string {
	return slices.DeleteFunc(slices.Clone(f.Skip), func(glob string) bool { return slices.ContainsFunc(all, Filter{Only: []string{glob}}.Takes) })
}

// matches ignores case, as forges do. A glob may leave out the first parts of the path,
// and one for a group covers its subgroups.
func (r Repository) matches(glob string) bool {
	glob = strings.TrimSuffix(strings.ToLower(glob), ".git")
	matches := func(glob, name string) bool { return doublestar.MatchUnvalidated(glob, strings.ToLower(name)) }
	if !strings.Contains(glob, "/") {
		return matches(glob, r.Name) || matches(glob, path.Base(r.Path))
	}
	return matches(glob, r.Name) || matches("**/"+glob, r.Path) || matches(glob+"/**", path.Dir(r.Path))
}
