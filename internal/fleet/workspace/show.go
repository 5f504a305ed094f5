package workspace

// Leaving a checkout with a change, for people to look at.

import (
	"context"
	"fmt"

	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/git"
	"wvbatch/plan"
)

// Show leaves a checkout whose files hold a change with the base as its commit, so
// that git diff shows the change.
func (c *Checkout) Show(ctx context.Context, digest string, differences []git.Difference) error {
	c.wasShown = true
	files, created, err := c.filesOf(differences)
	if err != nil {
		return err
	}
	if err := c.makeWritable(); err != nil {
		return err
	}
	if c.head != c.base.Commit || !c.isGitUntouched() {
		if err := c.furnish(c.base.Commit); err != nil {
			return err
		}
		c.gitStamps = nil // the clock may not have moved on before the next write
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
	return c.setShown(&shown{Repo: c.repo, Digest: digest, Files: files})
}

// NoteAsShown lets a later run find with [Checkout.StillShows] that there is nothing to do.
func (c *Checkout) NoteAsShown() error {
	c.note.Shown.Stamp = c.stampOfAll()
	return c.setShown(c.note.Shown)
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
	// The times of objects change with each link to them.
	all, err := takeStamps(c.Dir, func(name string) bool { return name != ".git/objects" })
	if err != nil {
		return ""
	}
	return plan.Hash(fmt.Append(nil, c.source, c.base.Commit, all)) // a map is printed in order
}
