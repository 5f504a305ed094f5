package forge

import (
	"context"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"wvbatch/internal/git"
)

// RemoteOf returns the repository's address that a pull request's URL begins
// with, or "" if it is no such URL.
func RemoteOf(pullRequestURL string) string {
	rest, number := path.Split(pullRequestURL)
	if _, err := strconv.Atoi(number); err != nil {
		return ""
	}
	for _, section := range []string{"/-/merge_requests/", "/merge_requests/", "/pulls/", "/pull/"} {
		if remote, ok := strings.CutSuffix(rest, section); ok {
			return remote
		}
	}
	return ""
}

// Status returns a pull request as it is now.
//
// A forge looks for conflicts when it is asked, and answers before it knows.
// Gitea answers as for a conflict meanwhile. So Status asks again in both cases.
func (r *Repo) Status(ctx context.Context, number int) (*Status, error) {
	for wait := time.Second; ; wait *= 2 {
		status, err := r.client.Status(ctx, r.path, number)
		if err != nil {
			return nil, r.explain("read the pull request", err)
		}
		unsure := status.Conflicts == ConflictsUnknown || status.Conflicts == Conflicting && r.server.kind == Gitea
		if !unsure || status.Draft || wait > 2*time.Second {
			return status, nil
		}
		if err := r.config.sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// Obstacle says why an open pull request must not be merged, or returns "".
func (s *Status) Obstacle(ourCommit string) string {
	switch {
	case s.Commit != ourCommit:
		return "the branch is not at the published commit"
	case s.Draft:
		return "it is a draft"
	case s.Conflicts == Conflicting:
		return "it conflicts with its base"
	case s.Conflicts != NoConflicts:
		return "the forge is still looking for conflicts"
	case s.Checks == ChecksFailed:
		return "a check failed"
	case s.Checks == ChecksPending:
		return "a check is pending"
	}
	return ""
}

// Merge merges a pull request if it is still at pr.Commit. It believes only what
// the forge shows afterwards: a reply can be lost, or mean "queued".
func (r *Repo) Merge(ctx context.Context, pr *PullRequest, method MergeMethod) error {
	if err := r.lookUp(ctx); err != nil {
		return err
	}
	return r.explain("merge", r.persist(ctx, func() error {
		mergeErr := r.client.Merge(ctx, r.path, pr, method)
		after, err := r.client.Status(ctx, r.path, pr.Number)
		switch {
		case err == nil && after.State == Merged:
			return nil
		case mergeErr != nil:
			return mergeErr
		case err != nil:
			return Refusal("the forge accepted the merge, but then did not show the pull request: %v", err)
		}
		return Refusal("the forge accepted the merge but has not made it yet; look again later")
	}))
}

// Close closes a pull request.
func (r *Repo) Close(ctx context.Context, pr *PullRequest) error {
	if err := r.lookUp(ctx); err != nil {
		return err
	}
	return r.explain("close", r.persist(ctx, func() error { return r.client.Close(ctx, r.path, pr) }))
}

// DeleteBranch deletes a pull request's branch, if there still is one. If it is
// not at ourCommit, then it holds other work and is kept.
func (r *Repo) DeleteBranch(ctx context.Context, pr *PullRequest, ourCommit string) (kept bool, err error) {
	if pr.Head.Repo == "" { // a fork that has been deleted
		return false, nil
	}
	isOurs := func() (bool, error) {
		tip, err := r.client.Tip(ctx, pr.Head)
		if HasStatus(err, http.StatusNotFound) {
			return false, nil
		}
		kept = err == nil && tip != ourCommit
		return err == nil && !kept, err
	}
	err = r.persist(ctx, func() error {
		if ours, err := isOurs(); !ours {
			return err
		}
		// An API deletes whatever the branch holds by then, while git compares in the same step.
		if r.config.DeleteWithGit != nil {
			err := r.config.DeleteWithGit(ctx, r.server.cloneURL(pr.Head.Repo), pr.Head.Branch, ourCommit, r.server.credential())
			if err == nil {
				return nil
			}
			if ours, err := isOurs(); !ours {
				return err
			}
			// After any other failure the API has to do, since the forge may serve no git over HTTP.
			if kept = git.LostRace(err); kept {
				return nil
			}
		}
		return r.client.DeleteBranch(ctx, pr.Head)
	})
	return kept, r.explain("delete the branch", err)
}

func (s *server) cloneURL(repo string) string {
	return s.web.origin() + path.Join("/", s.web.path, repo) + ".git"
}

// And sums up two checks.
func (c Checks) And(other Checks) Checks {
	for _, worst := range []Checks{ChecksFailed, ChecksPending, ChecksPassed} {
		if c == worst || other == worst {
			return worst
		}
	}
	return NoChecks
}

// SumReviews sums up the latest verdict of each reviewer.
func SumReviews(verdicts map[string]Reviews) Reviews {
	sum := NoReviews
	for _, verdict := range verdicts {
		if verdict == ChangesRequested || verdict == Approved && sum == NoReviews {
			sum = verdict
		}
	}
	return sum
}
