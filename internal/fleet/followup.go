package fleet

// Looking after the pull request of a repository that has no change to publish.

import (
	"cmp"
	"context"
	"io"
	"slices"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// followUp follows steps that gave nothing to publish, or that ended with the error
// failed. It returns the repository's error.
func (r *repoRun) followUp(ctx context.Context, failed error) (err error) {
	if r.spec.Publication == nil {
		if failed == nil {
			r.outcome.Branches = r.refs.Branches
		}
		return failed
	}
	if err := r.progress.enter(ctx, stagePublish); err != nil {
		return cmp.Or(failed, err)
	}
	from := publishSource{r.Name, r.clone, r.forge, r.refs}
	finding := lifecycle.NoChange
	if r.clone == nil {
		from, err = r.session.openUnfetched(ctx, r.clones, r.Repository, r.log, r.outcome)
	} else if r.refs.Branches[r.branch()] != "" {
		from.refs = r.recentRefs()
	}
	// Jobs that leave a repository out may be only some of the migration's.
	if r.clone == nil || r.outcome.Work.isPartial() {
		finding = lifecycle.Unsure
	}
	switch {
	case err != nil:
		return cmp.Or(failed, err)
	case failed != nil:
		return r.session.holdBack(ctx, from, r.outcome, failed)
	}
	return r.session.reconcile(ctx, from, r.outcome, finding)
}

// openUnfetched serves a repository that this command has not fetched.
func (s *session) openUnfetched(ctx context.Context, clones *workspace.Clones, r roster.Repository, log io.Writer, o *Outcome) (from publishSource, err error) {
	from.name = r.Name
	from.forge, err = s.forgeOf(r.URL)
	if err != nil {
		return from, err
	}
	kept, extent := clones.Outcome(o.Base)
	if kept == nil {
		extent = git.Extent{Depth: 1}
	}
	from.repo, err = clones.Open(ctx, r.URL, extent, s.access(r, log))
	if err != nil {
		return from, err
	}
	from.refs, err = from.repo.ListRefs(ctx, from.repo.Origin)
	if err != nil {
		return from, withCode(plan.ErrCloneFailed, plan.PhaseOpen, explainDenial(ctx, from.forge, err))
	}
	o.Base = cmp.Or(o.Base, from.refs.Default)
	o.DefaultBase = o.Base == from.refs.Default
	return from, from.repo.MatchHash(ctx, from.refs.Branches[o.Base])
}

// FindingOf returns what a result says about its repository's change.
func FindingOf(r *report.Result) lifecycle.Finding {
	isRefused := r.Error != nil && (r.Error.Code == plan.ErrPartialChange || r.Error.Code == plan.ErrNotApproved)
	isHeldBack := r.Status == report.TurnedDown || isRefused
	switch {
	case hasChange(r) && !isHeldBack:
		return lifecycle.Change
	case r.Status == report.Unchanged && r.BaseCommit != "" && !r.IsPartial():
		return lifecycle.NoChange
	}
	return lifecycle.Unsure
}

// mayHavePullRequest is false for a result whose remote was out of reach, or not tried.
func mayHavePullRequest(r *report.Result) bool {
	wasUnreachable := r.Error != nil && r.Error.Code == plan.ErrCloneFailed
	return r.Remote != "" && r.Status != report.Skipped && !wasUnreachable
}

// hasChange reports whether a result has a change for publish to take.
func hasChange(r *report.Result) bool {
	isReady := slices.Contains([]report.Status{report.Applied, report.Published, report.Waiting, report.TurnedDown}, r.Status)
	return isReady || failedOnlyToPublish(r) || r.IsDeclined()
}

// failedOnlyToPublish reports whether a change was verified, and failed only later.
func failedOnlyToPublish(r *report.Result) bool {
	later := []plan.Code{
		plan.ErrNotApproved,
		plan.ErrCommandFailed,
		plan.ErrPartialChange,
		plan.ErrPushRejected,
		plan.ErrBranchDiverged,
		plan.ErrForgeFailed,
		plan.ErrInvalidVariable,
	}
	namesChange := r.ChangeDigest != "" || r.Recipe == "" && r.Fingerprint != ""
	return r.Error != nil && namesChange && r.Error.Phase == plan.PhaseCommit && slices.Contains(later, r.Error.Code)
}
