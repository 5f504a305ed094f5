package workspace

import (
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
	clone    *git.Repo
	worktree *git.Worktree
	patterns string
	source   string

	tree   string // that the last Reset wrote
	stamps stamps // of the files, as it left them
	// wasShown says that Show has been called since, as it is between two steps.
	wasShown bool
	// head is the commit of the checkout's .git, and gitStamps are nil unless they vouch for that.
	head      string
	gitStamps stamps
}

// Checkout returns the checkout of a base in the folder, and changes nothing yet.
// Unless only is nil, it has just the files that a change to those paths involves.
func (f *Folder) Checkout(clone *git.Repo, repo remote.RepoID, base *git.Base, only []string) *Checkout {
	c := &Checkout{Folder: f, repo: repo, base: base, clone: clone, patterns: sparsePatterns(only)}
	c.worktree = clone.Worktree(f.Dir, c.indexFile())
	c.source = plan.Hash(fmt.Appendf(nil, "%q %q %q %q", repo.Location, clone.Dir(), c.patterns, clone.Conversions()))
	return c
}

func (c *Checkout) indexFile() string { return filepath.Join(c.stateDir(), "index") }

// Reset makes the checkout what a new clone of a commit would be. It writes only
// the files that differ, or that anything has touched.
func (c *Checkout) Reset(ctx context.Context, commit, tree string) error {
	if err := c.claim(); err != nil {
		return err
	}
	earlier := loadCheckedOut(c.stateDir())
	if earlier.Source != c.source {
		earlier = checkedOut{}
	}
	err := c.write(ctx, tree, earlier.Stamps)
	// Git does not write a file again for new attributes. And a damaged index is no reason to fail.
	needsAllFiles := err != nil || !maps.Equal(earlier.Stamps.attributes(), c.stamps.attributes())
	if len(earlier.Stamps) > 0 && needsAllFiles {
		err = c.write(ctx, tree, nil)
	}
	if err != nil {
		return err
	}
	if err := c.findLFSPointers(ctx); err != nil {
		return err
	}
	c.gitStamps = earlier.GitStamps
	if err := c.furnish(commit); err != nil {
		return err
	}
	now := checkedOut{Source: c.source, Stamps: maps.Clone(c.stamps), GitStamps: c.gitStamps}
	for _, name := range c.LFSPointers {
		delete(now.Stamps, name) // so that the next run tries to download it
	}
	if err := now.save(c.stateDir()); err != nil {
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
	if err := kept.sweep(c.Dir, filePart); err != nil {
		return err
	}
	c.Warnings, err = c.worktree.Reset(ctx, c.base, tree, c.patterns, c.workspace.stampsTellAll())
	if err != nil {
		return err
	}
	c.tree, c.wasShown = tree, false
	c.stamps, err = takeStamps(c.Dir, filePart)
	return err
}

// furnish keeps what nothing has touched in the checkout's .git, and makes the rest anew.
func (c *Checkout) furnish(head string) (err error) {
	if err := c.gitStamps.sweep(c.Dir, gitPart); err != nil {
		return err
	}
	if err := c.worktree.Furnish(c.base, head); err != nil {
		return err
	}
	c.head = head
	c.gitStamps, err = takeStamps(c.Dir, gitPart)
	return err
}

func (c *Checkout) isGitUntouched() bool {
	now, err := takeStamps(c.Dir, gitPart)
	return err == nil && c.gitStamps != nil && maps.Equal(now, c.gitStamps)
}

// CopyOriginals writes some files into an empty directory, as the last Reset wrote them.
func (c *Checkout) CopyOriginals(ctx context.Context, dir string, paths []string) error {
	return c.worktree.CheckOut(ctx, dir, paths)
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
