package track

import (
	"cmp"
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
	// changes picks the open pull requests that the action is for, and tidies the
	// others whose branch it deletes.
	changes, tidies func(*Entry) bool
	change          func(context.Context, *Entry) error
}

// Merge merges those that have no obstacle, and deletes the branches of all that are merged.
func Merge(method forge.MergeMethod) Action {
	return Action{
		question: "Merge %s, and delete the merged branches?",
		changes:  (*Entry).isReady,
		tidies:   func(e *Entry) bool { return e.is(forge.Merged) && e.isWherePublished() },
		change: func(ctx context.Context, e *Entry) error {
			after, err := e.repo.Merge(ctx, e.status, method)
			if after.State == forge.Merged {
				e.notes = append(e.notes, "merged now")
			}
			return cmp.Or(err, e.take(ctx, after))
		},
	}
}

// Close closes those that hold nothing but our change. It deletes the branches of all
// such that are closed, since an earlier run may have been stopped between the two.
func Close() Action {
	return Action{
		question: "Close %s, and delete the closed branches?",
		changes:  func(e *Entry) bool { return e.is(forge.Open) && e.facts().IsOurs() },
		tidies:   func(e *Entry) bool { return e.is(forge.Closed) && e.isWherePublished() },
		change: func(ctx context.Context, e *Entry) error {
			if err := e.repo.Close(ctx, &e.status.PullRequest); err != nil {
				return err
			}
			e.notes = append(e.notes, "closed now")
			return nil
		},
	}
}

func (a Action) suits(e *Entry) bool {
	return e.err == nil && (a.changes(e) || a.tidies(e) && !e.status.BranchIsGone)
}

// Count returns the number of pull requests for which an action may do anything.
func (l *List) Count(action Action) int { return l.count(action.suits) }

// Question asks for the user's consent to an action.
func (l *List) Question(action Action) string {
	n := l.count(func(e *Entry) bool { return e.err == nil && action.changes(e) })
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
		if !action.suits(e) {
			continue
		}
		if pace > 0 && action.changes(e) {
			_ = group.Wait()
			if !isFirst {
				_ = proc.Sleep(ctx, pace) // the entry tells of an interruption
			}
			isFirst = false
		}
		group.Go(func() error {
			if e.err = ctx.Err(); e.err == nil {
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
		if err := e.lookAgain(ctx); err != nil {
			return err
		}
	}
	if a.changes(e) {
		if err := a.change(ctx, e); err != nil {
			return err
		}
	}
	if !a.tidies(e) || e.status.BranchIsGone {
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
			e.notes = append(e.notes, "branch kept, because it has other work")
			return nil
		}
	}
	whyKept, err := e.repo.DeleteBranch(ctx, &e.status.PullRequest)
	switch {
	case err != nil:
	case whyKept != "":
		e.notes = append(e.notes, "branch kept, because "+whyKept)
	default:
		e.notes = append(e.notes, "branch deleted")
	}
	return err
}
