// Package track follows the pull requests of published reports, and merges or
// closes them.
package track

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/forge"
	"wvbatch/internal/report"
	"wvbatch/internal/ui/words"
)

// Entry is one pull request of a report.
type Entry struct {
	lastWord
	repo *forge.Repo

	status *forge.Status // nil until it has been read
	// branch is what the pull request held in the state that was examined.
	branch   lifecycle.Branch
	examined string

	notes []string // what was done, or why not
	err   error
}

// List is the pull requests of some reports, in their order.
type List struct {
	entries []*Entry
	history *history
}

// NewList finds each pull request's forge, without connecting. The reports are oldest first.
func NewList(reports []*report.Report, config forge.Config) (*List, error) {
	l := &List{history: historyOf(reports)}
	if len(l.history.urls) == 0 {
		return nil, errors.New("the report has no pull request; give the output of run or publish with --pull-request --json")
	}
	var remotes []string
	for _, url := range l.history.urls {
		e, remote := &Entry{lastWord: l.history.on(url)}, forge.RemoteOf(url)
		if remote == "" {
			return nil, fmt.Errorf("%s: %s is not the URL of a pull request", words.Line(e.named.Root), words.Quote(url))
		}
		l.entries, remotes = append(l.entries, e), append(remotes, remote)
	}
	forges, err := forge.New(config, remotes)
	if err != nil {
		return nil, err
	}
	usable := false
	for i, e := range l.entries {
		e.repo, e.err = forges.Repo(remotes[i])
		usable = usable || e.err == nil
	}
	if !usable {
		return nil, l.entries[0].err
	}
	return l, nil
}

// Len returns the number of pull requests.
func (l *List) Len() int { return len(l.entries) }

// Look reads the pull requests, calls done after each, and then learns what their branches hold.
func (l *List) Look(ctx context.Context, done func(*report.Result)) {
	var readable []*Entry
	var watched []forge.Watched
	for _, e := range l.entries {
		if e.err != nil {
			done(e.result(0))
			continue
		}
		readable, watched = append(readable, e), append(watched, forge.Watched{Repo: e.repo, Number: e.named.PullRequest.Number})
	}
	forge.ReadAll(ctx, watched, func(i int, reading forge.Reading) {
		e := readable[i]
		if e.err = reading.Err; e.err == nil {
			e.status = reading.Status
		}
		done(e.result(0))
	})
	l.followRenames()
	var examining errgroup.Group
	examining.SetLimit(forge.AtOnce)
	for _, e := range l.entries {
		if e.err == nil {
			examining.Go(func() error {
				e.err = e.take(ctx, e.status)
				return nil
			})
		}
	}
	_ = examining.Wait()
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
		if e.status != nil {
			e.lastWord = l.history.on(append(reported[e.status.URL], e.status.URL)...)
		}
	}
}

func (e *Entry) lookAgain(ctx context.Context) error {
	status, err := e.repo.Status(ctx, e.named.PullRequest.Number)
	if err != nil {
		return err
	}
	return e.take(ctx, status)
}

func (e *Entry) take(ctx context.Context, status *forge.Status) error {
	e.status = status
	if e.isFromOtherBranch() && !e.showsItIsOurs() {
		e.status = nil
		return fmt.Errorf("it comes from the branch %s, and the one that was published from %s; if another repository has taken this name, repeat the run with the new one",
			status.Head.Branch, e.published.Branch)
	}
	if !e.is(forge.Open) {
		return nil
	}
	return e.examine(ctx)
}

func (e *Entry) is(state forge.State) bool { return e.status != nil && e.status.State == state }
