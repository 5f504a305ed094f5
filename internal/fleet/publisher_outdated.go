package fleet

// Keeping a forge, and a status on another machine, from merging what a run has left behind.

import (
	"context"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/fleet/seal"
	"wvbatch/internal/forge"
	"wvbatch/plan"
)

// stopIfOutdated serves an open pull request that this run could not bring up to date.
func (p *publisher) stopIfOutdated(ctx context.Context, facts lifecycle.Facts) {
	named := p.outcome.Delivery.PullRequest
	isHeld := named != nil && named.Obstacle != "" && p.pullRequestIs(forge.Open)
	onlyLacksKnowledge := p.finding == lifecycle.Unsure && !p.hasFailed
	wasOvertaken := facts.IsNewerThanRun || p.session.publishesStored && p.contents.Ours != nil && p.wasMadeAfterRun()
	if !isHeld || onlyLacksKnowledge || wasOvertaken || ctx.Err() != nil {
		return
	}
	pr := p.pulls.IntoBase
	if err := p.forge.StopMerging(ctx, pr); err != nil {
		p.outcome.note(err.Error())
	}
	// One of other steps is known to be outdated by its recipe.
	tag, isRevoked := p.contents.Recipe(pr.LastRun())
	isOfTheseSteps := tag != "" && tag == p.outcome.RecipeTag
	isNews := p.outcome.Started > seal.RevokedAt(pr.LastRun())
	needsMark := isOfTheseSteps || isRevoked
	if named.Obstacle == string(lifecycle.Outdated) && needsMark && isNews {
		if err := p.forge.SetLastRun(ctx, pr, p.contents.Revoke(p.outcome.Started)); err != nil {
			p.outcome.note(err.Error())
		}
	}
}

// checkLaterRun keeps publish from undoing what a run on another machine has found since.
func (p *publisher) checkLaterRun() error {
	pr, started := p.pulls.IntoBase, p.outcome.Started
	isStoredChange := p.change != nil && p.isOfStoredRun()
	wasRevokedSince := pr != nil && pr.State != forge.Merged && seal.RevokedAt(pr.LastRun()) > started
	if !isStoredChange || !wasRevokedSince {
		return nil
	}
	return &plan.Error{Code: plan.ErrOutdatedRun, Phase: plan.PhaseValidate,
		Message: "a later run has failed here or found no change, as " + pr.URL + " tells; repeat the run, and review it"}
}

// stopMergingAnyPullRequest serves a command that only pushes. The branch may have a pull request
// all the same, which would merge the new commit by itself.
func (p *publisher) stopMergingAnyPullRequest(ctx context.Context) {
	repo, withoutForge := p.session.Forges.Repo(p.outcome.Remote)
	if withoutForge != nil || p.contents.Ours == nil {
		return
	}
	found, err := repo.Find(ctx, p.head, p.outcome.Base)
	if pr := found.IntoBase; pr != nil && pr.State == forge.Open {
		err = repo.StopMerging(ctx, pr)
	}
	if err != nil {
		p.outcome.note("auto-merge may still be on: " + err.Error())
	}
}
