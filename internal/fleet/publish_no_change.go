package fleet

import (
	"cmp"
	"context"
	"io"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
)

// resultWithoutChange is a result of run that has no change for publish.
type resultWithoutChange struct {
	workspace *workspace.Workspace
	reviewed  *report.Result
}

func (r *resultWithoutChange) publish(ctx context.Context, s *session, result *report.Result, log io.Writer) error {
	result.Status = report.Unchanged
	err := r.reconcile(ctx, s, result, log)
	if r.reviewed.Error != nil {
		return r.reviewed.Error
	}
	return err
}

func (r *resultWithoutChange) reconcile(ctx context.Context, s *session, result *report.Result, log io.Writer) error {
	clones, err := r.workspace.LockClones(ctx, result.RepoID().Location)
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
	finding := FindingOf(r.reviewed)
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
	if stillFails := r.reviewed.Error != nil && latest.Error != nil; stillFails {
		return s.holdBack(ctx, from, o, r.reviewed.Error)
	}
	return s.reconcile(ctx, from, o, finding)
}
