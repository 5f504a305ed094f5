package forge

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Repo is a repository on a forge. It is for one goroutine at a time.
type Repo struct {
	client   Client
	server   *server
	config   *Config
	path     string
	overHTTP bool
	found    *Repository
}

// lookUp learns the repository's present name: a forge serves a renamed one at its
// old address, but lists its pull requests under the new.
func (r *Repo) lookUp(ctx context.Context) (err error) {
	if r.found == nil {
		if r.found, err = r.client.Repository(ctx, r.path); err != nil {
			return r.explain("find the repository", err)
		}
		r.path = r.found.Path
	}
	return nil
}

// CheckToken asks the forge, and returns what [Repo.Stopped] says afterwards.
func (r *Repo) CheckToken(ctx context.Context) error {
	_, _ = r.client.Repository(ctx, r.path) // any other failure is not the token's
	return r.Stopped()
}

// Stopped says why no request to the repository's forge can succeed any more, or returns nil.
func (r *Repo) Stopped() error { return r.server.stopped() }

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
	if err := r.lookUp(ctx); err != nil {
		return Found{}, err
	}
	head.Repo = cmp.Or(head.Repo, r.path)
	all, err := r.client.List(ctx, r.found, head, base)
	if err != nil {
		return Found{}, r.explain("list the pull requests", err)
	}
	slices.SortFunc(all, func(a, b *PullRequest) int { return a.Number - b.Number })
	var found Found
	for _, pr := range all {
		hasOpenOne := found.IntoBase != nil && found.IntoBase.State == Open
		switch {
		case pr.Base == base && !hasOpenOne:
			found.IntoBase = pr
		case pr.Base != base && pr.State == Open:
			found.Elsewhere = append(found.Elsewhere, pr)
			if r.mayHaveOpened(ctx, pr) {
				found.Moved = pr
			}
		}
	}
	return found, nil
}

// mayHaveOpened goes by the author where someone may have edited our mark away.
func (r *Repo) mayHaveOpened(ctx context.Context, pr *PullRequest) bool {
	if pr.IsMarked() {
		return true
	}
	user, err := r.client.User(ctx)
	return err != nil || strings.EqualFold(user, pr.Author)
}

// WantsNewBase reports whether an open pull request, whose base has moved, cannot be
// merged until its branch has followed.
func (r *Repo) WantsNewBase(ctx context.Context, pr *PullRequest) (bool, error) {
	if err := r.lookUp(ctx); err != nil {
		return false, err
	}
	if r.found.FastForwardOnly {
		return true, nil
	}
	wants, err := r.client.WantsNewBase(ctx, pr)
	return wants, r.explain("read the rules of "+pr.Base, err)
}

// Dequeue makes way for a push to a pull request that waits to be merged.
func (r *Repo) Dequeue(ctx context.Context, pr *PullRequest) error {
	if !pr.IsQueued {
		return nil
	}
	return r.explain("take "+pr.URL+" out of the merge queue", r.client.Dequeue(ctx, pr))
}

// Close closes a pull request as a person would, so that no run opens another.
// Like [Repo.Withdraw], it sets pr.State.
func (r *Repo) Close(ctx context.Context, pr *PullRequest) error {
	edit := Edit{Close: true}
	if m, _ := readMark(pr.Body); m.isWithdrawn { // and reopened since
		m.isWithdrawn = false
		edit.Body = new(m.putInto(pr.Body))
	}
	return r.explain("close", r.edit(ctx, pr, edit))
}

// Withdraw closes a pull request with a comment, and marks it as closed by us.
func (r *Repo) Withdraw(ctx context.Context, pr *PullRequest, comment string) error {
	if err := r.commentOnce(ctx, pr, comment); err != nil {
		return r.explain("comment on "+pr.URL, err)
	}
	return r.explain("close "+pr.URL, r.edit(ctx, pr, Edit{Body: new(markWithdrawn(pr.Body)), Close: true}))
}

func (r *Repo) commentOnce(ctx context.Context, pr *PullRequest, text string) error {
	text = r.server.defuse(tidy(text))
	return r.persist(ctx, func() error {
		comments, err := r.client.Comments(ctx, pr)
		if err != nil || slices.ContainsFunc(comments, func(comment string) bool { return tidy(comment) == text }) {
			return err
		}
		return r.client.Comment(ctx, pr, text)
	})
}

func (r *Repo) edit(ctx context.Context, pr *PullRequest, edit Edit) error {
	err := r.persist(ctx, func() error { return r.client.Edit(ctx, pr, edit) })
	if err == nil && edit.Close {
		pr.State = Closed
	}
	return err
}

// persist repeats a write that does no harm when it is done twice.
func (r *Repo) persist(ctx context.Context, write func() error) error {
	for failures := 1; ; failures++ {
		err := write()
		if !mayPass(err) || failures == attempts || ctx.Err() != nil {
			return err
		}
		if err := r.config.backOff(ctx, r.server, failures); err != nil {
			return err
		}
	}
}

// Missing returns the wanted names that are not present, each once. Forges
// ignore case in names.
func Missing(wanted, present []string) []string {
	var missing []string
	for _, name := range wanted {
		same := func(other string) bool { return strings.EqualFold(name, other) }
		if !slices.ContainsFunc(present, same) && !slices.ContainsFunc(missing, same) {
			missing = append(missing, name)
		}
	}
	return missing
}
