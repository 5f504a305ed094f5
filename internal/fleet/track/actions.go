package track

// What status can do. A new action is one more function here, and a flag in cmd/wvbatch/status_actions.go.

import (
	"cmp"
	"context"
	"fmt"

	"wvbatch/internal/fleet/census"
	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/forge"
	"wvbatch/internal/secret"
)

// Merge merges those that have no obstacle, and deletes the branches of all that are merged.
func Merge(method forge.MergeMethod) Action {
	return Action{
		question:        "Merge %s, and delete the merged branches?",
		selects:         (*Entry).isReady,
		deletesBranchIf: func(e *Entry) bool { return e.is(forge.Merged) && e.isWherePublished() },
		perform: func(ctx context.Context, e *Entry) error {
			after, err := e.repo.Merge(ctx, e.status, method)
			return cmp.Or(err, e.setStatusAfterMerge(ctx, after))
		},
	}
}

func (e *Entry) setStatusAfterMerge(ctx context.Context, after *forge.Status) error {
	switch {
	case after.State == forge.Merged:
		e.note("merged now")
	case after.MergesByItself:
		e.note("auto-merge is on")
	}
	return e.setStatus(ctx, after)
}

// AutoMerge is [Merge], and leaves those that only wait for checks or approvals to the forge.
// It turns auto-merge off for those that are outdated, or hold other work.
func AutoMerge(method forge.MergeMethod) Action {
	atOnce := Merge(method)
	isHeld := func(e *Entry) bool {
		return e.is(forge.Open) && e.hasOurChange() && lifecycle.Decide(e.facts()).Hold != ""
	}
	return Action{
		question:        "Set auto-merge for %s: on where only checks or approvals are missing, and off where it is held back?",
		selects:         func(e *Entry) bool { return e.isReady() || e.obstacle().CanBeWaitedOut() || isHeld(e) },
		deletesBranchIf: atOnce.deletesBranchIf,
		perform: func(ctx context.Context, e *Entry) error {
			switch {
			case e.isReady():
				return atOnce.perform(ctx, e)
			case isHeld(e):
				return e.repo.StopMerging(ctx, &e.status.PullRequest)
			}
			after, err := e.repo.AutoMerge(ctx, e.status, method)
			return cmp.Or(err, e.setStatusAfterMerge(ctx, after))
		},
	}
}

// Close closes those that hold nothing but our change. It deletes the branches of all
// such that are closed, since an earlier run may have been stopped between the two.
func Close() Action {
	return Action{
		question:        "Close %s, and delete the closed branches?",
		selects:         (*Entry).isOpenAndOurs,
		deletesBranchIf: func(e *Entry) bool { return e.is(forge.Closed) && e.isWherePublished() },
		perform: func(ctx context.Context, e *Entry) error {
			if err := e.repo.Close(ctx, &e.status.PullRequest); err != nil {
				return err
			}
			e.note("closed now")
			return nil
		},
	}
}

func (e *Entry) isOpenAndOurs() bool { return e.is(forge.Open) && e.facts().IsOurs() }

// hasOurChange is also true where someone has added work to it.
func (e *Entry) hasOurChange() bool { return e.facts().IsOurs() || e.branch == lifecycle.AddedWork }

// Reopen leaves closed what a run has withdrawn, since the migration has no change there.
// quota is nil without a limit.
func Reopen(quota *census.Quota) Action {
	return Action{
		question: "Reopen %s?",
		selects:  func(e *Entry) bool { return e.is(forge.Closed) && e.isWherePublished() && !e.status.IsWithdrawn() },
		perform: func(ctx context.Context, e *Entry) error {
			if err := e.examine(ctx); err != nil {
				return err
			}
			if !e.hasOurChange() {
				e.note("not reopened, because it holds someone else's work")
				return nil
			}
			whyNot, err := e.reopenWithin(ctx, quota)
			if err != nil {
				return err
			}
			if whyNot != "" {
				e.note("not reopened, because " + whyNot)
				return nil
			}
			e.note("reopened now")
			return e.readAgain(ctx)
		},
	}
}

func (e *Entry) reopenWithin(ctx context.Context, quota *census.Quota) (whyNot string, err error) {
	if quota != nil {
		if isReserved, err := quota.Reserve(ctx); !isReserved {
			return quota.WhyFull(), err
		}
		defer func() { quota.Release(whyNot == "") }() // after an error it may be open
	}
	return e.repo.Reopen(ctx, e.status)
}

// MarkReady turns drafts into pull requests that are ready for review.
func MarkReady() Action {
	return Action{
		question: "Mark %s as ready for review?",
		selects:  func(e *Entry) bool { return e.isOpenAndOurs() && e.status.Draft },
		perform: func(ctx context.Context, e *Entry) error {
			if err := e.repo.MarkReady(ctx, &e.status.PullRequest); err != nil {
				return err
			}
			e.note("ready for review now")
			return e.readAgain(ctx)
		},
	}
}

// CheckComment refuses a text that cannot be published.
func CheckComment(text string) error {
	if found := secret.Find([]byte(text)); found != nil {
		return fmt.Errorf("it holds %s, which would be published; take it out", found[0].Origin)
	}
	return variable.Check(text)
}

// Comment adds a text to each open one that does not have it yet.
func Comment(text string) Action {
	return Action{
		question: "Comment on %s?",
		selects:  func(e *Entry) bool { return e.is(forge.Open) && e.hasOurChange() },
		perform: func(ctx context.Context, e *Entry) error {
			text, err := e.values.Expand(text)
			if err != nil {
				return err
			}
			isNew, err := e.repo.Comment(ctx, &e.status.PullRequest, text)
			switch {
			case err != nil:
			case isNew:
				e.note("commented now")
			default:
				e.note("commented before")
			}
			return err
		},
	}
}

func (e *Entry) note(text string) { e.notes = append(e.notes, text) }
