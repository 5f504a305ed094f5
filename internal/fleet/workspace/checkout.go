package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/git"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/secret"
	"wvbatch/plan"
)

// Checkout is the files of a clone in a folder.
type Checkout struct {
	*Folder
	// LFSPointers are the files that the last Reset could not download, and
	// Warnings what git said meanwhile.
	LFSPointers []string
	Warnings    string

	repo     remote.RepoID
	base     *git.Base
	worktree *git.Worktree
	patterns string
	source   string

	tree   string // that the last Reset wrote
	stamps stamps // as it left them
}

// Checkout returns the checkout of a base in the folder, and changes nothing yet.
// Unless only is nil, it has just the files that a change to those paths involves.
func (f *Folder) Checkout(clone *git.Repo, repo remote.RepoID, base *git.Base, only []string) *Checkout {
	c := &Checkout{Folder: f, repo: repo, base: base, patterns: sparsePatterns(only)}
	c.worktree = clone.Worktree(f.Dir, c.indexFile())
	c.source = plan.Hash(fmt.Appendf(nil, "%q %q %q", repo.Location, c.patterns, clone.Conversions()))
	return c
}

func (c *Checkout) indexFile() string { return filepath.Join(c.stateDir(), "index") }

// Reset makes the checkout what a new clone of a commit would be. It writes only
// the files that differ, or that anything has touched.
func (c *Checkout) Reset(ctx context.Context, commit, tree string) error {
	if err := c.claim(); err != nil {
		return err
	}
	var kept stamps
	if earlier := loadCheckedOut(c.stateDir()); earlier.Source == c.source {
		kept = earlier.Stamps
	}
	err := c.write(ctx, tree, kept)
	// Git does not write a file again for new attributes. And a damaged index is no reason to fail.
	if len(kept) > 0 && (err != nil || !maps.Equal(kept.attributes(), c.stamps.attributes())) {
		err = c.write(ctx, tree, nil)
	}
	if err != nil {
		return err
	}
	if err := c.findLFSPointers(ctx); err != nil {
		return err
	}
	kept = maps.Clone(c.stamps)
	for _, name := range c.LFSPointers {
		delete(kept, name) // so that the next run tries to download it
	}
	if err := errors.Join(checkedOut{c.source, kept}.save(c.stateDir()), c.worktree.Furnish(c.base, commit)); err != nil {
		return err
	}
	return awaitTick(c.stateDir())
}

func (c *Checkout) write(ctx context.Context, tree string, kept stamps) (err error) {
	if len(kept) == 0 {
		for _, name := range []string{filepath.Join(c.stateDir(), checkedOutFile), c.indexFile()} {
			if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	if err := c.makeWritable(); err != nil {
		return err
	}
	if err := kept.sweep(c.Dir); err != nil {
		return err
	}
	if c.Warnings, err = c.worktree.Reset(ctx, c.base, tree, c.patterns); err != nil {
		return err
	}
	c.tree = tree
	c.stamps, err = takeStamps(c.Dir, ".git")
	return err
}

// makeWritable undoes a command's chmod of the directory that it ran in.
func (c *Checkout) makeWritable() error {
	info, err := os.Stat(c.Dir)
	if err != nil || info.Mode().Perm()&0o700 == 0o700 {
		return err
	}
	return os.Chmod(c.Dir, info.Mode().Perm()|0o700)
}

// HasAttributes reports whether the last Reset wrote a file that gives others attributes.
func (c *Checkout) HasAttributes() bool { return len(c.stamps.attributes()) > 0 }

func (c *Checkout) findLFSPointers(ctx context.Context) (err error) {
	c.LFSPointers = nil
	if c.HasAttributes() {
		c.LFSPointers, err = c.worktree.LFSPointers(ctx)
	}
	return err
}

// HideUnnormalized gives a checkout a clean status after Reset, although some files
// were committed in another form than their attributes ask for.
func (c *Checkout) HideUnnormalized(ctx context.Context) error {
	return c.hideAllBut(ctx, nil)
}

func (c *Checkout) hideAllBut(ctx context.Context, changed ondisk.Files) error {
	if !c.HasAttributes() && !slices.ContainsFunc(changed.Paths(), git.IsAttributesFile) {
		return nil
	}
	return c.worktree.HideModified(ctx, func(path string) bool {
		_, isChanged := changed[path]
		return isChanged
	})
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

// Show leaves a checkout whose files hold a change with the base as its commit, so
// that git diff shows the change.
func (c *Checkout) Show(ctx context.Context, digest string, differences []git.Difference) error {
	files, created, err := c.filesOf(differences)
	if err != nil {
		return err
	}
	if err := errors.Join(c.makeWritable(), c.worktree.Furnish(c.base, c.base.Commit)); err != nil {
		return err
	}
	if c.tree != c.base.Tree {
		if err := c.worktree.Unstage(ctx, c.base.Tree); err != nil {
			return err
		}
	}
	if err := c.worktree.Announce(ctx, created); err != nil {
		return err
	}
	if err := c.hideAllBut(ctx, files); err != nil {
		return err
	}
	return c.setShown(&shown{Repo: c.repo, Digest: digest, Files: files, Stamp: c.stampOfAll()})
}

func (c *Checkout) filesOf(differences []git.Difference) (files ondisk.Files, created []string, err error) {
	files = ondisk.Files{}
	for _, d := range differences {
		if _, seen := files[d.Old.Path]; d.Old.Exists() && !seen {
			files[d.Old.Path] = ondisk.Transition{}
		}
		if !d.New.Exists() {
			continue
		}
		if d.New.Path != d.Old.Path {
			created = append(created, d.New.Path)
		}
		content, err := ondisk.ContentAt(c.Dir, d.New.Path)
		if err != nil {
			return nil, nil, err
		}
		files[d.New.Path] = ondisk.Transition{After: content}
	}
	return files, created, nil
}

// StillShows reports whether the checkout is exactly as Show left it for this
// change on this base.
func (c *Checkout) StillShows(digest string) bool {
	return c.ShownFiles(c.repo, digest) != nil && c.note.Shown.Stamp != "" && c.note.Shown.Stamp == c.stampOfAll()
}

// stampOfAll returns "" for a checkout that cannot be read.
func (c *Checkout) stampOfAll() string {
	all, err := takeStamps(c.Dir, ".git/objects") // whose times change with each link to them
	if err != nil {
		return ""
	}
	return plan.Hash(fmt.Append(nil, c.source, c.base.Commit, all)) // a map is printed in order
}
