package fleet

import (
	"context"
	"fmt"
	"slices"

	"wvbatch/internal/git"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// rootPlan is a plan as a report of check knows it.
type rootPlan struct{ root, fingerprint string }

func plansOf(root string, fingerprints []string) []rootPlan {
	plans := make([]rootPlan, len(fingerprints))
	for i, fingerprint := range fingerprints {
		plans[i] = rootPlan{root, fingerprint}
	}
	return plans
}

// checkedPlans returns the plans that a report of check can approve. It knows a
// repository only by its name, so it serves only jobs, which do too.
func (o *Outcome) checkedPlans(name string) []rootPlan {
	if o.Work.Drafted {
		return nil
	}
	return plansOf(name, o.Work.Plans)
}

// checkApproval lets a change through if the approvals have its digest. They may instead
// have its plans: from a run of 1.1.0, or from a check of the checked ones. One that
// they turn down goes on as far as publishing, so that it is ready if someone takes that back.
func (s *session) checkApproval(ctx context.Context, repo *git.Repo, name string, o *Outcome, checked []rootPlan) error {
	approvals := s.spec.Approvals
	id := o.repoID()
	if approvals == nil {
		return nil
	}
	if s.isTurnedDownInApprovals(o, checked) {
		o.whyTurnedDown = report.TurnedDownInApprovals
	}
	if o.whyTurnedDown != "" || approvals.AllowsChange(id, o.Change.Digest) {
		return nil
	}
	isUnchecked := func(p rootPlan) bool { return !approvals.AllowsChecked(p.root, p.fingerprint) }
	allChecked := len(checked) > 0 && !slices.ContainsFunc(checked, isUnchecked)
	if !allChecked && !approvals.AllowsFingerprint(id, seriesFingerprint(o.Work.Plans)) {
		return notApproved(approvals.WhyNotChange(name, id, o.Change.Digest))
	}
	return requireAsPlanned(ctx, repo, o.Change)
}

// isTurnedDownInApprovals takes the plans that a report of check may have.
func (s *session) isTurnedDownInApprovals(o *Outcome, checked []rootPlan) bool {
	approvals := s.spec.Approvals
	isTurnedDown := func(p rootPlan) bool { return approvals.TurnsDownChecked(p.root, p.fingerprint) }
	return approvals.TurnsDownChange(o.repoID(), o.Change.Digest, seriesFingerprint(o.Work.Plans)) || slices.ContainsFunc(checked, isTurnedDown)
}

// requireAsPlanned refuses a change that was reviewed as a plan, if the commit has
// more than the plan's diff showed.
func requireAsPlanned(ctx context.Context, repo *git.Repo, change *Change) error {
	name, err := change.firstUnnormalized(ctx, repo)
	if name == "" {
		return err
	}
	return notApproved(fmt.Sprintf(
		"the repository's attributes make git convert all of %q, which the plan's diff did not show; make the change with wvbatch run, and review that", name))
}

func notApproved(why string) error {
	return &plan.Error{Code: plan.ErrNotApproved, Phase: plan.PhaseValidate, Message: why}
}
