package github

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"wvbatch/internal/forge"
)

const enqueueMutation = `mutation($id: ID!, $commit: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $commit}) { mergeQueueEntry { id } }
}`

func (c client) enqueue(ctx context.Context, pr *forge.Status) error {
	err := c.mutate(ctx, enqueueMutation, object{"id": pr.NodeID, "commit": pr.Commit})
	if refusal, ok := errors.AsType[*forge.APIError](err); ok && refusal.Status == http.StatusUnprocessableEntity {
		return forge.UnmetRule(refusal.Message)
	}
	return err
}

func (c client) Merge(ctx context.Context, pr *forge.Status, method forge.MergeMethod) (isQueued bool, err error) {
	if pr.UsesQueue {
		return true, c.enqueue(ctx, pr)
	}
	var reply struct {
		Merged  bool
		Message string
	}
	request := object{"sha": pr.Commit, "merge_method": cmp.Or(method, pr.Method)}
	err = c.api.Send(ctx, http.MethodPut, pullPath(&pr.PullRequest)+"/merge", request, &reply)
	if err == nil && !reply.Merged {
		return false, forge.Refusal("%s", cmp.Or(reply.Message, "it was not merged"))
	}
	return false, forge.MarkTooEarlyIf(err, http.StatusMethodNotAllowed, "Base branch was modified")
}

const autoMergeMutation = `mutation($id: ID!, $commit: GitObjectID!, $method: PullRequestMergeMethod!) {
  enablePullRequestAutoMerge(input: {pullRequestId: $id, expectedHeadOid: $commit, mergeMethod: $method}) { clientMutationId }
}`

// AutoMerge names a method also where there is a queue, which ignores it.
func (c client) AutoMerge(ctx context.Context, pr *forge.Status, method forge.MergeMethod) error {
	name := strings.ToUpper(string(cmp.Or(method, pr.Method)))
	return c.mutate(ctx, autoMergeMutation, object{"id": pr.NodeID, "commit": pr.Commit, "method": name})
}

const (
	stopAutoMergeMutation = `mutation($id: ID!) { disablePullRequestAutoMerge(input: {pullRequestId: $id}) { clientMutationId } }`
	dequeueMutation       = `mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }`
)

func (c client) StopMerging(ctx context.Context, pr *forge.PullRequest) error {
	if !pr.MergesByItself && !pr.IsQueued {
		return nil
	}
	if c.stopMerging(ctx, pr) == nil {
		return nil
	}
	// It may have gone on into the queue, or been stopped already.
	now := c.Statuses(ctx, []forge.Ref{pr.Ref})[0]
	switch {
	case now.Err != nil:
		return now.Err
	case now.Status.State == forge.Merged:
		return forge.Refusal("it has been merged meanwhile")
	}
	return c.stopMerging(ctx, &now.Status.PullRequest)
}

func (c client) stopMerging(ctx context.Context, pr *forge.PullRequest) error {
	var autoMergeErr, queueErr error
	if pr.MergesByItself { // first, or it could join the queue again
		autoMergeErr = c.mutate(ctx, stopAutoMergeMutation, object{"id": pr.NodeID})
	}
	if pr.IsQueued {
		queueErr = c.mutate(ctx, dequeueMutation, object{"id": pr.NodeID})
	}
	return cmp.Or(autoMergeErr, queueErr)
}

func (c client) WantsNewBase(ctx context.Context, pr *forge.PullRequest) (bool, error) {
	reading := c.Statuses(ctx, []forge.Ref{pr.Ref})[0]
	if reading.Err != nil {
		return false, reading.Err
	}
	return reading.Status.IsBehind || reading.Status.Conflicts == forge.Conflicting, nil
}
