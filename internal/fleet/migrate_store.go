package fleet

import (
	"context"
	"errors"

	"wvbatch/plan"
)

// What a run leaves in the workspace.

// storeOutcome stores the outcome, and leaves the checkout showing the change.
func (r *repoRun) storeOutcome(ctx context.Context, failed error) error {
	o := r.outcome
	isDone := failed == nil && o.Delivery != nil && o.whyTurnedDown == ""
	awaitsPublishing := o.Ready && !isDone
	if r.spec.Discard && !awaitsPublishing {
		if err := errors.Join(r.clones.RemoveOutcome(o.Base), r.folder.Discard()); err != nil {
			o.note("the checkout could not be deleted: " + err.Error())
		}
		return nil
	}
	if failed != nil && !o.Ready {
		o.fail(failed)
	}
	if err := o.save(r.clones, r.extent); err != nil {
		return err
	}
	if o.Change != nil && !isDone {
		storeDiff(r.workspace.DiffOf(o.repoID(), o.Change.Digest), o.diff, r.Name)
	}
	holdsSecret := errors.Is(failed, plan.ErrSecretAdded) || r.checkout.HoldsNewSecret()
	if holdsSecret {
		r.filesMatchChange = false
		if err := r.checkout.Reset(ctx, r.base.Commit, r.base.Tree); err != nil {
			o.note("the checkout still holds a secret: " + err.Error())
		}
	}
	// Without a change, the files stay as the failure left them, for people to find its cause.
	if o.Change == nil {
		return nil
	}
	if err := r.showChangeInCheckout(ctx); err != nil {
		o.note("the checkout does not show the change: " + err.Error())
	}
	return nil
}

func (r *repoRun) showChangeInCheckout(ctx context.Context) error {
	change := r.outcome.Change
	if !r.filesMatchChange {
		if r.checkout.StillShows(change.Digest) {
			return nil
		}
		if err := r.checkout.Reset(ctx, change.BaseCommit, change.Tree); err != nil {
			return err
		}
	}
	err := r.checkout.Show(ctx, change.Digest, change.differences)
	if mayBeReused := r.outcome.Inputs != ""; err == nil && mayBeReused {
		return r.checkout.NoteAsShown()
	}
	return err
}
