package gitea

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"wvbatch/internal/forge"
)

type ownedRepository struct {
	repository
	Topics              json.RawMessage
	Empty, Mirror, Fork bool
	OpenPulls           int `json:"open_pr_counter"`
}

func (r *ownedRepository) convert() forge.Owned {
	return forge.Owned{
		DefaultBranch: r.DefaultBranch,
		Listed: forge.Listed{
			Path:       r.FullName,
			IsArchived: r.Archived, IsEmpty: r.Empty, IsMirror: r.Mirror, IsFork: r.Fork,
			MayHaveOpenPull: r.OpenPulls != 0,
		},
	}
}

// Owned searches. An owner's own list drops what the token may not see only after it
// has cut the pages, so an empty page would not be its end.
func (c client) Owned(ctx context.Context, owner string) (owned []forge.Owned, err error) {
	var account struct{ ID int64 } // an organisation is a user too
	if err := c.api.Get(ctx, "users/"+url.PathEscape(owner), &account); err != nil {
		return nil, err
	}
	if account.ID <= 0 { // a name such as "search", and the search would be for everyone's
		return nil, &forge.APIError{Status: http.StatusNotFound}
	}
	for page := 1; ; page++ {
		var found struct{ Data []ownedRepository }
		path := fmt.Sprintf("repos/search%s&uid=%d&exclusive=true&sort=id&order=asc&page=%d", paged, account.ID, page)
		if err := c.api.Get(ctx, path, &found); err != nil {
			return nil, err
		}
		if len(found.Data) == 0 {
			return owned, nil
		}
		for _, repo := range found.Data {
			listed := repo.convert()
			listed.Topics, err = c.topics(ctx, &repo)
			if err != nil {
				return nil, err
			}
			owned = append(owned, listed)
		}
	}
}

// topics asks an older version, which leaves them out of a repository's description.
func (c client) topics(ctx context.Context, repo *ownedRepository) (topics []string, err error) {
	if repo.Topics != nil {
		err = json.Unmarshal(repo.Topics, &topics)
		return topics, err
	}
	var reply struct{ Topics []string }
	err = c.api.Get(ctx, repoPath(repo.FullName)+"/topics"+paged, &reply)
	return reply.Topics, err
}
