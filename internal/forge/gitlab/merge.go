package gitlab

import (
	"context"
	"fmt"
	"net/http"

	"wvbatch/internal/forge"
)

func trainPath(ref forge.Ref) string {
	return fmt.Sprintf("%s/merge_trains/merge_requests/%d", projectPath(ref.Repo), ref.Number)
}

func (c *client) isOnTrain(ctx context.Context, ref forge.Ref) (bool, error) {
	err := c.api.Get(ctx, trainPath(ref), nil)
	if forge.IsHidden(err) {
		return false, nil
	}
	return err == nil, err
}

// prepareMerge returns what a request to merge must say, and whether it goes to a train.
func (c *client) prepareMerge(ctx context.Context, pr *forge.Status, method forge.MergeMethod) (request object, usesTrains bool, err error) {
	request = object{"sha": pr.Commit}
	switch method {
	case forge.Rebase:
		return nil, false, forge.Refusal("on GitLab the project's settings decide on rebasing; leave out --merge-method")
	case forge.Squash:
		request["squash"] = true
	case forge.MergeCommit: // with the merge itself, false leaves the merge request's own choice
		if _, err := c.update(ctx, &pr.PullRequest, object{"squash": false}); err != nil {
			return nil, false, err
		}
	}
	settings, err := c.project(ctx, projectPath(pr.Repo))
	return request, settings.usesTrains(), err
}

func (c *client) Merge(ctx context.Context, pr *forge.Status, method forge.MergeMethod) (isQueued bool, err error) {
	request, usesTrains, err := c.prepareMerge(ctx, pr, method)
	if err != nil {
		return false, err
	}
	if usesTrains {
		return true, c.api.Send(ctx, http.MethodPost, trainPath(pr.Ref), request, nil)
	}
	var after mergeRequest
	err = c.api.Send(ctx, http.MethodPut, requestPath(pr.Ref)+"/merge", request, &after)
	return after.State != "merged", err
}

// AutoMerge gives the flag both its names. Before 17.11 GitLab ignores the new one, and would merge at once.
func (c *client) AutoMerge(ctx context.Context, pr *forge.Status, method forge.MergeMethod) error {
	// GitLab refuses one who may not merge with 401, which would pass for an expired token.
	var present mergeRequest
	if err := c.api.Get(ctx, requestPath(pr.Ref), &present); err != nil {
		return err
	}
	if present.User != nil && !present.User.CanMerge {
		return forge.Refusal("the token may not merge into %s", pr.Base)
	}
	request, usesTrains, err := c.prepareMerge(ctx, pr, method)
	if err != nil {
		return err
	}
	request["auto_merge"] = true
	if usesTrains {
		request["when_pipeline_succeeds"] = true
		return c.api.Send(ctx, http.MethodPost, trainPath(pr.Ref), request, nil)
	}
	request["merge_when_pipeline_succeeds"] = true
	err = c.api.Send(ctx, http.MethodPut, requestPath(pr.Ref)+"/merge", request, nil)
	if forge.HasStatus(err, http.StatusMethodNotAllowed) {
		return forge.Refusal("GitLab does not offer it here; older versions wait only for a running pipeline, and not for approvals")
	}
	return err
}

// StopMerging also takes it off a train, which to GitLab is a kind of auto-merge.
func (c *client) StopMerging(ctx context.Context, pr *forge.PullRequest) error {
	if !pr.MergesByItself && !pr.IsQueued {
		return nil
	}
	if err := c.requireRightToCancel(ctx, pr); err != nil {
		return err
	}
	err := c.api.Send(ctx, http.MethodPost, requestPath(pr.Ref)+"/cancel_merge_when_pipeline_succeeds", nil, nil)
	if err != nil && !forge.HasStatus(err, http.StatusNotAcceptable) {
		return err
	}
	// A refusal may come as a success, and may only mean that it was off already.
	var after mergeRequest
	switch err := c.api.Get(ctx, requestPath(pr.Ref), &after); {
	case err != nil:
		return err
	case after.State == "merged":
		return forge.Refusal("it has been merged meanwhile")
	case after.MergesByItself:
		return forge.Refusal("GitLab has left auto-merge on")
	}
	return nil
}

// requireRightToCancel asks first, since GitLab's refusal would look like that of an expired token.
func (c *client) requireRightToCancel(ctx context.Context, pr *forge.PullRequest) error {
	var request mergeRequest
	if err := c.api.Get(ctx, requestPath(pr.Ref), &request); err != nil || request.User == nil || request.User.CanMerge {
		return err
	}
	if me, err := c.User(ctx); err != nil || me == pr.Author {
		return err
	}
	return forge.Refusal("only its author, or someone who may merge it, can turn auto-merge off")
}

// WantsNewBase has only conflicts to look for: the project tells of the rule.
func (c *client) WantsNewBase(ctx context.Context, pr *forge.PullRequest) (bool, error) {
	var request mergeRequest
	err := c.api.Get(ctx, requestPath(pr.Ref), &request)
	return request.MergeStatus == "conflict" || request.MergeStatus == "need_rebase", err
}
