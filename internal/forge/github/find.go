package github

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"wvbatch/internal/forge"
)

const listQuery = `query($owner: String!, $name: String!, $branch: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequests(headRefName: $branch, first: 20, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        ...pull
        labels(first: 100) { nodes { name } }
        assignees(first: 100) { nodes { login } }
        latestReviews(first: 100) { nodes { author { login } } }
      }
    }
  }
}` + pullFragment

type repositoryPulls struct{ PullRequests connection[listedPull] }

type listedPull struct {
	pull
	Labels        connection[label]
	Assignees     connection[actor]
	LatestReviews connection[struct{ Author actor }]
}

func (p *listedPull) convert() *forge.PullRequest {
	pr := p.pull.convert()
	pr.Labels = labelNames(p.Labels.Nodes)
	pr.Assignees = logins(p.Assignees.Nodes)
	for _, review := range p.LatestReviews.Nodes {
		pr.Reviewers = append(pr.Reviewers, review.Author.Login)
		pr.HasReview = true
	}
	return pr
}

func (r *repositoryPulls) convert() (pulls []*forge.PullRequest) {
	for _, listed := range r.PullRequests.Nodes {
		pulls = append(pulls, listed.convert())
	}
	return pulls
}

func branchVariables(repo, branch string) object {
	variables := variablesOf(repo)
	variables["branch"] = branch
	return variables
}

// pullsFromBranch returns the pull requests from the branches of that name in all forks.
func (c client) pullsFromBranch(ctx context.Context, repo, branch string) (all []*forge.PullRequest, err error) {
	variables := branchVariables(repo, branch)
	for {
		var data struct{ Repository repositoryPulls }
		if err := c.query(ctx, listQuery, variables, &data); err != nil {
			return nil, err
		}
		all = append(all, data.Repository.convert()...)
		page := data.Repository.PullRequests.PageInfo
		if !page.HasNextPage {
			return all, nil
		}
		variables["after"] = page.EndCursor
	}
}

func onlyFrom(head forge.Head, pulls []*forge.PullRequest) []*forge.PullRequest {
	return slices.DeleteFunc(pulls, func(pr *forge.PullRequest) bool {
		return !pr.IsFrom(forge.Head{Repo: cmp.Or(head.Repo, pr.Repo), Branch: head.Branch})
	})
}

func (c client) List(ctx context.Context, repo *forge.Repository, head forge.Head, _ string) ([]*forge.PullRequest, error) {
	all, err := c.pullsFromBranch(ctx, repo.Path, head.Branch)
	return onlyFrom(head, all), err
}

func (c client) History(ctx context.Context, repo *forge.Repository, branch string) ([]*forge.PullRequest, error) {
	return c.pullsFromBranch(ctx, repo.Path, branch)
}

var _ forge.BatchLister = client{}

func (c client) ListEach(ctx context.Context, queries []forge.Query) []forge.Pulls {
	query := batchQuery{
		parameters: "$branch#: String!",
		selection:  "pullRequests(headRefName: $branch#, first: 20) { pageInfo { hasNextPage } nodes { ...pull } }",
		fragments:  pullFragment,
	}
	variables := make([]object, len(queries))
	for i, q := range queries {
		variables[i] = branchVariables(q.Repo, q.Head.Branch)
	}
	answers := make([]forge.Pulls, len(queries))
	for i, part := range queryEach[repositoryPulls](ctx, c, query, variables) {
		all, err := c.completePulls(ctx, queries[i], part)
		answers[i] = forge.Pulls{All: onlyFrom(queries[i].Head, all), Err: err}
	}
	return answers
}

// completePulls asks again for a branch that has more than a batch could hold.
func (c client) completePulls(ctx context.Context, query forge.Query, part repositoryAnswer[repositoryPulls]) ([]*forge.PullRequest, error) {
	switch {
	case part.err != nil:
		return nil, part.err
	case len(part.problems) > 0:
		return nil, part.problems[0].err()
	case part.repo == nil:
		return nil, &forge.APIError{Status: http.StatusNotFound}
	case part.repo.PullRequests.PageInfo.HasNextPage:
		return c.pullsFromBranch(ctx, query.Repo, query.Head.Branch)
	}
	return part.repo.convert(), nil
}
