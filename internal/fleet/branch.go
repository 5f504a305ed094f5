package fleet

// What to do with the branch that the remote has.

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"wvbatch/internal/forge"
	"wvbatch/internal/git"
	"wvbatch/plan"
)

// updateBranch makes the branch hold the change. It returns nil for a branch that
// was deleted with its closed pull request.
func (p *publisher) updateBranch(ctx context.Context) (delivery *Delivery, err error) {
	refs := p.refs
	for tries := 1; ; tries++ {
		if tries > 1 || p.readFrom != p.repo.Origin {
			if refs, err = p.repo.ListRefs(ctx, p.readFrom); err != nil {
				return nil, err
			}
		}
		delivery, err = p.tryUpdate(ctx, refs)
		const mostTries = 4
		if !git.LostRace(err) || tries == mostTries {
			return delivery, err
		}
		// The other push may be of the same change, and not have ended yet.
		if err := sleep(ctx, time.Duration(tries-1)*250*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (p *publisher) tryUpdate(ctx context.Context, refs *git.Refs) (*Delivery, error) {
	tip := git.Tip{Remote: p.readFrom, Ref: "refs/heads/" + p.Branch, Commit: refs.Branches[p.Branch]}
	switch {
	case p.Branch == refs.Default:
		return nil, p.refuseBranch("default")
	case tip.Commit == "" && p.earlierIs(forge.Closed):
		return nil, nil
	case tip.Commit == "" || tip.Commit == p.change.BaseCommit:
		return p.replace(ctx, tip.Commit)
	}
	current, err := p.repo.FetchCommit(ctx, tip)
	if err != nil {
		return nil, err
	}
	ours := unseal(current, p.Branch)
	wasMerged := p.earlierIs(forge.Merged) && p.earlier.Commit == tip.Commit
	switch {
	case ours == nil && wasMerged:
		return p.replace(ctx, tip.Commit)
	case ours == nil:
		return nil, p.diverged(tip, "someone else's work")
	}
	if err := p.requireSameBase(ctx, ours, tip); err != nil {
		return nil, err
	}
	stays, err := p.mayStay(ctx, ours, tip)
	if err != nil {
		return nil, err
	}
	if !stays {
		return p.replace(ctx, tip.Commit)
	}
	return &Delivery{Branch: p.Branch, Commit: tip.Commit, BaseCommit: ours.Parents}, nil
}

// requireSameBase refuses our commit for another base, as long as that exists.
func (p *publisher) requireSameBase(ctx context.Context, ours *ourCommit, tip git.Tip) error {
	base := ours.base
	if base == "" && p.earlierIs(forge.Open) {
		base = p.earlier.Base
	}
	if base == "" {
		return p.requireParentOnBase(ctx, ours, tip)
	}
	if base != p.outcome.Base && p.refs.Branches[base] != "" {
		return p.diverged(tip, "the change for the base "+base)
	}
	return nil
}

// requireParentOnBase judges a commit of 1.1.0, which does not name its base.
func (p *publisher) requireParentOnBase(ctx context.Context, ours *ourCommit, tip git.Tip) error {
	base := p.baseTip()
	if ours.Parents == "" || ours.Parents == p.change.BaseCommit || ours.Parents == base.Commit {
		return nil
	}
	// Another base is often an ancestor of this one.
	isAnotherTip := slices.Contains(slices.Collect(maps.Values(p.refs.Branches)), ours.Parents)
	if !isAnotherTip {
		if isOnBase, err := p.repo.Descends(ctx, base, ours.Parents, git.WholeHistory); isOnBase || err != nil {
			return err
		}
	}
	return p.diverged(tip, "the change for another base")
}

// mayStay reports whether our commit on the branch is as good as a new one.
func (p *publisher) mayStay(ctx context.Context, ours *ourCommit, tip git.Tip) (bool, error) {
	// Nobody wants a closed pull request on a newer base, and after a forced push
	// GitHub would not reopen it.
	if p.earlierIs(forge.Closed) {
		digest, err := p.changeOf(ctx, ours.Commit, tip)
		if err != nil || digest == p.change.Digest {
			return true, err
		}
	}
	if ours.text != strings.TrimSpace(p.Message) {
		return false, nil
	}
	author, err := p.repo.Author(ctx)
	if err != nil || ours.Author != author {
		return false, failure(plan.ErrCommandFailed, plan.PhaseCommit, err)
	}
	return p.holdsChange(ctx, ours.Commit, tip)
}

// holdsChange reports whether a commit is the change on its base, or on a newer
// one, where a later run has moved it.
func (p *publisher) holdsChange(ctx context.Context, commit git.Commit, tip git.Tip) (bool, error) {
	if commit.Parents == p.change.BaseCommit {
		return commit.Tree == p.change.Tree, nil
	}
	if !p.baseHasMoved() {
		return false, nil
	}
	if digest, err := p.changeOf(ctx, commit, tip); err != nil || digest != p.change.Digest {
		return false, err
	}
	const farthest = 200
	return p.repo.Descends(ctx, tip, p.change.BaseCommit, farthest)
}

// changeOf returns the digest of what a commit changes, or "" unless it has one parent.
func (p *publisher) changeOf(ctx context.Context, commit git.Commit, tip git.Tip) (string, error) {
	if ours := unseal(commit, p.Branch); ours != nil && ours.digest != "" {
		return ours.digest, nil
	}
	if len(strings.Fields(commit.Parents)) != 1 {
		return "", nil
	}
	if err := p.repo.FetchHistory(ctx, tip, 2); err != nil {
		return "", err
	}
	differences, err := p.repo.DiffPaths(ctx, commit.Parents, commit.Tree)
	return changeDigest(differences), err
}

func (p *publisher) diverged(tip git.Tip, what string) error {
	place := fmt.Sprintf("at %.12s", tip.Commit)
	if p.earlier != nil {
		place += " in " + p.earlier.URL
	}
	return &plan.Error{Code: plan.ErrBranchDiverged, Phase: plan.PhaseCommit, Message: fmt.Sprintf(
		"the branch %s holds %s, %s, so it is left as it is; merge or delete it, or name another --branch", p.Branch, what, place)}
}

// replace pushes a new commit, provided that the branch is still at expected.
func (p *publisher) replace(ctx context.Context, expected string) (*Delivery, error) {
	if err := p.change.refuseSecrets(ctx, p.repo); err != nil {
		return nil, err
	}
	wanted := git.Commit{Tree: p.change.Tree, Parents: p.change.BaseCommit, Message: p.Message}
	commit, err := p.repo.WriteCommit(ctx, sealed(wanted, p.Branch, p.outcome))
	if err != nil {
		return nil, failure(plan.ErrCommandFailed, plan.PhaseCommit, err)
	}
	if err := p.repo.UploadLFS(ctx, p.pushTo, p.change.LFSObjects); err != nil {
		return nil, err
	}
	if err := p.session.awaitTurn(ctx); err != nil {
		return nil, err
	}
	if err := p.repo.Push(ctx, p.pushTo, p.Branch, expected, commit); err != nil {
		return nil, err
	}
	return &Delivery{Branch: p.Branch, Commit: commit}, nil
}
