package forge

import (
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
func (r *Repo) lookUp(ctx context.Context) error {
	if r.found != nil {
		return nil
	}
	found, err := r.client.Repository(ctx, r.path)
	if err != nil {
		return r.explain("find the repository", err)
	}
	r.found, r.path = found, found.Path
	return nil
}

// lookUpOrListed is lookUp for those who need only the ID, the path or the default branch,
// which a listing may have told.
func (r *Repo) lookUpOrListed(ctx context.Context) (*Repository, error) {
	listed := r.server.findListed(r.path)
	if r.found != nil || listed == nil {
		err := r.lookUp(ctx)
		return r.found, err
	}
	r.path = listed.Path
	return listed, nil
}

// DefaultBranch may return "" for an empty repository.
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	repo, err := r.lookUpOrListed(ctx)
	if err != nil {
		return "", err
	}
	return repo.DefaultBranch, nil
}

// PresentURL returns the address of a repository that may have been renamed.
func (r *Repo) PresentURL(ctx context.Context) (string, error) {
	repo, err := r.lookUpOrListed(ctx)
	if err != nil {
		return "", err
	}
	return r.server.cloneURL(repo.Path), nil
}

// CheckToken asks the forge, and returns what [Repo.Stopped] says afterwards.
func (r *Repo) CheckToken(ctx context.Context) error {
	_, _ = r.client.Repository(ctx, r.path) // any other failure is not the token's
	return r.Stopped()
}

// Stopped says why no request to the repository's forge can succeed any more, or returns nil.
func (r *Repo) Stopped() error { return r.server.stopped() }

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

// Close closes a pull request as a person would, so that no run opens another.
// Like [Repo.Withdraw], it sets pr.State.
func (r *Repo) Close(ctx context.Context, pr *PullRequest) error {
	// It may have been withdrawn, and reopened since.
	return r.explain("close", r.edit(ctx, pr, Edit{Body: unmarkWithdrawn(pr.Body), Close: true}))
}

// Withdraw closes a pull request with a comment, and marks it as closed by us.
// lastRun is as for [Repo.SetLastRun].
func (r *Repo) Withdraw(ctx context.Context, pr *PullRequest, comment, lastRun string) error {
	if err := checkLastRun(lastRun); err != nil {
		return err
	}
	if _, err := r.Comment(ctx, pr, comment); err != nil {
		return err
	}
	return r.explain("close "+pr.URL, r.edit(ctx, pr, Edit{Body: new(markWithdrawn(pr.Body, lastRun)), Close: true}))
}

// Comment adds a comment, unless it is there.
func (r *Repo) Comment(ctx context.Context, pr *PullRequest, text string) (isNew bool, err error) {
	text = r.server.escapeCommands(normalizeText(text))
	err = r.retryWrite(ctx, func() error {
		comments, err := r.client.Comments(ctx, pr)
		if err != nil || slices.ContainsFunc(comments, func(comment string) bool { return normalizeText(comment) == text }) {
			return err
		}
		isNew = true // also if the reply is lost, and the next try finds the comment
		return r.client.Comment(ctx, pr, text)
	})
	return isNew && err == nil, r.explain("comment on "+pr.URL, err)
}

// MarkReady turns a draft into a pull request that is ready for review, and clears pr.Draft.
func (r *Repo) MarkReady(ctx context.Context, pr *PullRequest) error {
	if !pr.Draft {
		return nil
	}
	err := r.retryWrite(ctx, func() error { return r.client.MarkReady(ctx, pr) })
	pr.Draft = err != nil
	return r.explain("mark "+pr.URL+" as ready", err)
}

// SetLastRun changes only what [PullRequest.LastRun] returns.
func (r *Repo) SetLastRun(ctx context.Context, pr *PullRequest, word string) error {
	if err := checkLastRun(word); err != nil {
		return err
	}
	// Where the mark is gone, the new one has no digests, so all of the text stays a person's.
	m, _ := readMark(pr.Body)
	if m.lastRun == word {
		return nil
	}
	m.lastRun = word
	return r.explain("update "+pr.URL, r.edit(ctx, pr, Edit{Body: new(m.putInto(pr.Body))}))
}

// edit changes pr too, so that a later edit does not undo this one.
func (r *Repo) edit(ctx context.Context, pr *PullRequest, edit Edit) error {
	if err := r.retryWrite(ctx, func() error { return r.client.Edit(ctx, pr, edit) }); err != nil {
		return err
	}
	if edit.Title != nil {
		pr.Title = *edit.Title
	}
	if edit.Body != nil {
		pr.Body = *edit.Body
	}
	switch {
	case edit.Close:
		pr.State = Closed
	case edit.Reopen:
		pr.State = Open
	}
	return nil
}

// retryWrite repeats a write that does no harm when it is done twice.
func (r *Repo) retryWrite(ctx context.Context, write func() error) error {
	for failures := 1; ; failures++ {
		err := write()
		if !isTransient(err) || failures == attempts || ctx.Err() != nil {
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
