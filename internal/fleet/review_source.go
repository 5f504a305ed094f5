package fleet

// Laying out a workspace's latest outcomes for a review.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/git"
	"wvbatch/internal/report"
	"wvbatch/internal/review"
	"wvbatch/internal/review/changes"
	"wvbatch/internal/review/decision"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/secret"
)

// ReviewSource is a workspace with its review. It connects to no remote.
type ReviewSource struct {
	migrationScope
	dir string
	// isReviewGone is as of the last call of Latest.
	isReviewGone atomic.Bool
}

// OpenReviewSource needs of the spec only where its review lies.
func OpenReviewSource(ctx context.Context, spec *Spec, dir string) (*ReviewSource, error) {
	d := &ReviewSource{migrationScope: migrationScope{spec: spec}, dir: dir}
	var err error
	d.workspace, err = workspace.Open(dir)
	if errors.Is(err, workspace.ErrNone) {
		return nil, fmt.Errorf("%s is not a workspace; make the change with wvbatch run first, or give the --root of that run", dir)
	}
	if err != nil {
		return nil, err
	}
	return d, d.openReview(ctx)
}

// Name is that of the file that gets the decisions.
func (s *ReviewSource) Name() string { return s.review.Name() }

// noDecisions stands for a review that is gone, by which nothing is approved.
var noDecisions = new(decision.Set).With()

// Decisions returns nil if there is no review.
func (s *ReviewSource) Decisions(ctx context.Context) (*decision.Set, error) {
	decisions, err := s.review.Load(ctx)
	if decisions == nil && s.isReviewGone.Load() {
		return noDecisions, err
	}
	return decisions, err
}

// Decide returns once the decisions are durable.
func (s *ReviewSource) Decide(ctx context.Context, decisions []decision.Decision) error {
	if s.spec.ReviewFile != "" {
		if err := s.workspace.ExpectReview(s.spec.ReviewFile); err != nil {
			return err
		}
	}
	if err := s.review.Add(ctx, decisions); err != nil {
		return fmt.Errorf("%s cannot be written: %w", s.Name(), err)
	}
	return nil
}

// Latest takes the outcomes of the spec's repositories or, if it has chosen none, all that pass a filter.
func (s *ReviewSource) Latest(ctx context.Context, spec *Spec, filter roster.Filter, forgePrefix string) (*review.Run, error) {
	listed, outcomes, err := s.chooseOutcomes(spec, filter, forgePrefix)
	if err != nil {
		return nil, err
	}
	present := spec.presentRecipe()
	repositories := make([]*review.Repository, len(listed))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, o := range outcomes {
		workers.Go(func() error {
			repositories[i] = s.reviewRepository(ctx, listed[i], o, present)
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	latest := &review.Run{Command: "run"}
	var notRun []string
	for i, repository := range repositories {
		if repository == nil {
			notRun = append(notRun, listed[i].Name)
			continue
		}
		repository.Results[0].Index = len(latest.Repositories)
		latest.Repositories = append(latest.Repositories, repository)
	}
	if len(latest.Repositories) == 0 {
		return nil, fmt.Errorf("the workspace %s has no run of these repositories; make the change with wvbatch run first", s.dir)
	}
	if len(notRun) > 0 {
		latest.Warnings = append(latest.Warnings, fmt.Sprintf("The workspace has no run of %s: %s.", report.Count(len(notRun), "repository"), report.ListSome(notRun)))
	}
	_, err = s.workspace.Review(s.spec.ReviewFile)
	s.isReviewGone.Store(errors.Is(err, workspace.ErrReviewGone))
	if s.isReviewGone.Load() {
		latest.Warnings = append(latest.Warnings, "Earlier decisions are missing, because "+err.Error()+".")
	}
	last := lastRecipe(outcomes)
	if present.Digest == "" && slices.ContainsFunc(outcomes, func(o *Outcome) bool { return o != nil && o.Recipe != last }) {
		latest.Warnings = append(latest.Warnings, "Some of these changes are from an earlier run, which had other steps than the last.")
	}
	return latest, nil
}

// chooseOutcomes returns an outcome, which may be nil, for each repository.
func (s *ReviewSource) chooseOutcomes(spec *Spec, filter roster.Filter, forgePrefix string) (listed []roster.Repository, outcomes []*Outcome, err error) {
	listed = spec.Chosen
	if len(listed) > 0 {
		outcomes, err = latestOfEach(s.workspace, listed)
		return listed, outcomes, err
	}
	for _, text := range s.workspace.AllOutcomes() {
		o, err := parseOutcome(text)
		if err != nil {
			return nil, nil, err
		}
		if o != nil {
			o.Name = cmp.Or(o.Name, roster.PathOf(o.Remote, forgePrefix))
			outcomes = append(outcomes, o)
		}
	}
	slices.SortFunc(outcomes, func(a, b *Outcome) int { return cmp.Compare(a.Name, b.Name) })
	var all []roster.Repository
	outcomes = slices.DeleteFunc(outcomes, func(o *Outcome) bool {
		repository := o.repository(forgePrefix)
		all = append(all, repository)
		if !filter.Takes(repository) {
			return true
		}
		listed = append(listed, repository)
		return false
	})
	return listed, outcomes, filter.CheckMatches(all)
}

// reviewRepository returns nil if the workspace knows nothing of the repository. o may be nil.
func (s *ReviewSource) reviewRepository(ctx context.Context, listed roster.Repository, o *Outcome, present presentRecipe) *review.Repository {
	task := &scheduler.Task{Result: report.Result{Root: listed.Name, Remote: listed.ShownURL(), Base: listed.Base}}
	defer task.Mask()
	repository := &review.Repository{Results: []*report.Result{&task.Result}}
	if isUnfinished(s.workspace, listed) {
		task.Fail(outdatedRun(unfinishedRun))
		return repository
	}
	if o == nil {
		return nil
	}
	delivery := cmp.Or(o.Delivery, new(Delivery))
	o.describeUnpublished(&task.Result)
	if pr := delivery.PullRequest; pr != nil {
		task.PullRequest = &report.PullRequest{URL: pr.URL, Number: pr.Number}
	}
	if why := present.whyOutdated(o, listed); why != "" {
		task.Fail(outdatedRun(why))
		return repository
	}
	if task.ChangeDigest == "" {
		return repository
	}
	kept := s.workspace.DiffOf(o.repoID(), o.Change.Digest)
	index, err := kept.Index()
	if err != nil {
		_, index, err = s.makeDiff(ctx, o, listed.Name)
	}
	if err != nil {
		task.Fail(err)
		return repository
	}
	repository.Index = index
	repository.Diff = func() (string, error) {
		diff, err := kept.Text()
		if err != nil {
			diff, _, err = s.makeDiff(context.WithoutCancel(ctx), o, index.Root)
		}
		return diff, err
	}
	return repository
}

// makeDiff serves a change whose run has kept no diff, or one that is damaged.
func (s *ReviewSource) makeDiff(ctx context.Context, o *Outcome, root string) (string, *changes.Index, error) {
	clones, err := s.workspace.LockClones(ctx, o.repoID().Location)
	if err != nil {
		return "", nil, err
	}
	defer clones.Unlock()
	latest, extent, err := loadOutcome(clones, o.Base)
	if err != nil {
		return "", nil, err
	}
	if latest == nil || latest.Change == nil || latest.Change.Digest != o.Change.Digest {
		return "", nil, fmt.Errorf("a later run has replaced the change of %s, so reload the page", secret.MaskValues(root))
	}
	clone, err := clones.Open(ctx, "", extent, git.Access{})
	if err == nil {
		err = latest.Change.loadDifferences(ctx, clone)
	}
	var diff string
	if err == nil {
		diff, err = latest.Change.diff(ctx, clone, root)
	}
	if err != nil {
		return "", nil, fmt.Errorf("the workspace has lost the change, so run it again: %w", err)
	}
	index := indexOf(diff, root)
	return diff, index, s.workspace.DiffOf(o.repoID(), o.Change.Digest).Set(diff, index)
}
