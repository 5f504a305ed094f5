// Package gitlab is the client for GitLab.
package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"sync"

	"wvbatch/internal/forge"
)

// Descriptor describes GitLab.
func Descriptor() *forge.Descriptor {
	const web = "gitlab.com"
	return &forge.Descriptor{
		Kind:           "gitlab",
		PublicHosts:    map[string]string{web: web, "www.gitlab.com": web, "altssh.gitlab.com": web},
		DefaultHost:    web,
		GitUser:        "oauth2",
		APIPath:        "api/v4",
		NestsGroups:    true,
		EscapeCommands: escapeQuickActions,
		NewClient:      func(api *forge.API) forge.Client { return &client{api: api, userIDs: map[string]int64{}} },
	}
}

type client struct {
	api *forge.API

	mu      sync.Mutex
	userIDs map[string]int64 // by name, since each merge request of a run asks for the same reviewers
}

type object = map[string]any

// projectPath takes a project's path, or its ID.
func projectPath[T string | int64](project T) string {
	return "projects/" + url.PathEscape(fmt.Sprint(project))
}

type user struct {
	ID       int64
	Username string
}

type project struct {
	ID            int64
	Path          string `json:"path_with_namespace"`
	DefaultBranch string `json:"default_branch"`
	HTTPURL       string `json:"http_url_to_repo"`
	SSHURL        string `json:"ssh_url_to_repo"`
	ImportStatus  string `json:"import_status"`
	ImportError   string `json:"import_error"`
	MergeMethod   string `json:"merge_method"`
	// Trains need the pipelines of merged results.
	HasMergePipelines bool `json:"merge_pipelines_enabled"`
	HasMergeTrains    bool `json:"merge_trains_enabled"`
	Permissions       struct {
		Project access `json:"project_access"`
		Group   access `json:"group_access"`
	}
}

type access struct {
	Level int `json:"access_level"`
}

func (p *project) usesTrains() bool { return p.HasMergeTrains && p.HasMergePipelines }

func (p *project) convert() *forge.Repository {
	const developer = 30
	return &forge.Repository{
		ID: p.ID, Path: p.Path, DefaultBranch: p.DefaultBranch, HTTPURL: p.HTTPURL, SSHURL: p.SSHURL,
		CanPush:         max(p.Permissions.Project.Level, p.Permissions.Group.Level) >= developer,
		FastForwardOnly: (p.MergeMethod == "ff" || p.MergeMethod == "rebase_merge") && !p.usesTrains(),
		Copying:         p.ImportStatus == "scheduled" || p.ImportStatus == "started",
	}
}

func (c *client) project(ctx context.Context, projectPath string) (*project, error) {
	var found project
	return &found, c.api.Get(ctx, projectPath, &found)
}

func (c *client) User(ctx context.Context) (string, error) {
	var me user
	err := c.api.Get(ctx, "user", &me)
	return me.Username, err
}

func (c *client) Repository(ctx context.Context, path string) (*forge.Repository, error) {
	found, err := c.project(ctx, projectPath(path))
	return found.convert(), err
}

func (c *client) FindFork(ctx context.Context, repo *forge.Repository) (*forge.Repository, error) {
	owned, err := forge.List[project](ctx, c.api, projectPath(repo.ID)+"/forks?owned=true&per_page=100")
	if err != nil || len(owned) == 0 {
		return nil, err
	}
	me, err := c.User(ctx)
	if err != nil {
		return nil, err
	}
	for _, listed := range owned {
		if path.Dir(listed.Path) != me {
			continue
		}
		fork, err := c.project(ctx, projectPath(listed.ID)) // for the state of the copy
		if err != nil {
			return nil, err
		}
		if fork.ImportStatus == "failed" {
			return nil, forge.Refusal("GitLab could not copy it to %s: %s; delete that project, and run the same command again", fork.Path, fork.ImportError)
		}
		return fork.convert(), nil
	}
	return nil, nil
}

func (c *client) CreateFork(ctx context.Context, repo *forge.Repository, name string) (*forge.Repository, error) {
	var made project
	err := c.api.Send(ctx, http.MethodPost, projectPath(repo.ID)+"/fork", object{"name": name, "path": name}, &made)
	return made.convert(), err
}

func branchPath(head forge.Head) string {
	return projectPath(head.Repo) + "/repository/branches/" + url.PathEscape(head.Branch)
}

func (c *client) Tip(ctx context.Context, head forge.Head) (string, error) {
	var branch struct{ Commit struct{ ID string } }
	err := c.api.Get(ctx, branchPath(head), &branch)
	return branch.Commit.ID, err
}

func (c *client) CreateBranch(ctx context.Context, head forge.Head, commit string) error {
	request := object{"branch": head.Branch, "ref": commit}
	return c.api.Send(ctx, http.MethodPost, projectPath(head.Repo)+"/repository/branches", request, nil)
}

func (c *client) DeleteBranch(ctx context.Context, head forge.Head) error {
	return c.api.Send(ctx, http.MethodDelete, branchPath(head), nil, nil)
}
