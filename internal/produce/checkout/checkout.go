// Package checkout drafts plans from what a git checkout has that a commit has
// not.
package checkout

import (
	"context"
	"fmt"
	"slices"

	"wvbatch/internal/git"
	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// Draft compares the files of a tree with a clean checkout of a revision.
func Draft(ctx context.Context, tree *produce.Tree, revision string) (*produce.Draft, error) {
	if err := tree.RequireSettled(); err != nil {
		return nil, err
	}
	repo, err := open(ctx, tree.Dir(), revision)
	if err != nil {
		return nil, err
	}
	defer repo.close()
	// The plan is for a clean checkout, so what this one holds is no obstacle.
	draft := produce.NewDetachedDraft(tree.Options(), repo.origin())
	changed, err := repo.changedEntries(ctx, tree, draft)
	if err != nil {
		return nil, err
	}
	if err := repo.noteOnlyStaged(ctx, draft, changed); err != nil {
		return nil, err
	}
	pairs := make([]produce.Pair, len(changed))
	for i, e := range changed {
		pairs[i] = e.Pair
	}
	pairs = produce.JoinMoves(pairs)
	for _, pair := range pairs {
		if !repo.trustsModes && pair.Before != nil && pair.After != nil && pair.Before.Path != pair.After.Path {
			pair.After.Executable = pair.Before.Executable
		}
	}
	draft.AddPairs(refuseHidden(draft, pairs, changed))
	return draft, nil
}

func (r *repository) origin() produce.Origin {
	against := r.commit
	if r.commit == "" {
		against = "an empty tree"
	}
	return produce.Origin{
		Operation: "apply_checkout_changes", Provenance: plan.LexicalExact, Backend: "git", Revision: r.commit,
		Scope: plan.Scope{Kind: "GIT_CHECKOUT", Value: "staged, unstaged and untracked changes against " + against},
	}
}

// changedEntries reads both sides of each path that git would commit, and notes
// in draft those that no plan can hold.
func (r *repository) changedEntries(ctx context.Context, tree *produce.Tree, draft *produce.Draft) ([]*entry, error) {
	entries, err := r.candidates(ctx, tree)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e *entry) bool {
		reason := e.refusal()
		if reason != "" {
			draft.Refuse(produce.Note{Path: e.path, Reason: reason})
		}
		return reason != ""
	})
	if err := r.readStored(ctx, entries); err != nil {
		return nil, err
	}
	for _, e := range entries {
		if err := e.readCurrent(tree, r.trustsModes); err != nil {
			return nil, fmt.Errorf("cannot read %q: %w", e.path, err)
		}
	}
	entries = slices.DeleteFunc(entries, (*entry).unchanged)
	if err := r.undoConversions(ctx, entries); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(entries, func(e *entry) bool {
		involvesLink := e.old.mode == git.ModeLink || e.now.mode == git.ModeLink
		switch {
		case e.unchanged():
		case e.overlooked:
			// It may be a codemod's, but is as often a local setting that must not travel.
			draft.Omit(produce.Note{Path: e.path, Reason: "it has changed, but is marked assume-unchanged or skip-worktree; clear that with git update-index"})
		case !r.hasLinks && involvesLink:
			draft.Refuse(produce.Note{Path: e.path, Reason: "it is a symbolic link, and this checkout keeps those as plain files (core.symlinks)"})
		default:
			return false
		}
		return true
	}), nil
}
