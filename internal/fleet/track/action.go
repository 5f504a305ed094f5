package track

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"wvbatch/internal/forge"
	"wvbatch/internal/proc"
	"wvbatch/internal/report"
)

// Action is something that is done to pull requests.
type Action struct {
	// question asks for consent. Its %s stands for "3 pull requests".
	question string
	// selects picks the pull requests that the action is for.
	selects func(*Entry) bool
	// deletesBranchIf, unless it is nil, picks those whose branch it deletes.
	deletesBranchIf func(*Entry) bool
	perform         func(context.Context, *Entry) error
}

func (a Action) appliesTo(e *Entry) bool {
	return e.err == nil && (a.selects(e) || a.deletesBranchOf(e))
}

func (a Action) deletesBranchOf(e *Entry) bool {
	return a.deletesBranchIf != nil && a.deletesBranchIf(e) && !e.status.BranchIsGone
}

// Count returns the number of pull requests for which an action may do anything.
func (l *List) Count(action Action) int { return l.count(action.appliesTo) }

// Question asks for the user's consent to an action.
func (l *List) Question(action Action) string {
	n := l.count(func(e *Entry) bool { return e.err == nil && action.selects(e) })
	return fmt.Sprintf(action.question, report.Count(n, "pull request"))
}

func (l *List) count(counts func(*Entry) bool) (n int) {
	for _, e := range l.entries {
		if counts(e) {
			n++
		}
	}
	return n
}

// Do does an action, with at least pace between two pull requests that it changes. It
// calls done after each, from any goroutine. A failure stays with its entry.
func (l *List) Do(ctx context.Context, action Action, pace time.Duration, done func(*report.Result)) {
	var group errgroup.Group
	group.SetLimit(forge.AtOnce)
	isFirst := true
	for _, e := range l.entries {
		if !action.appliesTo(e) {
			continue
		}
		if pace > 0 && action.selects(e) {
			_ = group.Wait()
			if !isFirst {
				_ = proc.Sleep(ctx, pace) // the entry tells of an interruption
			}
			isFirst = false
		}
		group.Go(func() error {
			e.err = ctx.Err()
			if e.err == nil {
				e.err = action.do(ctx, e)
			}
			done(e.result(0))
			return nil
		})
	}
	_ = group.Wait()
}

func (a Action) do(ctx context.Context, e *Entry) error {
	// The user may have taken a while to agree. A merged one stays as it is.
	if !e.is(forge.Merged) {
		if err := e.readAgain(ctx); err != nil {
			return err
		}
	}
	if a.selects(e) {
		if err := a.perform(ctx, e); err != nil {
			return err
		}
	}
	if !a.deletesBranchOf(e) {
		return nil
	}
	return e.deleteBranch(ctx)
}

func (e *Entry) deleteBranch(ctx context.Context) error {
	if e.is(forge.Closed) || !e.showsItIsOurs() {
		if err := e.examine(ctx); err != nil {
			return err
		}
		if !e.facts().IsOurs() {
			e.note("branch kept, because it has other work")
			return nil
		}
	}
	whyKept, err := e.repo.DeleteBranch(ctx, &e.status.PullRequest)
	switch {
	case err != nil:
	case whyKept != "":
		e.note("branch kept, because " + whyKept)
	default:
		e.note("branch deleted")
	}
	return err
}
