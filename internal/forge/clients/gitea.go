package clients

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"code.gitea.io/sdk/gitea"

	"wvbatch/internal/forge"
)

const giteaDraft = "WIP: "

type giteaClient struct{ endpoint forge.Endpoint }

// api makes a client for one call, because the SDK keeps its context in the client.
func (c giteaClient) api(ctx context.Context) *gitea.Client {
	// Asking for the server's version is all that can fail, and that is turned off.
	api, _ := gitea.NewClient(strings.TrimSuffix(c.endpoint.URL, "/api/v1/"), gitea.SetGiteaVersion(""),
		gitea.SetHTTPClient(c.endpoint.HTTP), gitea.SetContext(ctx), gitea.SetUserAgent(userAgent()))
	return api
}

// giteaPages goes through a list. The server chooses the size of a page, and
// not every list has a Link header, so the count or an empty page ends it.
func giteaPages[T any](list func(gitea.ListOptions) ([]T, *gitea.Response, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page, seen := 1, 0; ; page++ {
			items, resp, err := list(gitea.ListOptions{Page: page, PageSize: pageSize})
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			seen += len(items)
			if total, err := strconv.Atoi(resp.Header.Get("X-Total-Count")); len(items) == 0 || err == nil && seen >= total {
				return
			}
		}
	}
}

func (c giteaClient) Repository(ctx context.Context, repo string) (*forge.Repository, error) {
	found, _, err := c.api(ctx).GetRepo(split(repo))
	if err != nil {
		return nil, err
	}
	return giteaRepository(found), nil
}

func (c giteaClient) Fork(ctx context.Context, repo string) (*forge.Repository, error) {
	api := c.api(ctx)
	owner, name := split(repo)
	fork, _, refusal := api.CreateFork(owner, name, gitea.CreateForkOption{})
	if refusal == nil {
		return giteaRepository(fork), nil
	} else if !forge.HasStatus(refusal, http.StatusConflict) {
		return nil, refusal
	}
	user, _, err := api.GetMyUserInfo()
	if err != nil {
		return nil, err
	}
	for fork, err := range giteaPages(func(page gitea.ListOptions) ([]*gitea.Repository, *gitea.Response, error) {
		return api.ListForks(owner, name, gitea.ListForksOptions{ListOptions: page})
	}) {
		if err != nil {
			return nil, err
		} else if fork.Owner != nil && fork.Owner.ID == user.ID {
			return giteaRepository(fork), nil
		}
	}
	return nil, refusal // another repository has the name
}

func (c giteaClient) Tip(ctx context.Context, head forge.Head) (string, error) {
	return c.ref(ctx, head.Repo, "heads/"+head.Branch)
}

// ref reads from git itself. The list of branches is updated some time after a push.
func (c giteaClient) ref(ctx context.Context, repo, ref string) (string, error) {
	owner, name := split(repo)
	refs, _, err := c.api(ctx).GetRepoRefs(owner, name, ref) // all that begin so
	for _, found := range refs {
		if found.Ref == "refs/"+ref && found.Object != nil {
			return found.Object.SHA, nil
		}
	}
	return "", cmp.Or[error](err, &forge.APIError{Status: http.StatusNotFound})
}

func (c giteaClient) DeleteBranch(ctx context.Context, head forge.Head) error {
	owner, name := split(head.Repo)
	_, _, err := c.api(ctx).DeleteRepoBranch(owner, name, head.Branch)
	return err
}

// List has to search, since Gitea's list has no filter for the head.
func (c giteaClient) List(ctx context.Context, repo string, head forge.Head, base string) ([]*forge.PullRequest, error) {
	open, err := c.oldestOpen(ctx, repo, head, "")
	if err != nil {
		return nil, err
	}
	if open != nil {
		return []*forge.PullRequest{open}, nil
	}
	// This gives any one of the branch's pull requests. Mostly it has had none,
	// and the repository's thousands of closed ones need not be read.
	owner, name := split(repo)
	if _, _, err := c.api(ctx).GetPullRequestByBaseHead(owner, name, base, head.Repo+":"+head.Branch); forge.HasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	for pr, err := range c.fromHead(ctx, repo, head, gitea.StateAll, "") {
		if err != nil {
			return nil, err
		}
		if pr.State == forge.Open { // another run has opened it just now, and perhaps not as the first
			first, err := c.oldestOpen(ctx, repo, head, "")
			return []*forge.PullRequest{cmp.Or(first, pr)}, err
		}
		if pr.Base != base || strings.HasPrefix(pr.Body, duplicateOf) {
			continue
		}
		if pr.State == forge.Merged { // the reply has the branch's present commit, not the merged one
			pr.Commit, err = c.ref(ctx, repo, "pull/"+strconv.Itoa(pr.Number)+"/head")
		}
		return []*forge.PullRequest{pr}, err
	}
	return nil, nil
}

// fromHead yields the pull requests from a branch, newest first unless the order is "oldest".
func (c giteaClient) fromHead(ctx context.Context, repo string, head forge.Head, state gitea.StateType, order string) iter.Seq2[*forge.PullRequest, error] {
	owner, name := split(repo)
	all := giteaPages(func(page gitea.ListOptions) ([]*gitea.PullRequest, *gitea.Response, error) {
		return c.api(ctx).ListRepoPullRequests(owner, name, gitea.ListPullRequestsOptions{ListOptions: page, State: state, Sort: order})
	})
	return func(yield func(*forge.PullRequest, error) bool) {
		for item, err := range all {
			if err != nil {
				yield(nil, err)
				return
			}
			pr := giteaPullRequest(item)
			isFromHead := pr.Head.Branch == head.Branch && strings.EqualFold(pr.Head.Repo, head.Repo)
			if isFromHead && !yield(pr, nil) {
				return
			}
		}
	}
}

// oldestOpen returns nil if the branch has no open pull request into base, or for ""
// into any branch.
func (c giteaClient) oldestOpen(ctx context.Context, repo string, head forge.Head, base string) (*forge.PullRequest, error) {
	// In this order, one that is closed meanwhile cannot shift an older one off its page.
	for pr, err := range c.fromHead(ctx, repo, head, gitea.StateOpen, "oldest") {
		if err != nil || base == "" || pr.Base == base {
			return pr, err
		}
	}
	return nil, nil
}

func (c giteaClient) Create(ctx context.Context, repo string, p *forge.Proposal) (*forge.PullRequest, error) {
	owner, name := split(repo)
	head := p.Head.Branch
	if p.Head.Repo != repo {
		head = headName(p.Head)
	}
	made, _, err := c.api(ctx).CreatePullRequest(owner, name,
		gitea.CreatePullRequestOption{Head: head, Base: p.Base, Title: markDraft(p.Title, giteaDraft, p.Draft), Body: p.Body})
	if err != nil {
		return nil, err
	}
	// Gitea accepts equal requests that come at the same moment. The first one counts.
	ours := giteaPullRequest(made)
	first, err := c.oldestOpen(ctx, repo, p.Head, p.Base)
	if err != nil || first == nil || first.Number >= ours.Number {
		return ours, err
	}
	_, _, err = c.api(ctx).EditPullRequest(owner, name, made.Index,
		gitea.EditPullRequestOption{State: new(gitea.StateClosed), Body: new(duplicateOf + strconv.Itoa(first.Number))})
	return first, err
}

// duplicateOf starts the body of a pull request that we closed, and no person did.
const duplicateOf = "wvbatch closed this as a duplicate of #"

func (c giteaClient) Edit(ctx context.Context, repo string, pr *forge.PullRequest, p *forge.Proposal) error {
	owner, name := split(repo)
	_, _, err := c.api(ctx).EditPullRequest(owner, name, int64(pr.Number),
		gitea.EditPullRequestOption{Title: markDraft(p.Title, giteaDraft, pr.Draft), Body: &p.Body, Base: p.Base})
	return err
}

// AddLabels makes a label that does not exist, as the other forges do.
func (c giteaClient) AddLabels(ctx context.Context, repo string, pr *forge.PullRequest, labels []string) error {
	api := c.api(ctx)
	owner, name := split(repo)
	known, err := collect(giteaPages(func(page gitea.ListOptions) ([]*gitea.Label, *gitea.Response, error) {
		return api.ListRepoLabels(owner, name, gitea.ListLabelsOptions{ListOptions: page})
	}))
	if err != nil {
		return err
	}
	shared, err := collect(giteaPages(func(page gitea.ListOptions) ([]*gitea.Label, *gitea.Response, error) {
		return api.ListOrgLabels(owner, gitea.ListOrgLabelsOptions{ListOptions: page})
	}))
	// The owner may be no organisation, or the token may not read organisations.
	if err != nil && !forge.HasStatus(err, http.StatusNotFound) && !forge.HasStatus(err, http.StatusForbidden) {
		return err
	}
	known = append(known, shared...)
	var ids []int64
	for _, label := range labels {
		if i := slices.IndexFunc(known, func(l *gitea.Label) bool { return strings.EqualFold(l.Name, label) }); i >= 0 {
			ids = append(ids, known[i].ID)
			continue
		}
		made, _, err := api.CreateLabel(owner, name, gitea.CreateLabelOption{Name: label, Color: "#ededed"})
		if err != nil {
			return err
		}
		ids = append(ids, made.ID)
	}
	_, _, err = api.AddIssueLabels(owner, name, int64(pr.Number), gitea.IssueLabelsOption{Labels: ids})
	return err
}

// reviews include the requests for one, oldest first.
func (c giteaClient) reviews(ctx context.Context, repo string, number int) ([]*gitea.PullReview, error) {
	owner, name := split(repo)
	return collect(giteaPages(func(page gitea.ListOptions) ([]*gitea.PullReview, *gitea.Response, error) {
		return c.api(ctx).ListPullReviews(owner, name, int64(number), gitea.ListPullReviewsOptions{ListOptions: page})
	}))
}

func (c giteaClient) AddReviewers(ctx context.Context, repo string, pr *forge.PullRequest, reviewers []string) error {
	reviews, err := c.reviews(ctx, repo, pr.Number)
	if err != nil {
		return err
	}
	users, teams := splitReviewers(reviewers)
	for _, review := range reviews {
		if review.ReviewerTeam != nil {
			teams = forge.Missing(teams, []string{review.ReviewerTeam.Name})
		} else if review.Reviewer != nil {
			users = forge.Missing(users, []string{review.Reviewer.UserName})
		}
		if review.State != gitea.ReviewStateRequestReview {
			teams = nil // as on GitHub
		}
	}
	if len(users)+len(teams) > 0 {
		owner, name := split(repo)
		_, err = c.api(ctx).CreateReviewRequests(owner, name, int64(pr.Number), gitea.PullReviewRequestOptions{Reviewers: users, TeamReviewers: teams})
	}
	return err
}

func giteaRepository(r *gitea.Repository) *forge.Repository {
	return &forge.Repository{Path: r.FullName, HTTPURL: r.CloneURL, SSHURL: r.SSHURL, CanPush: r.Permissions != nil && r.Permissions.Push}
}

func giteaPullRequest(from *gitea.PullRequest) *forge.PullRequest {
	pr := &forge.PullRequest{URL: from.HTMLURL, Number: int(from.Index), State: forge.State(from.State), Title: from.Title, Body: from.Body}
	if from.HasMerged {
		pr.State = forge.Merged
	}
	if pr.Draft = from.Draft; pr.Draft {
		pr.Title, _ = forge.CutDraft(pr.Title)
	}
	if from.Base != nil {
		pr.Base = from.Base.Name
	}
	if from.Head != nil {
		pr.Head.Branch, pr.Commit = from.Head.Name, from.Head.Sha // Ref changes when the branch is deleted
		if from.Head.Repository != nil {
			pr.Head.Repo = from.Head.Repository.FullName
		}
	}
	for _, label := range from.Labels {
		pr.Labels = append(pr.Labels, label.Name)
	}
	return pr
}
