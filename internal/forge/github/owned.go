package github

import (
	"context"
	"net/http"

	"wvbatch/internal/forge"
)

// ownedQuery reads nothing of the owner itself, which for an organisation could need the
// scope read:org. A repository has at most 20 topics.
const ownedQuery = `query($owner: String!, $after: String) {
  repositoryOwner(login: $owner) {
    repositories(ownerAffiliations: [OWNER], orderBy: {field: CREATED_AT, direction: ASC}, first: 50, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        nameWithOwner isArchived isEmpty isMirror isFork defaultBranchRef { name }
        repositoryTopics(first: 20) { nodes { topic { name } } }
        pullRequests(states: [OPEN]) { totalCount }
      }
    }
  }
}`

type ownedRepository struct {
	NameWithOwner                         string
	IsArchived, IsEmpty, IsMirror, IsFork bool
	DefaultBranchRef                      struct{ Name string }
	RepositoryTopics                      connection[topic]
	PullRequests                          *struct{ TotalCount int }
}

type topic struct{ Topic struct{ Name string } }

func (r *ownedRepository) convert() forge.Owned {
	return forge.Owned{
		DefaultBranch: r.DefaultBranchRef.Name,
		Listed: forge.Listed{
			Path:       r.NameWithOwner,
			Topics:     forge.Names(r.RepositoryTopics.Nodes, func(t topic) string { return t.Topic.Name }),
			IsArchived: r.IsArchived, IsEmpty: r.IsEmpty, IsMirror: r.IsMirror, IsFork: r.IsFork,
			MayHaveOpenPull: r.PullRequests == nil || r.PullRequests.TotalCount > 0,
		},
	}
}

func (c client) Owned(ctx context.Context, owner string) (owned []forge.Owned, err error) {
	variables := object{"owner": owner}
	for {
		var data struct {
			RepositoryOwner *struct{ Repositories connection[ownedRepository] }
		}
		if err := c.query(ctx, ownedQuery, variables, &data); err != nil {
			return nil, err
		}
		if data.RepositoryOwner == nil {
			return nil, &forge.APIError{Status: http.StatusNotFound}
		}
		page := data.RepositoryOwner.Repositories
		for _, repo := range page.Nodes {
			if repo.NameWithOwner != "" {
				owned = append(owned, repo.convert())
			}
		}
		if !page.PageInfo.HasNextPage {
			return owned, nil
		}
		variables["after"] = page.PageInfo.EndCursor
	}
}
