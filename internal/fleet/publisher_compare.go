package fleet

import (
	"context"
	"strings"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/fleet/seal"
	"wvbatch/internal/forge"
	"wvbatch/plan"
)

// Comparing a branch that holds only our commit with the change.

// compareBranch completes the facts about a branch that holds only our commit.
func (p *publisher) compareBranch(ctx context.Context, f *lifecycle.Facts) error {
	age, err := p.ageOf(ctx, p.contents.BaseCommit)
	if err != nil || p.change == nil {
		f.IsNewerThanRun = age == newerBase || p.wasMadeAfterRun()
		return err
	}
	isSame, err := p.givesChange(ctx, p.contents, age)
	if err != nil {
		return err
	}
	if !isSame {
		f.IsNewerThanRun, err = p.isOfLaterRun(ctx, age)
		return err
	}
	f.Branch = lifecycle.SameChange
	author, err := p.repo.Author(ctx)
	if err != nil {
		return withCode(plan.ErrCommandFailed, plan.PhaseCommit, err)
	}
	f.HasOtherMessage = p.contents.Ours.Text != strings.TrimSpace(p.Message) || p.contents.Ours.Author != author
	if age != olderBase || f.HasOtherMessage {
		return nil
	}
	f.NeedsNewBase = p.Rebase
	if !p.Rebase && p.pullRequestIs(forge.Open) {
		f.NeedsNewBase, err = p.forge.WantsNewBase(ctx, p.pulls.IntoBase)
	}
	return forgeFailed(err)
}

// isOfLaterRun takes the age of the branch's base. Only publish goes by the clock too: it
// comes long after its steps, while a run's are so recent that clocks could mislead.
func (p *publisher) isOfLaterRun(ctx context.Context, age baseAge) (bool, error) {
	if p.isOfStoredRun() && p.wasMadeAfterRun() {
		return true, nil
	}
	if age != newerBase {
		return false, nil
	}
	// The newer base may also have come in through "Update branch".
	madeOn, err := p.ageOf(ctx, p.contents.Ours.Parents)
	return madeOn == newerBase, err
}

// isOfStoredRun reports whether the steps ran in an earlier command, at a known time.
func (p *publisher) isOfStoredRun() bool { return p.session.publishesStored && p.outcome.Started != 0 }

// wasMadeAfterRun goes by the clock unless the run has seen the branch as it is. A
// commit's time has only seconds.
func (p *publisher) wasMadeAfterRun() bool {
	made, o := p.contents.Ours.AuthorTime, p.outcome
	if o.Branches == nil {
		return made > o.Started
	}
	return o.Branches[p.Branch] != p.tip.Commit && made >= o.Started
}

// givesChange reports whether merging a branch of ours has the same result as merging
// the change. The one on the older base is moved to the other.
func (p *publisher) givesChange(ctx context.Context, held seal.Branch, age baseAge) (bool, error) {
	switch age {
	case sameBase:
		return held.Tree == p.change.Tree, nil
	case olderBase:
		return p.repo.TransplantGives(ctx, held.BaseCommit, held.Tree, p.change.BaseCommit, p.change.Tree)
	case newerBase:
		return p.repo.TransplantGives(ctx, p.change.BaseCommit, p.change.Tree, held.BaseCommit, held.Tree)
	}
	return false, nil
}
