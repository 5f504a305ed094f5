package track

// The two ways to know of pull requests.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"wvbatch/internal/fleet"
	"wvbatch/internal/fleet/census"
	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/forge"
	"wvbatch/internal/report"
	"wvbatch/internal/ui/words"
)

// FromReports finds each pull request's forge, without connecting. The reports are oldest
// first. recipe may be nil.
func FromReports(reports []*report.Report, config forge.Config, choice roster.Choice, recipe *fleet.Recipe) (*List, error) {
	l := &List{history: historyOf(reports)}
	if len(l.history.urls) == 0 {
		return nil, errors.New("the report has no pull request; give the output of run or publish with --pull-request --json")
	}
	var remotes []string
	for _, url := range l.history.urls {
		e := &Entry{reportedResults: l.history.resultsAbout(url), recipe: recipe}
		remote := forge.RemoteOf(url)
		if remote == "" {
			return nil, fmt.Errorf("%s: %s is not the URL of a pull request", words.Line(e.named.Root), words.Quote(url))
		}
		l.entries = append(l.entries, e)
		remotes = append(remotes, remote)
	}
	forges, err := forge.New(config, remotes)
	if err != nil {
		return nil, err
	}
	repositories := make([]roster.Repository, len(remotes))
	isTaken := map[*Entry]bool{}
	for i, e := range l.entries {
		repositories[i] = roster.OfResult(e.named, remotes[i], forges.PathPrefix())
		listed, takes := choice.Take(repositories[i])
		e.values = listed.Values(e.named.Base)
		isTaken[e] = takes
		e.repo, e.err = forges.Repo(remotes[i])
	}
	if !slices.ContainsFunc(l.entries, func(e *Entry) bool { return e.err == nil }) {
		return nil, l.entries[0].err
	}
	l.entries = slices.DeleteFunc(l.entries, func(e *Entry) bool { return !isTaken[e] })
	return l, choice.CheckMatches(repositories)
}

// FromForge asks for the pull request of each repository. recipe may be nil.
func FromForge(ctx context.Context, query census.Query, repositories []roster.Repository, recipe *fleet.Recipe) (*List, error) {
	if err := census.RequireTokens(query.Forges, roster.URLs(repositories)); err != nil {
		return nil, err
	}
	l := new(List)
	for _, found := range query.FindPullRequests(ctx, repositories) {
		if found.Pull == nil && found.Err == nil {
			l.without++
			continue
		}
		// No report says more than where to look.
		place := &report.Result{
			Root: found.Name, Status: report.Published, Remote: found.ShownURL(), Variables: found.Variables,
			Base: found.FoundBase, DefaultBase: found.Base == "", Branch: found.Branch,
		}
		if pr := found.Pull; pr != nil {
			place.PullRequest = &report.PullRequest{URL: pr.URL, Number: pr.Number}
		}
		l.entries = append(l.entries, &Entry{
			reportedResults: reportedResults{place, place, place}, repo: found.Repo, values: found.Values(found.FoundBase),
			recipe: recipe, isUnreported: true, err: found.Err,
		})
	}
	if l.without == 0 && !slices.ContainsFunc(l.entries, func(e *Entry) bool { return e.repo != nil }) {
		return nil, l.entries[0].err
	}
	return l, nil
}
