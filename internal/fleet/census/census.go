// Package census asks the forge for a migration's pull requests, by repository and
// branch. So it needs no report and no workspace.
package census

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"wvbatch/internal/fleet/roster"
	"wvbatch/internal/forge"
)

// Query says where a migration's pull requests come from.
type Query struct {
	Forges *forge.Set
	// Branch may name variables.
	Branch string
	// Fork looks in the token's forks too.
	Fork bool
}

// RequireTokens fails if a remote's forge has no token. What else keeps a remote from
// having a pull request costs that repository alone.
func RequireTokens(forges *forge.Set, remotes []string) error {
	for _, url := range remotes {
		if _, err := forges.Repo(url); errors.Is(err, forge.ErrNoToken) {
			return err
		}
	}
	return nil
}

// Entry is what the forge has for one repository.
type Entry struct {
	roster.Repository
	// Repo is nil for a remote that can have no pull request.
	Repo *forge.Repo
	// FoundBase is the listed base, or else the default branch.
	FoundBase, Branch string
	// Pull is the open one from the branch, or else the latest. It may be nil, or someone else's.
	Pull *forge.PullRequest
	// IsOpen says that Pull is open, and that wvbatch may have opened it.
	IsOpen bool
	Err    error
}

// FindPullRequests returns an entry for each repository, in their order.
func (q Query) FindPullRequests(ctx context.Context, repositories []roster.Repository) []Entry {
	entries := make([]Entry, len(repositories))
	heads := make([][]forge.Head, len(repositories))
	forge.InParallel(len(entries), func(i int) {
		entries[i].Repository = repositories[i]
		heads[i], entries[i].Err = q.headsOf(ctx, &entries[i])
	})
	var searches []forge.Search
	var askers []*Entry
	for i := range entries {
		for _, head := range heads[i] {
			searches = append(searches, forge.Search{Repo: entries[i].Repo, Head: head, Base: entries[i].FoundBase})
			askers = append(askers, &entries[i])
		}
	}
	forge.FindAll(ctx, searches, func(i int, found forge.Found, err error) {
		e := askers[i]
		e.Pull = openOrLatest(e.Pull, found.IntoBase, found.Moved)
		e.Err = cmp.Or(e.Err, err)
	})
	forge.InParallel(len(entries), func(i int) {
		e := &entries[i]
		e.IsOpen = e.Pull != nil && e.Pull.State == forge.Open && e.Repo.MayHaveOpened(ctx, e.Pull)
	})
	return entries
}

// headsOf completes an entry as far as a search needs.
func (q Query) headsOf(ctx context.Context, e *Entry) (heads []forge.Head, err error) {
	e.Repo, err = q.Forges.Repo(e.URL)
	if err != nil {
		return nil, err
	}
	e.FoundBase = e.Base
	if e.Base == "" {
		e.FoundBase, err = e.Repo.DefaultBranch(ctx)
		if err != nil {
			return nil, err
		}
	}
	e.Branch, err = e.Values(e.FoundBase).Expand(q.Branch)
	if err != nil {
		return nil, nil //nolint:nilerr // Nothing can have been pushed to a branch without a name.
	}
	heads = []forge.Head{{Branch: e.Branch}}
	if !q.Fork {
		return heads, nil
	}
	fork, err := e.Repo.FindFork(ctx)
	if fork != nil {
		heads = append(heads, forge.Head{Repo: fork.Path, Branch: e.Branch})
	}
	return heads, err
}

// openOrLatest returns the first open one, or else the latest.
func openOrLatest(pulls ...*forge.PullRequest) (best *forge.PullRequest) {
	for _, pr := range pulls {
		switch {
		case pr == nil:
		case pr.State == forge.Open:
			return pr
		case best == nil || pr.Number > best.Number:
			best = pr
		}
	}
	return best
}

// LeftBehindWarnings returns a sentence for each repository that has left a roster, and has an open pull request.
func (q Query) LeftBehindWarnings(ctx context.Context, r *roster.Roster) (sentences []string) {
	members := roster.IndexOf(slices.Concat(r.Chosen, r.PassedOver))
	for _, e := range q.FindPullRequests(ctx, r.Left) {
		if !e.IsOpen {
			continue
		}
		e.URL = forge.RemoteOf(e.Pull.URL)
		if _, wasOnlyRenamed := members.Find(e.Repository); !wasOnlyRenamed {
			sentences = append(sentences, fmt.Sprintf("the migration does not have the base %s of %s, and leaves its open pull request as it is: %s", e.FoundBase, e.Path, e.Pull.URL))
		}
	}
	return sentences
}
