package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/forge"
	"wvbatch/internal/git"
	"wvbatch/internal/produce"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// revertStep takes back what the pull requests of an earlier migration's branch have merged.
type revertStep struct{ branch string }

// Revert returns the step that takes back the migration with that branch.
func Revert(branch string) (Step, error) {
	return &revertStep{branch}, checkBranch("--revert", branch)
}

func (s *revertStep) recipe() Recipe {
	digest := digestOf("revert", s.branch)
	return Recipe{Digest: digest, outline: digest}
}

func (s *revertStep) checkValues(values variable.Values) error {
	_, err := expandBranch("--revert", s.branch, values)
	return err
}

func (s *revertStep) forRepository(string) (*repoStep, error) {
	return &repoStep{kind: "revert", apply: s.apply}, nil
}

func (s *revertStep) apply(ctx context.Context, runner *stepRunner) error {
	branch, err := expandBranch("--revert", s.branch, runner.values)
	if err != nil {
		return variableFailed(err)
	}
	soFar, err := runner.tree.change(ctx)
	if err != nil {
		return err
	}
	r := &repoRevert{stepRunner: runner, tree: soFar.Tree}
	r.repo, err = runner.forges.Repo(runner.clone.URL())
	if err != nil {
		return withCode(plan.ErrForgeFailed, plan.PhasePrepare, err)
	}
	pulls, err := r.repo.History(ctx, branch)
	if err != nil {
		return withCode(plan.ErrForgeFailed, plan.PhasePrepare, err)
	}
	for _, pr := range pulls {
		if err := r.revertPullRequest(ctx, pr); err != nil {
			return withCode(plan.ErrProducerFailed, plan.PhasePrepare, err)
		}
	}
	if !r.foundMerge {
		r.note("no pull request of wvbatch was merged from " + branch)
	}
	return applyDraft(ctx, runner, func(ctx context.Context, checkout *produce.Tree) (*produce.Draft, error) {
		return r.draft(ctx, checkout, soFar.Tree)
	})
}

// repoRevert is a revert in one repository.
type repoRevert struct {
	*stepRunner
	repo *forge.Repo
	// tree lacks the pull requests that have been taken back so far.
	tree       string
	foundMerge bool
}

func (r *repoRevert) note(text string) { r.work.Notes = append(r.work.Notes, text) }

func (r *repoRevert) revertPullRequest(ctx context.Context, pr *forge.PullRequest) error {
	if isOfBase, err := r.isOfBase(ctx, pr); !isOfBase {
		return err
	}
	if pr.State == forge.Open && pr.IsMarked() {
		r.note(pr.URL + " is still open, and can be merged until it is closed")
	}
	if pr.State != forge.Merged {
		return nil
	}
	before, isOurs, err := r.findCommitBeforeMerge(ctx, pr)
	if err != nil {
		return fmt.Errorf("cannot tell what %s has merged, so take it back by hand: %w", pr.URL, err)
	}
	if !isOurs {
		r.note(pr.URL + " is someone else's, and stays")
		return nil
	}
	r.foundMerge = true
	reverted, err := r.clone.Transplant(ctx, pr.MergeCommit, before, r.tree)
	switch {
	case err != nil:
		return err
	case reverted == "":
		return r.conflictError(ctx, pr, before)
	case reverted == r.tree:
		r.note(pr.URL + " is taken back already")
	default:
		r.note("takes back " + pr.URL)
	}
	r.tree = reverted
	return nil
}

// isOfBase follows a base that was renamed, since a merged pull request may keep the old name.
func (r *repoRevert) isOfBase(ctx context.Context, pr *forge.PullRequest) (bool, error) {
	if pr.Base == r.values.Base || pr.State != forge.Merged {
		return pr.Base == r.values.Base, nil
	}
	refs, err := r.clone.ListRefs(ctx, r.clone.Origin)
	if err != nil || refs.Branches[pr.Base] != "" {
		return false, err
	}
	return r.hasLanded(ctx, pr)
}

func (r *repoRevert) hasLanded(ctx context.Context, pr *forge.PullRequest) (bool, error) {
	return r.clone.Descends(ctx, git.Tip{Commit: r.stepRunner.tree.baseCommit}, pr.MergeCommit, git.WholeHistory)
}

func (r *repoRevert) conflictError(ctx context.Context, pr *forge.PullRequest, before string) error {
	merged, err := r.clone.DiffPaths(ctx, before, pr.MergeCommit)
	if err != nil {
		return err
	}
	since, err := r.clone.DiffPaths(ctx, pr.MergeCommit, r.tree)
	if err != nil {
		return err
	}
	changedSince := git.PathsOf(since)
	contested := slices.DeleteFunc(git.PathsOf(merged), func(name string) bool {
		_, found := slices.BinarySearch(changedSince, name)
		return !found
	})
	return fmt.Errorf("taking back %s conflicts with later work; take it back by hand, and look at: %s", pr.URL, report.ListSome(contested))
}

// draft turns the checkout, which holds the tree present, into the reverted one.
func (r *repoRevert) draft(ctx context.Context, checkout *produce.Tree, present string) (*produce.Draft, error) {
	draft := produce.NewDraft(checkout, produce.Origin{
		Operation:  "revert",
		Provenance: plan.LexicalExact,
		Backend:    "git",
		Scope:      plan.Scope{Kind: "REVERT", Value: "what a branch's pull requests merged"},
	})
	differences, err := r.clone.DiffPaths(ctx, present, r.tree)
	if err != nil || len(differences) == 0 {
		return draft, err
	}
	reverted := newTreeBuilder(r.clone, "", "", r.tree)
	defer reverted.close()
	_, written := git.SidesOf(differences)
	dir, err := reverted.checkOut(ctx, slices.Sorted(maps.Keys(written)))
	if err != nil {
		return nil, err
	}
	wanted, err := produce.Open(dir, r.planOptions())
	if err != nil {
		return nil, err
	}
	defer wanted.Close()
	var pairs []produce.Pair
	for _, d := range differences {
		before, beforeErr := readSide(checkout, d.Old)
		after, afterErr := readSide(wanted, d.New)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			draft.Refuse(produce.Note{Path: cmp.Or(d.Old.Path, d.New.Path), Reason: err.Error()})
		} else {
			pairs = append(pairs, produce.Pair{Before: before, After: after})
		}
	}
	draft.AddPairs(pairs)
	return draft, nil
}

func readSide(tree *produce.Tree, side git.Blob) (*produce.File, error) {
	switch {
	case !side.Exists():
		return nil, nil
	case side.Mode == git.ModeSubmodule:
		return nil, errors.New(produce.ReasonSubmodule)
	}
	return tree.ReadEntry(side.Path)
}
