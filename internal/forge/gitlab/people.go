package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"wvbatch/internal/forge"
)

// AddReviewers names those who are there too, since an update replaces the list.
func (c *client) AddReviewers(ctx context.Context, pr *forge.PullRequest, users, _ []string) (askedAny bool, err error) {
	var present mergeRequest
	if err := c.api.Get(ctx, requestPath(pr.Ref), &present); err != nil {
		return false, err
	}
	ids, err := c.idsOf(ctx, present.Reviewers, users)
	if err != nil {
		return false, err
	}
	updated, err := c.update(ctx, pr, object{"reviewer_ids": ids})
	// GitLab drops a reviewer that it does not accept, and reports success.
	if dropped := forge.Missing(users, usernames(updated.Reviewers)); err == nil && len(dropped) > 0 {
		return false, forge.Refusal("GitLab did not accept %q; a reviewer needs access to the project, and some plans allow only one", dropped[0])
	}
	return true, err
}

// AddAssignees puts those who are there first, since a plan that allows only one keeps the first.
func (c *client) AddAssignees(ctx context.Context, pr *forge.PullRequest, users []string) ([]string, error) {
	var present mergeRequest
	if err := c.api.Get(ctx, requestPath(pr.Ref), &present); err != nil {
		return nil, err
	}
	ids, err := c.idsOf(ctx, present.Assignees, users)
	if err != nil {
		return nil, err
	}
	updated, err := c.update(ctx, pr, object{"assignee_ids": ids})
	return usernames(updated.Assignees), err
}

func (c *client) idsOf(ctx context.Context, present []user, added []string) (ids []int64, err error) {
	for _, u := range present {
		ids = append(ids, u.ID)
	}
	for _, name := range forge.Missing(added, usernames(present)) {
		id, err := c.userID(ctx, name)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func (c *client) userID(ctx context.Context, name string) (int64, error) {
	c.mu.Lock()
	id, isKnown := c.userIDs[name]
	c.mu.Unlock()
	if isKnown {
		return id, nil
	}
	var found []user
	if err := c.api.Get(ctx, "users?username="+url.QueryEscape(name), &found); err != nil {
		return 0, err
	}
	if len(found) == 0 {
		return 0, &forge.APIError{Status: http.StatusUnprocessableEntity, Message: fmt.Sprintf("there is no user %q", name)}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.userIDs[name] = found[0].ID
	return found[0].ID, nil
}
