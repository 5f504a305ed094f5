// Package checkout drafts plans from what a git checkout has that a commit has
// not.
package checkout

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// Draft compares the files of a tree with a clean checkout of a revision.
func Draft(ctx context.Context, tree *produce.Tree, revision string) (*produce.Draft, error) {
	repo, err := open(ctx, tree.Dir(), revision)
	if err != nil {
		return nil, err
	}
	entries, err := repo.candidates(ctx, tree)
	if err != nil {
		return nil, err
	}
	if err := repo.readBase(ctx, entries); err != nil {
		return nil, err
	}
	// The plan is for a clean checkout, so what this one holds is no obstacle.
	draft := produce.NewDraft(nil, produce.Origin{
		Operation: "apply_checkout_changes", Provenance: plan.LexicalExact, Backend: "git", Revision: repo.commit,
		Scope: plan.Scope{Kind: "GIT_CHECKOUT", Value: "staged, unstaged and untracked changes against " + repo.commit},
	})

	var modified, deleted, created []*entry
	for _, e := range entries {
		reason, err := e.readCurrent(tree, repo.trustsModes)
		switch {
		case err != nil:
			return nil, fmt.Errorf("cannot read %q: %w", e.path, err)
		case reason != "":
			draft.Refuse(produce.Note{Path: e.path, Reason: reason})
		case e.after == nil:
			deleted = append(deleted, e)
		case e.before == nil:
			created = append(created, e)
		case !bytes.Equal(e.before.Data, e.after.Data):
			modified = append(modified, e)
		}
	}
	if modified, err = repo.withoutConversions(ctx, modified); err != nil {
		return nil, err
	}
	modified, deleted = omitOverlooked(draft, modified), omitOverlooked(draft, deleted)
	pairRenames(deleted, created, repo.trustsModes)

	changed := slices.Concat(modified, deleted, slices.DeleteFunc(created, func(e *entry) bool { return e.moved }))
	changes := make([]produce.Change, len(changed))
	produce.Parallel(len(changed), func(_, i int) { changes[i] = changed[i].change() })
	draft.AddDifference(changes)
	return draft, nil
}

// omitOverlooked sets aside the changes that git would not commit. They may be
// a codemod's, but are as often local settings that must not travel.
func omitOverlooked(draft *produce.Draft, changed []*entry) []*entry {
	return slices.DeleteFunc(changed, func(e *entry) bool {
		if e.overlooked {
			draft.Omit(produce.Note{Path: e.path, Reason: "it has changed, but is marked assume-unchanged or skip-worktree; clear that with git update-index"})
		}
		return e.overlooked
	})
}

// Git's modes.
const (
	modeAbsent     = "000000"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
	modeUntracked  = "untracked"
)

// entry is a path that may have changed.
type entry struct {
	path             string
	oldMode, newMode string
	object           string // of the old contents
	unmerged         bool
	overlooked       bool // whether git was told not to look at the file
	// A rename is an entry whose files have different paths.
	before, after *produce.File
	moved         bool // whether a rename accounts for this new file
}

// readCurrent reads the file as it is now, or returns why no plan can hold the
// change.
func (e *entry) readCurrent(tree *produce.Tree, trustsModes bool) (refusal string, err error) {
	switch {
	case e.unmerged:
		return "it has a merge conflict; resolve it, then git add the file", nil
	case e.oldMode == modeSubmodule || e.newMode == modeSubmodule:
		return "a plan cannot change a submodule or a nested repository; make it a root of its own", nil
	case produce.InReserved(e.path):
		return "a plan cannot change a tool's own state", nil
	case e.newMode == modeAbsent && e.oldMode == modeSymlink:
		return produce.ReasonSymlink, nil
	case e.newMode == modeAbsent:
		return "", nil
	}
	info, err := tree.Lstat(e.path)
	if err != nil {
		return "", err
	}
	isLink := info.Mode()&fs.ModeSymlink != 0
	if isLink {
		target, err := os.Readlink(filepath.Join(tree.Dir(), e.path))
		if err != nil {
			return "", err
		}
		e.after = &produce.File{Path: e.path, Data: []byte(filepath.ToSlash(target))}
	} else if e.after, err = tree.ReadInto(nil, e.path); err != nil {
		return "", err
	}
	// Where the filesystem has no links, git keeps them as files.
	if isLink = isLink || e.newMode == modeSymlink; isLink || e.oldMode == modeSymlink {
		if isLink && e.oldMode == modeSymlink && bytes.Equal(e.before.Data, e.after.Data) {
			return "", nil
		}
		return produce.ReasonSymlink, nil
	}
	if e.newMode != modeUntracked {
		e.after.Executable = e.newMode == modeExecutable
	} else if !trustsModes {
		e.after.Executable = e.oldMode == modeExecutable
	}
	if e.before != nil && e.before.Executable != e.after.Executable {
		return produce.ReasonModeChange, nil
	}
	return "", nil
}

func (e *entry) change() produce.Change {
	switch {
	case e.before == nil:
		return produce.Create(e.path, string(e.after.Data), e.after.Executable)
	case e.after == nil:
		return produce.Delete(e.before)
	}
	return produce.Move(e.before, e.after.Path, produce.Compare(0, string(e.before.Data), string(e.after.Data))...)
}
