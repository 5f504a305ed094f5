package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"wvbatch/internal/forge"
)

const draftPrefix = "Draft: "

type mergeRequest struct {
	IID                       int
	URL                       string `json:"web_url"`
	State, Title, Description string
	Draft                     bool
	Author                    user
	Labels                    []string
	Reviewers, Assignees      []user

	SourceProjectID int64  `json:"source_project_id"`
	SourceBranch    string `json:"source_branch"`
	TargetProjectID int64  `json:"target_project_id"`
	TargetBranch    string `json:"target_branch"`
	SHA             string
	MergeCommit     string `json:"merge_commit_sha"`
	SquashCommit    string `json:"squash_commit_sha"`

	MergeStatus  string `json:"detailed_merge_status"`
	HasConflicts bool   `json:"has_conflicts"`
	// MergesByItself is also set for one on a train.
	MergesByItself bool `json:"merge_when_pipeline_succeeds"`
	// A list has none of these.
	DiffRefs struct {
		MergeBase string `json:"base_sha"`
	} `json:"diff_refs"`
	HeadPipeline *pipeline `json:"head_pipeline"`
	User         *struct {
		CanMerge bool `json:"can_merge"`
	}
}

// convert is told the paths, since a merge request has only its projects' IDs.
func (m *mergeRequest) convert(repo, headRepo string) *forge.PullRequest {
	pr := &forge.PullRequest{
		Ref: forge.Ref{Repo: repo, Number: m.IID},
		URL: m.URL, State: forge.State(m.State), Draft: m.Draft, Author: m.Author.Username,
		Title: m.Title, Body: m.Description, Labels: m.Labels, Reviewers: usernames(m.Reviewers),
		Head: forge.Head{Repo: headRepo, Branch: m.SourceBranch}, Commit: m.SHA, Base: m.TargetBranch,
		Assignees: usernames(m.Assignees),
	}
	switch m.State {
	case "opened", "locked": // it is locked while it is being merged
		pr.State = forge.Open
		pr.MergesByItself = m.MergesByItself
	case "merged":
		pr.MergeCommit = cmp.Or(m.MergeCommit, m.SquashCommit, m.SHA)
	}
	if pr.Draft {
		pr.Title, _ = forge.CutDraft(pr.Title)
	}
	return pr
}

func usernames(users []user) []string {
	return forge.Names(users, func(u user) string { return u.Username })
}

func requestPath(ref forge.Ref) string {
	return fmt.Sprintf("%s/merge_requests/%d", projectPath(ref.Repo), ref.Number)
}

// requestsFrom returns the merge requests of a branch in a state. Anyone's fork may have a branch of its name.
func (c *client) requestsFrom(ctx context.Context, repo string, head forge.Head, state string) (found []*forge.PullRequest, err error) {
	query := "/merge_requests?per_page=100&state=" + state + "&source_branch=" + url.QueryEscape(head.Branch)
	listed, err := forge.List[mergeRequest](ctx, c.api, projectPath(repo)+query)
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	source := listed[0].TargetProjectID
	if head.Repo != repo {
		fork, err := c.project(ctx, projectPath(head.Repo))
		if err != nil {
			return nil, err
		}
		source = fork.ID
	}
	for _, request := range listed {
		if request.SourceProjectID == source {
			found = append(found, request.convert(repo, head.Repo))
		}
	}
	return found, nil
}

func (c *client) List(ctx context.Context, repo *forge.Repository, head forge.Head, _ string) ([]*forge.PullRequest, error) {
	return c.requestsFrom(ctx, repo.Path, head, "all")
}

func (c *client) History(ctx context.Context, repo *forge.Repository, branch string) (all []*forge.PullRequest, err error) {
	query := "/merge_requests?per_page=100&state=all&source_branch=" + url.QueryEscape(branch)
	listed, err := forge.List[mergeRequest](ctx, c.api, projectPath(repo.Path)+query)
	if err != nil {
		return nil, err
	}
	for _, request := range listed {
		_, headRepo, err := c.pathsOf(ctx, repo.Path, &request)
		if err != nil && !forge.IsHidden(err) { // a fork may be private
			return nil, err
		}
		all = append(all, request.convert(repo.Path, headRepo))
	}
	return all, nil
}

func (c *client) OpenOn(ctx context.Context, repo string, head forge.Head) ([]string, error) {
	from, err := c.requestsFrom(ctx, repo, head, "opened")
	if err != nil || len(from) > 0 || head.Repo != repo {
		return forge.Names(from, func(pr *forge.PullRequest) string { return pr.URL }), err
	}
	var into []mergeRequest
	err = c.api.Get(ctx, projectPath(repo)+"/merge_requests?state=opened&target_branch="+url.QueryEscape(head.Branch), &into)
	return forge.Names(into, func(m mergeRequest) string { return m.URL }), err
}

func (c *client) Create(ctx context.Context, repo *forge.Repository, p *forge.Proposal) (*forge.PullRequest, error) {
	request := object{
		"title": forge.MarkDraft(p.Title, draftPrefix, p.Draft), "description": p.Body,
		"source_branch": p.Head.Branch, "target_branch": p.Base,
		// Without it, a project that is itself a fork may propose to its parent.
		"target_project_id": repo.ID,
	}
	var made mergeRequest
	if err := c.api.Send(ctx, http.MethodPost, projectPath(p.Head.Repo)+"/merge_requests", request, &made); err != nil {
		// GitLab learns of a pushed branch in the background.
		return nil, forge.MarkTooEarlyIf(err, http.StatusBadRequest, "does not exist")
	}
	return made.convert(repo.Path, p.Head.Repo), nil
}

func (c *client) update(ctx context.Context, pr *forge.PullRequest, change object) (*mergeRequest, error) {
	var updated mergeRequest
	return &updated, c.api.Send(ctx, http.MethodPut, requestPath(pr.Ref), change, &updated)
}

func (c *client) Edit(ctx context.Context, pr *forge.PullRequest, edit forge.Edit) error {
	change := object{}
	if edit.Title != nil {
		change["title"] = forge.MarkDraft(*edit.Title, draftPrefix, pr.Draft)
	}
	if edit.Body != nil {
		change["description"] = *edit.Body
	}
	switch {
	case edit.Close:
		change["state_event"] = "close"
	case edit.Reopen:
		change["state_event"] = "reopen"
	}
	updated, err := c.update(ctx, pr, change)
	// GitLab ignores an event that it does not accept, and reports success.
	if err == nil && edit.Reopen && updated.State == "closed" {
		return forge.Refusal("GitLab has left it closed")
	}
	return err
}

func (c *client) MarkReady(ctx context.Context, pr *forge.PullRequest) error {
	return forge.RetitleAsReady(pr, func(title string) (isDraft bool, err error) {
		updated, err := c.update(ctx, pr, object{"title": title})
		return updated.Draft, err
	})
}

func (c *client) AddLabels(ctx context.Context, pr *forge.PullRequest, labels []string) ([]string, error) {
	updated, err := c.update(ctx, pr, object{"add_labels": strings.Join(labels, ",")})
	return updated.Labels, err
}

func (c *client) Comments(ctx context.Context, pr *forge.PullRequest) ([]string, error) {
	type note struct {
		Body   string
		System bool
	}
	notes, err := forge.List[note](ctx, c.api, requestPath(pr.Ref)+"/notes?per_page=100")
	notes = slices.DeleteFunc(notes, func(n note) bool { return n.System })
	return forge.Names(notes, func(n note) string { return n.Body }), err
}

func (c *client) Comment(ctx context.Context, pr *forge.PullRequest, text string) error {
	return c.api.Send(ctx, http.MethodPost, requestPath(pr.Ref)+"/notes", object{"body": text}, nil)
}
