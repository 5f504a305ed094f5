package gitea

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"wvbatch/internal/forge"
)

type label struct {
	ID   int64
	Name string
}

func labelNames(labels []label) []string {
	return forge.Names(labels, func(l label) string { return l.Name })
}

// AddLabels makes a label that does not exist, as the other forges do.
func (c client) AddLabels(ctx context.Context, pr *forge.PullRequest, names []string) ([]string, error) {
	known, err := forge.List[label](ctx, c.api, repoPath(pr.Repo)+"/labels"+paged)
	if err != nil {
		return nil, err
	}
	if len(forge.Missing(names, labelNames(known))) > 0 {
		owner, _, _ := strings.Cut(pr.Repo, "/")
		shared, err := forge.List[label](ctx, c.api, "orgs/"+url.PathEscape(owner)+"/labels"+paged)
		// The owner may be no organisation, or the token may not read organisations.
		if err != nil && !forge.IsHidden(err) {
			return nil, err
		}
		known = append(known, shared...)
	}
	var ids []int64
	for _, name := range names {
		var found label
		if i := slices.IndexFunc(known, func(l label) bool { return strings.EqualFold(l.Name, name) }); i >= 0 {
			found = known[i]
		} else if err := c.api.Send(ctx, http.MethodPost, repoPath(pr.Repo)+"/labels", object{"name": name, "color": "#ededed"}, &found); err != nil {
			return nil, err
		}
		ids = append(ids, found.ID)
	}
	var present []label
	err = c.api.Send(ctx, http.MethodPost, issuePath(pr.Ref)+"/labels", object{"labels": ids}, &present)
	return labelNames(present), err
}
