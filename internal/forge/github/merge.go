package github

import (
	"cmp"
	"context"
	"errors"
	"net/http"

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
	return false, forge.EarlyIf(err, http.StatusMethodNotAllowed, "Base branch was modified")
}

const dequeueMutation = `mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }`

func (c client) Dequeue(ctx context.Context, pr *forge.PullRequest) error {
	return c.mutate(ctx, dequeueMutation, object{"id": pr.NodeID})
}

func (c client) WantsNewBase(ctx context.Context, pr *forge.PullRequest) (bool, error) {
	reading := c.Statuses(ctx, []forge.Ref{pr.Ref})[0]
	if reading.Err != nil {
		return false, reading.Err
	}
	return reading.Status.IsBehind || reading.Status.Conflicts == forge.Conflicting, nil
}
