package gitea

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/forge"
)

const draftPrefix = "WIP: "

type pull struct {
	Number                   int
	URL                      string `json:"html_url"`
	State, Title, Body       string
	Draft, Merged, Mergeable bool
	User                     user
	Labels                   []label
	Reviewers                []user `json:"requested_reviewers"`
	Assignees                []user
	MergeBase                string `json:"merge_base"`
	MergeCommit              string `json:"merge_commit_sha"`
	Base, Head               struct {
		// Name is the branch's. So is Ref, until the branch is deleted.
		Name string `json:"label"`
		Ref  string
		SHA  string
		Repo repository
	}
}

func (p *pull) convert() *forge.PullRequest {
	pr := &forge.PullRequest{
		Ref: forge.Ref{Repo: p.Base.Repo.FullName, Number: p.Number},
		URL: p.URL, State: forge.State(p.State), Draft: p.Draft, Author: p.User.Login,
		Title: p.Title, Body: p.Body, Labels: labelNames(p.Labels),
		Reviewers: logins(p.Reviewers), Assignees: logins(p.Assignees),
		Head:   forge.Head{Repo: p.Head.Repo.FullName, Branch: p.Head.Name},
		Commit: p.Head.SHA, Base: p.Base.Name, MergeCommit: p.MergeCommit,
	}
	if p.Merged {
		pr.State = forge.Merged
	}
	if pr.Draft {
		pr.Title, _ = forge.CutDraft(pr.Title)
	}
	return pr
}

// correctCommit serves a pull request that has ended, for which a reply names the
// branch's present commit and not the one that it had.
func (c client) correctCommit(ctx context.Context, pr *forge.PullRequest) (err error) {
	pr.Commit, err = c.ref(ctx, pr.Repo, "pull/"+strconv.Itoa(pr.Number)+"/head")
	return err
}

func (c client) pulls(ctx context.Context, repo, query string) iter.Seq2[pull, error] {
	return forge.Pages[pull](ctx, c.api, repoPath(repo)+"/pulls"+paged+query)
}

// openPulls returns the open pull requests that keep accepts, oldest first. Gitea's list
// has no filter for the head.
func (c client) openPulls(ctx context.Context, repo string, keep func(*forge.PullRequest) bool) (found []*forge.PullRequest, err error) {
	// In this order, one that is closed meanwhile cannot shift an older one off its page.
	for listed, err := range c.pulls(ctx, repo, "&state=open&sort=oldest") {
		if err != nil {
			return nil, err
		}
		if pr := listed.convert(); keep(pr) {
			found = append(found, pr)
		}
	}
	return found, nil
}

func (c client) OpenOn(ctx context.Context, repo string, head forge.Head) ([]string, error) {
	found, err := c.openPulls(ctx, repo, func(pr *forge.PullRequest) bool { return pr.Needs(head) })
	return forge.Names(found, func(pr *forge.PullRequest) string { return pr.URL }), err
}

func (c client) List(ctx context.Context, repo *forge.Repository, head forge.Head, base string) ([]*forge.PullRequest, error) {
	isFromHead := func(pr *forge.PullRequest) bool { return pr.IsFrom(head) }
	found, err := c.openPulls(ctx, repo.Path, isFromHead)
	if err != nil || slices.ContainsFunc(found, func(pr *forge.PullRequest) bool { return pr.Base == base }) {
		return found, err
	}
	// This gives any one of the branch's pull requests. Mostly it has had none,
	// and the repository's thousands of closed ones need not be read.
	byBranches := "/pulls/" + url.PathEscape(base) + "/" + url.PathEscape(head.Repo+":"+head.Branch)
	if err := c.api.Get(ctx, repoPath(repo.Path)+byBranches, nil); forge.HasStatus(err, http.StatusNotFound) {
		return found, nil
	}
	for listed, err := range c.pulls(ctx, repo.Path, "&state=all") { // newest first
		if err != nil {
			return nil, err
		}
		pr := listed.convert()
		if !pr.IsFrom(head) || pr.Base != base || strings.HasPrefix(pr.Body, duplicateOf) {
			continue
		}
		if pr.State == forge.Open { // another run has opened it just now, and perhaps not as the first
			return c.openPulls(ctx, repo.Path, isFromHead)
		}
		return append(found, pr), c.correctCommit(ctx, pr)
	}
	return found, nil
}

// History reads all the repository's pull requests, and keeps those from the branch.
func (c client) History(ctx context.Context, repo *forge.Repository, branch string) (all []*forge.PullRequest, err error) {
	for listed, err := range c.pulls(ctx, repo.Path, "&state=all&sort=oldest") {
		if err != nil {
			return nil, err
		}
		pr := listed.convert()
		if pr.Head.Branch != branch || strings.HasPrefix(pr.Body, duplicateOf) {
			continue
		}
		if pr.State != forge.Open {
			if err := c.correctCommit(ctx, pr); err != nil {
				return nil, err
			}
		}
		all = append(all, pr)
	}
	return all, nil
}

// duplicateOf starts the body of a pull request that we closed, and no person did.
const duplicateOf = "wvbatch closed this as a duplicate of #"

func (c client) Create(ctx context.Context, repo *forge.Repository, p *forge.Proposal) (*forge.PullRequest, error) {
	head := p.Head.Branch
	if headOwner, _, _ := strings.Cut(p.Head.Repo, "/"); p.Head.Repo != repo.Path {
		head = headOwner + ":" + head
	}
	var made pull
	request := object{"head": head, "base": p.Base, "title": forge.MarkDraft(p.Title, draftPrefix, p.Draft), "body": p.Body}
	if err := c.api.Send(ctx, http.MethodPost, repoPath(repo.Path)+"/pulls", request, &made); err != nil {
		return nil, err
	}
	// Gitea accepts equal requests that come at the same moment. The first one counts.
	ours := made.convert()
	earlier, err := c.openPulls(ctx, repo.Path, func(pr *forge.PullRequest) bool {
		return pr.IsFrom(p.Head) && pr.Base == p.Base && pr.Number < ours.Number
	})
	if len(earlier) == 0 {
		return ours, err
	}
	return earlier[0], c.Edit(ctx, ours, forge.Edit{Body: new(duplicateOf + strconv.Itoa(earlier[0].Number)), Close: true})
}

func pullPath(ref forge.Ref) string {
	return fmt.Sprintf("%s/pulls/%d", repoPath(ref.Repo), ref.Number)
}

func issuePath(ref forge.Ref) string {
	return fmt.Sprintf("%s/issues/%d", repoPath(ref.Repo), ref.Number)
}

func (c client) Edit(ctx context.Context, pr *forge.PullRequest, edit forge.Edit) error {
	change := object{}
	if edit.Title != nil {
		change["title"] = forge.MarkDraft(*edit.Title, draftPrefix, pr.Draft)
	}
	if edit.Body != nil {
		change["body"] = *edit.Body
	}
	switch {
	case edit.Close:
		change["state"] = "closed"
	case edit.Reopen:
		change["state"] = "open"
	}
	_, err := c.update(ctx, pr, change)
	return err
}

func (c client) update(ctx context.Context, pr *forge.PullRequest, change object) (*pull, error) {
	var updated pull
	return &updated, c.api.Send(ctx, http.MethodPatch, pullPath(pr.Ref), change, &updated)
}

func (c client) MarkReady(ctx context.Context, pr *forge.PullRequest) error {
	return forge.RetitleAsReady(pr, func(title string) (isDraft bool, err error) {
		updated, err := c.update(ctx, pr, object{"title": title})
		return updated.Draft, err
	})
}

// AddAssignees names those who are there too, since an update replaces the list.
func (c client) AddAssignees(ctx context.Context, pr *forge.PullRequest, users []string) ([]string, error) {
	var present pull
	if err := c.api.Get(ctx, pullPath(pr.Ref), &present); err != nil {
		return nil, err
	}
	names := logins(present.Assignees)
	updated, err := c.update(ctx, pr, object{"assignees": append(names, forge.Missing(users, names)...)})
	if forge.HasStatus(err, http.StatusInternalServerError) && strings.Contains(err.Error(), "have access to repo") {
		// No other try would go better.
		return nil, &forge.APIError{Status: http.StatusUnprocessableEntity, Message: "the user has no access to the repository"}
	}
	return logins(updated.Assignees), err
}

func (c client) Comments(ctx context.Context, pr *forge.PullRequest) ([]string, error) {
	type comment struct{ Body string }
	var comments []comment
	err := c.api.Get(ctx, issuePath(pr.Ref)+"/comments", &comments)
	return forge.Names(comments, func(c comment) string { return c.Body }), err
}

func (c client) Comment(ctx context.Context, pr *forge.PullRequest, text string) error {
	return c.api.Send(ctx, http.MethodPost, issuePath(pr.Ref)+"/comments", object{"body": text}, nil)
}
