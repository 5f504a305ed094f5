package fleet

// Holding back what a review has turned down, or has yet to see.

import (
	"context"
	"errors"
	"fmt"

	"wvbatch/internal/fleet/workspace"
	"wvbatch/internal/review/changes"
	"wvbatch/internal/review/decision"
	"wvbatch/plan"
)

// openReview also refuses to publish with one that is lost or damaged, before any work is done.
func (s *migrationScope) openReview(ctx context.Context) (err error) {
	switch {
	case s.workspace != nil:
		s.review, err = s.workspace.Review(s.spec.ReviewFile)
	case s.spec.ReviewFile != "":
		s.review = decision.NewStore(s.spec.ReviewFile)
	}
	canDoWithout := err == nil || errors.Is(err, workspace.ErrReviewGone)
	if s.spec.Publication == nil && canDoWithout {
		return nil
	}
	if err != nil {
		return err
	}
	decisions, err := s.review.Load(ctx)
	s.hadReview = decisions != nil
	return err
}

// consultReview returns an error for a change that awaits approval, and marks one that is
// turned down. It reads the review anew, since people may be deciding while this runs.
func (s *session) consultReview(ctx context.Context, from publishSource, o *Outcome) error {
	decisions, err := s.review.Load(ctx)
	if err != nil || o.whyTurnedDown != "" {
		return err
	}
	if decisions == nil && s.hadReview {
		return fmt.Errorf("the review %s has gone while this command ran; restore it, and run the command again", s.review.Name())
	}
	var index *changes.Index
	if decisions.RefusesChanges() {
		diff := o.diff
		if diff == "" {
			diff, err = o.Change.diff(ctx, from.repo, from.name)
			if err != nil {
				return err
			}
		}
		index = indexOf(diff, from.name)
	}
	verdict := decisions.Judge(decision.SubjectOf(o.repoID(), o.Change.Digest), index)
	o.whyTurnedDown = verdict.WhyTurnedDown
	// A change that has come this far with --approved has someone's approval there.
	if verdict.IsApproved || o.whyTurnedDown != "" || s.spec.Approvals != nil {
		return nil
	}
	return &plan.Error{Code: plan.ErrNotApproved, Phase: plan.PhaseCommit, Message: fmt.Sprintf(
		"the change is new or different since the review in %s; approve it with wvbatch review", s.review.Existing())}
}

func indexOf(diff, root string) *changes.Index {
	return changes.IndexOf(changes.Parse(diff, root), root)
}

// storeDiff lets a review start at once. If it fails, the review makes the diff itself.
func storeDiff(kept workspace.StoredDiff, diff, root string) {
	if diff != "" && !kept.Exists() {
		_ = kept.Set(diff, indexOf(diff, root))
	}
}
