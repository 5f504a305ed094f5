// Package track follows a migration's pull requests, and acts on them. It knows them
// from reports, or asks the forge for them.
package track

import (
	"context"
	"fmt"
	"slices"

	"wvbatch/internal/fleet"
	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/fleet/seal"
	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/forge"
	"wvbatch/internal/report"
	"wvbatch/internal/review/decision"
)

// Entry is one pull request.
type Entry struct {
	reportedResults
	repo   *forge.Repo
	values variable.Values
	// recipe is what the migration's steps are now, or nil if they are not given.
	recipe *fleet.Recipe
	// review is nil unless it is known.
	review *decision.Memory
	// isUnreported says that it was found by its branch, so that only its commits tell what it is.
	isUnreported bool

	status *forge.Status // nil until it has been read
	// branch and held are what the pull request held in the state that was examined.
	branch   lifecycle.Branch
	contents seal.Branch
	examined string

	notes []string // what was done, or why not
	err   error
}

// List is some pull requests, in the order of their reports or repositories.
type List struct {
	entries []*Entry
	history *history // nil without reports
	// without counts the repositories that have none, where all were asked.
	without int
}

// Len returns the number of pull requests.
func (l *List) Len() int { return len(l.entries) }

// UseReview holds back the pull requests whose change a review has turned down.
func (l *List) UseReview(review *decision.Set) {
	memory := review.Memory()
	for _, e := range l.entries {
		e.review = memory
	}
}

// ReadStatuses reads the pull requests, calls done after each, and then learns what their branches hold.
func (l *List) ReadStatuses(ctx context.Context, done func(*report.Result)) {
	var readable []*Entry
	var watched []forge.Watched
	for _, e := range l.entries {
		if e.err != nil {
			done(e.result(0))
			continue
		}
		readable = append(readable, e)
		watched = append(watched, forge.Watched{Repo: e.repo, Number: e.named.PullRequest.Number})
	}
	forge.ReadAll(ctx, watched, func(i int, reading forge.Reading) {
		e := readable[i]
		e.err = reading.Err
		if e.err == nil {
			e.status = reading.Status
		}
		done(e.result(0))
	})
	l.followRenames()
	forge.InParallel(len(l.entries), func(i int) {
		if e := l.entries[i]; e.err == nil {
			e.err = e.setStatus(ctx, e.status)
		}
	})
	listed := len(l.entries)
	l.entries = slices.DeleteFunc(l.entries, (*Entry).isSomeoneElses)
	l.without += listed - len(l.entries)
}

// isSomeoneElses is true of one that only shares the name of the migration's branch.
func (e *Entry) isSomeoneElses() bool {
	if !e.isUnreported || e.err != nil {
		return false
	}
	return e.branch == lifecycle.OtherBase || e.branch == lifecycle.Foreign && !e.status.IsMarked()
}

// followRenames leaves one entry for each pull request, which knows what the reports say
// under all the names that its repository has had.
func (l *List) followRenames() {
	reported := map[string][]string{} // by the present URL
	l.entries = slices.DeleteFunc(l.entries, func(e *Entry) bool {
		if e.status == nil {
			return false
		}
		reported[e.status.URL] = append(reported[e.status.URL], e.named.PullRequest.URL)
		return len(reported[e.status.URL]) > 1
	})
	for _, e := range l.entries {
		if e.status != nil && l.history != nil {
			e.reportedResults = l.history.resultsAbout(append(reported[e.status.URL], e.status.URL)...)
		}
	}
}

func (e *Entry) readAgain(ctx context.Context) error {
	status, err := e.repo.Status(ctx, e.named.PullRequest.Number)
	if err != nil {
		return err
	}
	return e.setStatus(ctx, status)
}

func (e *Entry) setStatus(ctx context.Context, status *forge.Status) error {
	e.status = status
	if e.isFromOtherBranch() && !e.showsItIsOurs() {
		e.status = nil
		return fmt.Errorf("it comes from the branch %s, and the one that was published from %s; if another repository has taken this name, repeat the run with the new one",
			status.Head.Branch, e.published.Branch)
	}
	if isInDoubt := e.isUnreported && !status.IsMarked(); !e.is(forge.Open) && !isInDoubt {
		return nil
	}
	return e.examine(ctx)
}

func (e *Entry) is(state forge.State) bool { return e.status != nil && e.status.State == state }
