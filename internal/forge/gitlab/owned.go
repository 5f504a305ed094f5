package gitlab

import (
	"context"
	"net/http"
	"net/url"

	"wvbatch/internal/forge"
)

type ownedProject struct {
	project
	Topics           []string
	Archived, Mirror bool
	IsEmpty          bool      `json:"empty_repo"`
	Parent           *struct{} `json:"forked_from_project"`
}

func (p *ownedProject) convert() forge.Owned {
	return forge.Owned{
		ID: p.ID, DefaultBranch: p.DefaultBranch,
		Listed: forge.Listed{
			Path: p.Path, Topics: p.Topics,
			IsArchived: p.Archived, IsEmpty: p.IsEmpty, IsMirror: p.Mirror, IsFork: p.Parent != nil,
			MayHaveOpenPull: true, // a project counts only its issues
		},
	}
}

func (c *client) Owned(ctx context.Context, owner string) ([]forge.Owned, error) {
	path := url.PathEscape(owner) + "/projects?order_by=id&sort=asc&per_page=100"
	projects, err := forge.List[ownedProject](ctx, c.api, "groups/"+path+"&include_subgroups=true&with_shared=false")
	if forge.HasStatus(err, http.StatusNotFound) {
		projects, err = forge.List[ownedProject](ctx, c.api, "users/"+path)
	}
	owned := make([]forge.Owned, len(projects))
	for i, p := range projects {
		owned[i] = p.convert()
	}
	return owned, err
}
