package workspace

// What steps and commands have done to a checkout since its last Reset.

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/secret"
)

// Verbatim returns the modes of those files that surely hold just what git has stored.
// Call it after Reset or Show, before anything else works in the checkout.
func (c *Checkout) Verbatim(ctx context.Context) (map[string]fs.FileMode, error) {
	// An earlier step may have changed the attributes by which git wrote the files.
	hasAttributes := c.HasAttributes()
	mayHaveOtherAttributes := hasAttributes && c.wasShown
	if !c.clone.TakesFilesAsTheyLie() || mayHaveOtherAttributes {
		return nil, nil
	}
	unconverted := maps.Keys(c.stamps)
	if hasAttributes {
		listed, err := c.worktree.Unconverted(ctx)
		if err != nil {
			return nil, err
		}
		unconverted = slices.Values(listed)
	}
	isUntouched := func(string) bool { return true }
	if c.wasShown {
		isUntouched, _ = c.Survey()
	}
	modes := make(map[string]fs.FileMode, len(c.stamps))
	for name := range unconverted {
		if s, isThere := c.stamps[name]; isThere && s.Mode.IsRegular() && isUntouched(name) {
			modes[name] = s.Mode
		}
	}
	return modes, nil
}

// Survey tells the files that surely nothing has touched. It also reports whether all that
// has happened is that some of the others were changed or deleted.
func (c *Checkout) Survey() (isUntouched func(name string) bool, hasNothingNew bool) {
	now, err := takeStamps(c.Dir, filePart)
	hasNothingNew = err == nil && c.isGitUntouched()
	for name, s := range now {
		old, isOld := c.stamps[name]
		hasNothingNew = hasNothingNew && isOld && old.Mode.IsDir() == s.Mode.IsDir()
	}
	return func(name string) bool {
		s, isThere := now[name]
		return c.workspace.stampsTellAll() && isThere && s == c.stamps[name] && !s.Mode.IsDir()
	}, hasNothingNew
}

// Rewritten returns the tracked files whose contents or mode have changed since Reset.
func (c *Checkout) Rewritten(ctx context.Context) ([]string, error) {
	untouched, err := c.stamps.untouched(c.Dir)
	if err != nil || len(untouched) == len(c.stamps) {
		return nil, err
	}
	modified, err := c.worktree.Modified(ctx)
	return slices.DeleteFunc(modified, func(name string) bool {
		_, isUntouched := untouched[name]
		return isUntouched
	}), err
}

// HoldsNewSecret reports whether something has written a secret since Reset. It reads
// only files as small as those of settings are, since a build may have left much.
func (c *Checkout) HoldsNewSecret() (found bool) {
	const largest = 64 << 10
	if c.stamps == nil || secret.Longest() == 0 {
		return false
	}
	_ = walk(c.Dir, func(name string, s stamp) (bool, error) { // what cannot be read cannot be told
		if name != ".git" && c.stamps[name] != s {
			text := bytes.NewBufferString(name + "\n")
			if s.Size <= largest {
				_, _ = ondisk.Copy(text, c.Dir, name)
			}
			found = found || secret.In(text.Bytes())
		}
		return name != ".git" && !found, nil
	})
	return found
}

// FirstUntracked returns the first of some paths that has got a file since Reset which
// git does not ignore, or "".
func (c *Checkout) FirstUntracked(ctx context.Context, paths []string) (string, error) {
	if !slices.ContainsFunc(paths, func(name string) bool { return exists(filepath.Join(c.Dir, name)) }) {
		return "", nil
	}
	untracked, err := c.worktree.Untracked(ctx)
	for _, name := range paths {
		if _, found := slices.BinarySearch(untracked, name); found {
			return name, nil
		}
	}
	return "", err
}
