package fleet

// Gathering the facts about a branch and its pull request.

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/fleet/seal"
	"wvbatch/internal/forge"
	"wvbatch/internal/git"
)

// survey changes nothing on the remote or the forge. It asks the forge only if there
// is a change or a branch, since most repositories of a fleet have neither.
func (p *publisher) survey(ctx context.Context) (f lifecycle.Facts, err error) {
	nothingToDo := lifecycle.Facts{Finding: lifecycle.Unsure}
	if err := p.readRefs(ctx); err != nil {
		return f, err
	}
	if len(p.refs.Branches) == 0 {
		p.outcome.note(emptyRemote)
		return nothingToDo, nil
	}
	if p.tip.Commit == "" && p.change == nil {
		return nothingToDo, nil
	}
	if err := p.findPulls(ctx); err != nil {
		return f, err
	}
	if err := p.checkBase(ctx); err != nil {
		return f, err
	}
	if err := p.checkLaterRun(); err != nil {
		return f, err
	}
	f = lifecycle.Facts{Finding: p.finding, IsShared: len(p.pulls.Elsewhere) > 0}
	f.Branch, err = p.examineBranch(ctx)
	if err != nil {
		return f, err
	}
	if f.Branch == lifecycle.OtherChange && p.finding != lifecycle.Unsure {
		err = p.compareBranch(ctx, &f)
	}
	f.Request = p.requestState(ctx)
	return f, err
}

func (p *publisher) readOriginRefs(ctx context.Context) (err error) {
	if p.refs == nil {
		p.refs, err = p.repo.ListRefs(ctx, p.repo.Origin)
	}
	return err
}

func (p *publisher) readRefs(ctx context.Context) (err error) {
	if err := p.readOriginRefs(ctx); err != nil {
		return err
	}
	refs := p.refs
	if p.readFrom != p.repo.Origin {
		refs, err = p.repo.ListRefs(ctx, p.readFrom)
		if err != nil {
			return err
		}
	}
	p.tip = git.Tip{Remote: p.readFrom, Ref: "refs/heads/" + p.Branch}
	if p.Branch == refs.Default {
		return p.refuseBranch("default")
	}
	p.tip.Commit = refs.Branches[p.Branch]
	return nil
}

func (p *publisher) findPulls(ctx context.Context) (err error) {
	if p.forge == nil {
		return nil
	}
	p.pulls, err = p.forge.Find(ctx, p.head, p.outcome.Base)
	if err != nil {
		return forgeFailed(err)
	}
	if p.pullRequestIs(forge.Merged) { // perhaps since the refs were read
		p.refs = nil
		return p.readRefs(ctx)
	}
	return nil
}

// pullRequestIs reports whether the branch's latest pull request into the base is in this state.
func (p *publisher) pullRequestIs(state forge.State) bool {
	return p.pulls.IntoBase != nil && p.pulls.IntoBase.State == state
}

func (p *publisher) requestState(ctx context.Context) lifecycle.Request {
	latest := p.pulls.IntoBase
	switch {
	case p.forge == nil:
		return lifecycle.NotAsked
	case p.pullRequestIs(forge.Open):
		return lifecycle.Open
	case p.retargeted() != nil:
		return lifecycle.Retargeted
	case latest == nil || !p.wasOurs(ctx, latest):
		return lifecycle.NoRequest
	case latest.IsWithdrawn():
		return lifecycle.Withdrawn
	case latest.State == forge.Merged:
		return lifecycle.Merged
	}
	return lifecycle.Declined
}

// retargeted returns the pull request that we opened into the base, if it now goes elsewhere.
func (p *publisher) retargeted() *forge.PullRequest {
	began := cmp.Or(p.contents.Ours, p.contents.Altered)
	isForThisBase := began != nil && (began.Base == "" || began.Base == p.outcome.Base)
	if p.pullRequestIs(forge.Open) || !isForThisBase {
		return nil
	}
	return p.pulls.Moved
}

// wasOurs tells a pull request that has ended from someone's earlier one from a branch
// of that name. In doubt it is ours, so that nobody is asked twice.
func (p *publisher) wasOurs(ctx context.Context, pr *forge.PullRequest) bool {
	if pr.IsMarked() {
		return true
	}
	held, err := p.examinePull(ctx, pr)
	return err != nil || held.Ours != nil || held.Altered != nil
}

func (p *publisher) examinePull(ctx context.Context, pr *forge.PullRequest) (seal.Branch, error) {
	return seal.Examine(ctx, p.repo, p.Branch, git.Tip{Remote: p.repo.Origin, Ref: pr.Commit, Commit: pr.Commit}, p.baseTip())
}

// examineBranch takes any change of ours for another one, until it has been compared.
func (p *publisher) examineBranch(ctx context.Context) (_ lifecycle.Branch, err error) {
	p.contents = seal.Branch{}
	wasMergedAsItIs := p.pullRequestIs(forge.Merged) && p.pulls.IntoBase.Commit == p.tip.Commit
	switch {
	case p.tip.Commit == "":
		return lifecycle.NoBranch, nil
	case wasMergedAsItIs && p.wasOurs(ctx, p.pulls.IntoBase):
		return lifecycle.AllMerged, nil
	case p.change != nil && p.tip.Commit == p.change.BaseCommit && !p.pullRequestIs(forge.Open):
		return lifecycle.NoBranch, nil
	}
	p.contents, err = seal.Examine(ctx, p.repo, p.Branch, p.tip, p.baseTip())
	if err != nil {
		return 0, err
	}
	began := cmp.Or(p.contents.Ours, p.contents.Altered)
	if began == nil {
		if isEmptied, err := p.isEmptied(ctx); isEmptied || err != nil {
			return lifecycle.Emptied, err
		}
		return lifecycle.Foreign, nil
	}
	if isForOther, err := p.isForOtherBase(ctx, began); isForOther || err != nil {
		return lifecycle.OtherBase, err
	}
	if p.contents.Ours == nil {
		if isOurs, err := p.isOursByResult(ctx); !isOurs {
			return lifecycle.AddedWork, err
		}
		p.contents.Adopt()
	}
	return lifecycle.OtherChange, nil
}

// isEmptied serves a branch that lost our commit in a rebase, because the base had all of its change.
func (p *publisher) isEmptied(ctx context.Context) (bool, error) {
	if !p.pullRequestIs(forge.Open) || !p.pulls.IntoBase.IsMarked() {
		return false, nil
	}
	return p.isOnBase(ctx, p.tip.Commit)
}

// isOursByResult serves a branch that was brought up to date in a way that the seal
// cannot follow, as with a conflict. If it gives just what the steps give, it holds no other work.
func (p *publisher) isOursByResult(ctx context.Context) (bool, error) {
	if p.change == nil || p.contents.Tree == "" || p.contents.Altered.Text != strings.TrimSpace(p.Message) {
		return false, nil
	}
	age, err := p.ageOf(ctx, p.contents.BaseCommit)
	if err != nil {
		return false, err
	}
	return p.givesChange(ctx, p.contents, age)
}

// isForOtherBase reports whether our commit is for another base that still exists.
func (p *publisher) isForOtherBase(ctx context.Context, ours *seal.Commit) (bool, error) {
	base := ours.Base
	// A commit of 1.1.0 does not name its base.
	switch {
	case base != "":
	case p.pullRequestIs(forge.Open):
		base = p.outcome.Base
	case len(p.pulls.Elsewhere) > 0:
		base = p.pulls.Elsewhere[0].Base
	default:
		isOnBase, err := p.isParentOnBase(ctx, ours.Parents)
		return !isOnBase, err
	}
	return base != p.outcome.Base && p.refs.Branches[base] != "", nil
}

func (p *publisher) isParentOnBase(ctx context.Context, parent string) (bool, error) {
	if parent == "" || parent == p.baseCommit || parent == p.baseTip().Commit {
		return true, nil
	}
	// Another base is often an ancestor of this one.
	if isAnotherTip := slices.Contains(slices.Collect(maps.Values(p.refs.Branches)), parent); isAnotherTip {
		return false, nil
	}
	return p.isOnBase(ctx, parent)
}
