package forge

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
)

// Found is the pull requests of a branch.
type Found struct {
	// IntoBase is the open one into the base, or else the latest. It may be nil.
	IntoBase *PullRequest
	// Elsewhere are the open ones into other branches.
	Elsewhere []*PullRequest
	// Moved is one of those that wvbatch may have opened, or nil.
	Moved *PullRequest
}

// Find returns the pull requests that come from head.
func (r *Repo) Find(ctx context.Context, head Head, base string) (Found, error) {
	repo, err := r.lookUpOrListed(ctx)
	if err != nil {
		return Found{}, err
	}
	head.Repo = cmp.Or(head.Repo, r.path)
	all, err := r.client.List(ctx, repo, head, base)
	return r.classifyPulls(ctx, Pulls{all, err}, base)
}

func (r *Repo) classifyPulls(ctx context.Context, pulls Pulls, base string) (Found, error) {
	if pulls.Err != nil {
		return Found{}, r.explain("list the pull requests", pulls.Err)
	}
	slices.SortFunc(pulls.All, func(a, b *PullRequest) int { return a.Number - b.Number })
	var found Found
	for _, pr := range pulls.All {
		hasOpenOne := found.IntoBase != nil && found.IntoBase.State == Open
		switch {
		case pr.Base == base && !hasOpenOne:
			found.IntoBase = pr
		case pr.Base != base && pr.State == Open:
			found.Elsewhere = append(found.Elsewhere, pr)
			if r.MayHaveOpened(ctx, pr) {
				found.Moved = pr
			}
		}
	}
	return found, nil
}

// MayHaveOpened reports whether wvbatch may have opened a pull request. It goes by the
// author where someone may have edited our mark away.
func (r *Repo) MayHaveOpened(ctx context.Context, pr *PullRequest) bool {
	if pr.IsMarked() {
		return true
	}
	user, err := r.client.User(ctx)
	return err != nil || strings.EqualFold(user, pr.Author)
}

// History returns the pull requests from any branch of that name, newest
// first. The branch may be in a fork, and either may have been deleted.
func (r *Repo) History(ctx context.Context, branch string) ([]*PullRequest, error) {
	repo, err := r.lookUpOrListed(ctx)
	if err != nil {
		return nil, err
	}
	all, err := r.client.History(ctx, repo, branch)
	if err != nil {
		return nil, r.explain("list the pull requests", err)
	}
	slices.SortFunc(all, func(a, b *PullRequest) int { return b.Number - a.Number })
	return slices.CompactFunc(all, func(a, b *PullRequest) bool { return a.Number == b.Number }), nil
}

// Search is what [Repo.Find] is asked.
type Search struct {
	Repo *Repo
	Head Head
	Base string
}

// BatchLister is a [Client] that lists the pull requests of many repositories in one request.
type BatchLister interface {
	// ListEach answers up to [BatchSize] queries. It may leave out labels and people.
	ListEach(ctx context.Context, queries []Query) []Pulls
}

// Query asks a repository for the pull requests from a branch.
type Query struct {
	// Repo may be the path that it had before a rename.
	Repo string
	// Head.Repo is empty for a branch of the repository itself.
	Head Head
}

// Pulls is the answer to a [Query], or why there is none.
type Pulls struct {
	All []*PullRequest
	Err error
}

// FindAll is [Repo.Find] for many, though the results may lack labels, reviewers and
// assignees. It calls done once for each search, and never for two at once.
func FindAll(ctx context.Context, searches []Search, done func(index int, found Found, err error)) {
	batched := map[*server][]int{}
	single := map[*Repo][]int{}
	var repos []*Repo // the keys of single, in order
	for i, search := range searches {
		repo := search.Repo
		if _, canBatch := repo.client.(BatchLister); canBatch {
			batched[repo.server] = append(batched[repo.server], i)
			continue
		}
		if single[repo] == nil {
			repos = append(repos, repo)
		}
		single[repo] = append(single[repo], i)
	}
	for srv, indexes := range batched {
		for batch := range slices.Chunk(indexes, BatchSize) {
			findBatch(ctx, srv.client.(BatchLister), searches, batch, done)
		}
	}
	var reporting sync.Mutex
	InParallel(len(repos), func(at int) { // each is for one goroutine at a time
		repo := repos[at]
		for _, i := range single[repo] {
			found, err := repo.Find(ctx, searches[i].Head, searches[i].Base)
			reporting.Lock()
			done(i, found, err)
			reporting.Unlock()
		}
	})
}

func findBatch(ctx context.Context, lister BatchLister, searches []Search, batch []int, done func(int, Found, error)) {
	queries := make([]Query, len(batch))
	for i, index := range batch {
		queries[i] = Query{searches[index].Repo.path, searches[index].Head}
	}
	for i, pulls := range lister.ListEach(ctx, queries) {
		search := searches[batch[i]]
		found, err := search.Repo.classifyPulls(ctx, pulls, search.Base)
		done(batch[i], found, err)
	}
}
