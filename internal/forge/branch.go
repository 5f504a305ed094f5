package forge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path"

	"wvbatch/internal/git"
)

// BranchUser returns the URL of an open pull request that the forge would close along
// with a branch, or "".
func (r *Repo) BranchUser(ctx context.Context, head Head) (string, error) {
	head.Repo = cmp.Or(head.Repo, r.path)
	return r.branchUser(ctx, r.path, head)
}

func (r *Repo) branchUser(ctx context.Context, repo string, head Head) (string, error) {
	urls, err := r.client.OpenOn(ctx, repo, head)
	return cmp.Or(urls...), r.explain("list the pull requests", err)
}

// DeleteBranch deletes the branch of a pull request that is no longer open, if it is
// still at that one's commit. It says why it has kept the branch.
func (r *Repo) DeleteBranch(ctx context.Context, pr *PullRequest) (whyKept string, err error) {
	user, err := r.branchUser(ctx, pr.Repo, pr.Head)
	if err != nil {
		return "", err
	}
	if user != "" {
		return user + " needs it", nil
	}
	// An API deletes whatever the branch holds by then, while git compares in the same step.
	gitErr := r.InClone(ctx, pr.Head.Repo, pr.Commit, func(clone *git.Repo) error {
		return clone.DeleteBranch(ctx, clone.Origin, pr.Head.Branch, pr.Commit)
	})
	if gitErr == nil {
		return "", nil
	}
	err = r.retryWrite(ctx, func() error {
		switch tip, err := r.client.Tip(ctx, pr.Head); {
		case IsHidden(err) && pr.Head.Repo != pr.Repo && !git.LostRace(gitErr):
			whyKept = "the token cannot reach its fork"
			return nil
		case HasStatus(err, http.StatusNotFound):
			return nil
		case err != nil:
			return err
		case tip != pr.Commit, git.LostRace(gitErr):
			whyKept = "it has other work"
			return nil
		}
		// The API has to do, since the forge may serve no git over HTTP.
		return r.client.DeleteBranch(ctx, pr.Head)
	})
	// An archived repository or a rule may forbid it for good, and a merged branch does no harm.
	if refusal, ok := errors.AsType[*APIError](err); ok && !isTransient(err) && pr.State == Merged {
		return "the forge refuses to delete it: " + refusal.Error(), nil
	}
	return whyKept, r.explain("delete the branch", err)
}

// InClone is [git.InScratchClone] for a repository on the same forge, over HTTP with the token.
func (r *Repo) InClone(ctx context.Context, repo, commit string, use func(*git.Repo) error) error {
	return git.InScratchClone(ctx, r.server.cloneURL(repo), commit, r.server.credential(), use)
}

func (s *server) cloneURL(repo string) string {
	return s.web.origin() + path.Join("/", s.web.path, repo) + ".git"
}
