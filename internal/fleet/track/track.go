// Package track follows the pull requests of published reports, and merges or
// closes them.
package track

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/forge"
	"wvbatch/internal/report"
	"wvbatch/internal/ui/words"
)

// Entry is one pull request of a report.
type Entry struct {
	// named is the last result that names the pull request. published is the last that has
	// its commit, and latest the last about its repository. Either may be named.
	named, published, latest *report.Result
	repo                     *forge.Repo

	status *forge.Status // nil until it has been read
	// branch is what the pull request held in the state that was examined.
	branch   lifecycle.Branch
	examined string

	notes []string // what was done, or why not
	err   error
}

// List is the pull requests of some reports, in their order.
type List []*Entry

// NewList finds each pull request's forge, without connecting. The reports are oldest first.
func NewList(reports []*report.Report, config forge.Config) (List, error) {
	list := entriesOf(reports)
	if len(list) == 0 {
		return nil, errors.New("the report has no pull request; give the output of run or publish with --pull-request --json")
	}
	remotes := make([]string, len(list))
	for i, e := range list {
		url := e.named.PullRequest.URL
		if remotes[i] = forge.RemoteOf(url); remotes[i] == "" {
			return nil, fmt.Errorf("%s: %s is not the URL of a pull request", words.Line(e.named.Root), words.Quote(url))
		}
	}
	forges, err := forge.New(config, remotes)
	if err != nil {
		return nil, err
	}
	usable := false
	for i, e := range list {
		e.repo, e.err = forges.Repo(remotes[i])
		usable = usable || e.err == nil
	}
	if !usable {
		return nil, list[0].err
	}
	return list, nil
}

// Look reads the pull requests, and calls done after each, from any goroutine.
func (l List) Look(ctx context.Context, done func(*report.Result)) {
	var readable List
	var watched []forge.Watched
	for _, e := range l {
		if e.err != nil {
			done(e.result(0))
			continue
		}
		readable, watched = append(readable, e), append(watched, forge.Watched{Repo: e.repo, Number: e.named.PullRequest.Number})
	}
	var examining errgroup.Group
	examining.SetLimit(forge.AtOnce)
	forge.ReadAll(ctx, watched, func(i int, reading forge.Reading) {
		examining.Go(func() error {
			e := readable[i]
			if e.err = reading.Err; e.err == nil {
				e.err = e.take(ctx, reading.Status)
			}
			done(e.result(0))
			return nil
		})
	})
	_ = examining.Wait()
}

func (e *Entry) lookAgain(ctx context.Context) error {
	status, err := e.repo.Status(ctx, e.named.PullRequest.Number)
	if err != nil {
		return err
	}
	return e.take(ctx, status)
}

func (e *Entry) take(ctx context.Context, status *forge.Status) error {
	if e.status = status; !e.is(forge.Open) {
		return nil
	}
	return e.examine(ctx)
}

func (e *Entry) is(state forge.State) bool { return e.status != nil && e.status.State == state }
