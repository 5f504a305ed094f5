package fleet

// Keeping a forge, and a status on another machine, from merging what a run has left behind.

import (
	"context"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/forge"
)

// stopIfOutdated serves an open pull request that this run could not bring up to date.
func (p *publisher) stopIfOutdated(ctx context.Context, facts lifecycle.Facts) {
	named := p.outcome.Delivery.PullRequest
	isOutdated := named != nil && named.Obstacle == string(lifecycle.Outdated) && p.latestIs(forge.Open)
	onlyLacksKnowledge := p.finding == lifecycle.Unsure && !p.hasFailed
	wasOvertaken := facts.IsNewerThanRun || p.session.publishesKept && p.held.Ours != nil && p.wasMadeAfterRun()
	if !isOutdated || onlyLacksKnowledge || wasOvertaken || ctx.Err() != nil {
		return
	}
	pr := p.pulls.IntoBase
	if err := p.forge.StopMerging(ctx, pr); err != nil {
		p.outcome.note(err.Error())
	}
	if p.held.Ours == nil {
		return
	}
	// One of other steps is known to be outdated by its recipe.
	if tag, _ := p.held.Recipe(pr.LastRun()); tag != "" && tag == p.outcome.RecipeTag {
		if err := p.forge.SetLastRun(ctx, pr, p.held.Revoke()); err != nil {
			p.outcome.note(err.Error())
		}
	}
}

// stopMergingUnasked serves a command that only pushes. The branch may have a pull request
// all the same, which would merge the new commit by itself.
func (p *publisher) stopMergingUnasked(ctx context.Context) {
	repo, withoutForge := p.session.Forges.Repo(p.outcome.Remote)
	if withoutForge != nil || p.held.Ours == nil {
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
