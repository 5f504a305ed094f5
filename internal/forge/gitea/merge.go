package gitea

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"wvbatch/internal/forge"
)

func (c client) Merge(ctx context.Context, pr *forge.Status, method forge.MergeMethod) (isQueued bool, err error) {
	request := object{"Do": cmp.Or(method, pr.Method), "head_commit_id": pr.Commit}
	err = c.api.Send(ctx, http.MethodPost, pullPath(pr.Ref)+"/merge", request, nil)
	if !forge.HasStatus(err, http.StatusMethodNotAllowed) {
		return false, err
	}
	for _, rule := range []string{"head branch is behind the base", "official review requests", "enough approvals", "Changed protected files", "wont sign"} {
		if refusal, _ := errors.AsType[*forge.APIError](err); strings.Contains(refusal.Message, rule) {
			return false, forge.UnmetRule(refusal.Message)
		}
	}
	return false, forge.MarkTooEarlyIf(err, http.StatusMethodNotAllowed, "Please try again later") // it is looking for conflicts
}

func (c client) AutoMerge(ctx context.Context, pr *forge.Status, method forge.MergeMethod) error {
	if method != "" && method != pr.Method {
		// Gitea would accept a forbidden one, and then never merge.
		var repo repository
		if err := c.api.Get(ctx, repoPath(pr.Repo), &repo); err != nil {
			return err
		}
		if !repo.allows(method) {
			return forge.Refusal("the repository does not allow the method %s", method)
		}
	}
	request := object{"Do": cmp.Or(method, pr.Method), "head_commit_id": pr.Commit, "merge_when_checks_succeed": true}
	err := c.api.Send(ctx, http.MethodPost, pullPath(pr.Ref)+"/merge", request, nil)
	if forge.HasStatus(err, http.StatusConflict) && strings.Contains(err.Error(), "already scheduled") {
		return nil
	}
	return forge.MarkTooEarlyIf(err, http.StatusMethodNotAllowed, "Please try again later")
}

// StopMerging always asks, since Gitea does not tell whether auto-merge is on. It has no queue.
func (c client) StopMerging(ctx context.Context, pr *forge.PullRequest) error {
	err := c.api.Send(ctx, http.MethodDelete, pullPath(pr.Ref)+"/merge", nil, nil)
	isArchived := forge.HasStatus(err, http.StatusLocked) // and so merges nothing
	if isArchived || forge.HasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

// WantsNewBase does not go by conflicts, which Gitea cannot tell from a search for them.
func (c client) WantsNewBase(ctx context.Context, pr *forge.PullRequest) (bool, error) {
	rules, err := c.rules(ctx, pr.Repo, pr.Base)
	return rules.BlockOnOutdated, err
}
