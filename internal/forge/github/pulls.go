package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"wvbatch/internal/forge"
)

const pullFragment = `
fragment pull on PullRequest {
  id number url state title body author { login } repository { nameWithOwner }
  isDraft isInMergeQueue autoMergeRequest { enabledAt }
  baseRefName headRefName headRefOid headRepository { nameWithOwner } mergeCommit { oid }
}`

type pull struct {
	ID, URL, State, Title, Body          string
	Number                               int
	IsDraft, IsInMergeQueue              bool
	AutoMergeRequest                     *struct{}
	Author                               actor
	Repository, HeadRepository           struct{ NameWithOwner string }
	BaseRefName, HeadRefName, HeadRefOID string
	MergeCommit                          oid
}

func (p *pull) convert() *forge.PullRequest {
	return &forge.PullRequest{
		Ref:    forge.Ref{Repo: p.Repository.NameWithOwner, Number: p.Number},
		NodeID: p.ID, URL: p.URL, Author: p.Author.Login,
		State: forge.State(strings.ToLower(p.State)), Draft: p.IsDraft, IsQueued: p.IsInMergeQueue,
		Title: p.Title, Body: p.Body, MergesByItself: p.AutoMergeRequest != nil,
		Head:   forge.Head{Repo: p.HeadRepository.NameWithOwner, Branch: p.HeadRefName},
		Commit: p.HeadRefOID, Base: p.BaseRefName, MergeCommit: p.MergeCommit.OID,
	}
}

type label struct{ Name string }

func labelNames(labels []label) []string {
	return forge.Names(labels, func(l label) string { return l.Name })
}

const openOnQuery = `query($owner: String!, $name: String!, $branch: String!) {
  repository(owner: $owner, name: $name) {
    from: pullRequests(headRefName: $branch, states: [OPEN], first: 100) { nodes { ...pull } }
    into: pullRequests(baseRefName: $branch, states: [OPEN], first: 1) { nodes { ...pull } }
  }
}` + pullFragment

func (c client) OpenOn(ctx context.Context, repo string, head forge.Head) (urls []string, err error) {
	var data struct {
		Repository struct{ From, Into connection[pull] }
	}
	err = c.query(ctx, openOnQuery, branchVariables(repo, head.Branch), &data)
	for _, p := range slices.Concat(data.Repository.From.Nodes, data.Repository.Into.Nodes) {
		if p.convert().Needs(head) {
			urls = append(urls, p.URL)
		}
	}
	return urls, err
}

func (c client) Create(ctx context.Context, repo *forge.Repository, p *forge.Proposal) (*forge.PullRequest, error) {
	headOwner, _, _ := strings.Cut(p.Head.Repo, "/")
	request := object{"title": p.Title, "body": p.Body, "head": headOwner + ":" + p.Head.Branch, "base": p.Base, "draft": p.Draft}
	var made struct {
		Number int
		NodeID string `json:"node_id"`
		URL    string `json:"html_url"`
		User   actor
	}
	if err := c.api.Send(ctx, http.MethodPost, repoPath(repo.Path)+"/pulls", request, &made); err != nil {
		return nil, err
	}
	return &forge.PullRequest{
		Ref:    forge.Ref{Repo: repo.Path, Number: made.Number},
		NodeID: made.NodeID, URL: made.URL, Author: made.User.Login, State: forge.Open, Draft: p.Draft,
		Title: p.Title, Body: p.Body, Head: p.Head, Commit: p.Commit, Base: p.Base,
	}, nil
}

func pullPath(pr *forge.PullRequest) string {
	return fmt.Sprintf("%s/pulls/%d", repoPath(pr.Repo), pr.Number)
}

func issuePath(pr *forge.PullRequest) string {
	return fmt.Sprintf("%s/issues/%d", repoPath(pr.Repo), pr.Number)
}

func (c client) Edit(ctx context.Context, pr *forge.PullRequest, edit forge.Edit) error {
	change := struct {
		Title *string `json:"title,omitempty"`
		Body  *string `json:"body,omitempty"`
		State string  `json:"state,omitempty"`
	}{Title: edit.Title, Body: edit.Body}
	switch {
	case edit.Close:
		change.State = "closed"
	case edit.Reopen:
		change.State = "open"
	}
	return c.api.Send(ctx, http.MethodPatch, pullPath(pr), change, nil)
}

const readyMutation = `mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }`

func (c client) MarkReady(ctx context.Context, pr *forge.PullRequest) error {
	return c.mutate(ctx, readyMutation, object{"id": pr.NodeID})
}

func (c client) AddAssignees(ctx context.Context, pr *forge.PullRequest, users []string) ([]string, error) {
	var issue struct{ Assignees []actor }
	err := c.api.Send(ctx, http.MethodPost, issuePath(pr)+"/assignees", object{"assignees": users}, &issue)
	return logins(issue.Assignees), err
}

func (c client) AddLabels(ctx context.Context, pr *forge.PullRequest, labels []string) ([]string, error) {
	var present []label
	err := c.api.Send(ctx, http.MethodPost, issuePath(pr)+"/labels", object{"labels": labels}, &present)
	return labelNames(present), err
}

// AddReviewers reads the requests with REST, since GraphQL names a team only for the scope read:org.
func (c client) AddReviewers(ctx context.Context, pr *forge.PullRequest, users, teams []string) (askedAny bool, err error) {
	type team struct{ Slug string }
	var asked struct {
		Users []actor
		Teams []team
	}
	if err := c.api.Get(ctx, pullPath(pr)+"/requested_reviewers", &asked); err != nil {
		return false, err
	}
	users = forge.Missing(users, logins(asked.Users))
	teams = forge.Missing(teams, forge.Names(asked.Teams, func(t team) string { return t.Slug }))
	if len(users)+len(teams) == 0 {
		return false, nil
	}
	request := struct {
		Users []string `json:"reviewers,omitempty"`
		Teams []string `json:"team_reviewers,omitempty"`
	}{users, teams}
	return true, c.api.Send(ctx, http.MethodPost, pullPath(pr)+"/requested_reviewers", request, nil)
}

func (c client) Comments(ctx context.Context, pr *forge.PullRequest) ([]string, error) {
	type comment struct{ Body string }
	comments, err := forge.List[comment](ctx, c.api, issuePath(pr)+"/comments?per_page=100")
	return forge.Names(comments, func(c comment) string { return c.Body }), err
}

func (c client) Comment(ctx context.Context, pr *forge.PullRequest, text string) error {
	return c.api.Send(ctx, http.MethodPost, issuePath(pr)+"/comments", object{"body": text}, nil)
}
