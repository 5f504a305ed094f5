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
	"wvbatch/internal/git/remote"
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

// resultWithoutChange is a result of run that has no change for publish.
type resultWithoutChange struct {
	workspace *workspace.Workspace
	reviewed  *report.Result
}

func (l *resultWithoutChange) publish(ctx context.Context, s *session, result *report.Result, log io.Writer) error {
	result.Status = report.Unchanged
	err := l.reconcile(ctx, s, result, log)
	if l.reviewed.Error != nil {
		return l.reviewed.Error
	}
	return err
}

func (l *resultWithoutChange) reconcile(ctx context.Context, s *session, result *report.Result, log io.Writer) error {
	clones, err := l.workspace.LockClones(ctx, result.RepoID().Location)
	if err != nil {
		return err
	}
	defer clones.Unlock()
	progress := s.newProgress(result.Root)
	defer progress.leave()
	if err := progress.enter(ctx, stagePublish); err != nil {
		return err
	}
	latest, _, err := loadOutcome(clones, result.Base)
	if err != nil {
		return err
	}
	latest = cmp.Or(latest, new(Outcome))
	finding := FindingOf(l.reviewed)
	o := &Outcome{
		Remote: result.Remote, Base: result.Base, BaseCommit: result.BaseCommit, Variables: result.Variables,
		RecipeTag: latest.RecipeTag, List: latest.List, Started: latest.Started, Branches: latest.Branches,
	}
	// A report can be old. Only the workspace knows that it is the latest, and when it was made.
	isLatest := latest.Change != nil && latest.Change.Digest == result.ChangeDigest && latest.BaseCommit == result.BaseCommit
	switch {
	case finding != lifecycle.NoChange, isLatest:
	case latest.Ready: // a later run has a change
		return nil
	default:
		finding = lifecycle.Unsure
	}
	repository := s.repositoryWithLogin(ctx, o)
	if plain, _, err := remote.CutLogin(repository.URL); err == nil {
		repository.URL = plain
	}
	from, err := s.openUnfetched(ctx, clones, repository, log, o)
	if err != nil {
		return err
	}
	defer o.describeDelivery(result)
	if stillFails := l.reviewed.Error != nil && latest.Error != nil; stillFails {
		return s.holdBack(ctx, from, o, l.reviewed.Error)
	}
	return s.reconcile(ctx, from, o, finding)
}
