// Package github is the client for GitHub and GitHub Enterprise.
//
// It reads pull requests with GraphQL, which answers for many at once, and does the
// rest with REST. Each of the two has a quota of its own.
package github

import (
	"context"
	"net/http"
	"strings"
	"time"

	"wvbatch/internal/forge"
)

// Descriptor describes GitHub.
func Descriptor() *forge.Descriptor {
	const web = "github.com"
	return &forge.Descriptor{
		Kind:        "github",
		PublicHosts: map[string]string{web: web, "www.github.com": web, "ssh.github.com": web, "api.github.com": web},
		DefaultHost: web,
		GitUser:     "x-access-token",
		APIPath:     "api/v3",
		IsCloud: func(host string) bool {
			return host == web || strings.HasSuffix(host, ".github.com") || strings.HasSuffix(host, ".ghe.com")
		},
		CloudWriteGap: time.Second, // which stays below 80 a minute
		NewClient:     func(api *forge.API) forge.Client { return client{api} },
	}
}

type client struct{ api *forge.API }

func repoPath(repo string) string { return "repos/" + forge.EscapePath(repo) }

type repository struct {
	FullName      string `json:"full_name"`
	CloneURL      string `json:"clone_url"`
	SSHURL        string `json:"ssh_url"`
	DefaultBranch string `json:"default_branch"`
	Permissions   struct{ Push bool }
}

func (r *repository) convert() *forge.Repository {
	return &forge.Repository{
		Path: r.FullName, DefaultBranch: r.DefaultBranch,
		HTTPURL: r.CloneURL, SSHURL: r.SSHURL, CanPush: r.Permissions.Push,
	}
}

func (c client) Repository(ctx context.Context, path string) (*forge.Repository, error) {
	var found repository
	err := c.api.Get(ctx, repoPath(path), &found)
	return found.convert(), err
}

// User gives an App's name as a pull request has it.
func (c client) User(ctx context.Context) (string, error) {
	var data struct{ Viewer actor }
	err := c.query(ctx, "query { viewer { login } }", object{}, &data)
	return strings.TrimSuffix(data.Viewer.Login, "[bot]"), err
}

const forksQuery = `query($owner: String!, $name: String!) {
  viewer { login }
  repository(owner: $owner, name: $name) {
    forks(first: 100, affiliations: [OWNER]) { nodes { nameWithOwner owner { login } } }
  }
}`

// FindFork asks the repository, since a fork can have any name.
func (c client) FindFork(ctx context.Context, repo *forge.Repository) (*forge.Repository, error) {
	var data struct {
		Viewer     actor
		Repository struct {
			Forks connection[struct {
				NameWithOwner string
				Owner         actor
			}]
		}
	}
	if err := c.query(ctx, forksQuery, variablesOf(repo.Path), &data); err != nil {
		return nil, err
	}
	for _, fork := range data.Repository.Forks.Nodes {
		if fork.Owner != data.Viewer {
			continue
		}
		var found repository
		if err := c.api.Get(ctx, repoPath(fork.NameWithOwner), &found); err != nil {
			return nil, err
		}
		return c.asFork(ctx, &found)
	}
	return nil, nil
}

// CreateFork leaves the name to GitHub. That answers with the user's fork of a related
// repository if there is one, which serves as well.
func (c client) CreateFork(ctx context.Context, repo *forge.Repository, _ string) (*forge.Repository, error) {
	var made repository
	if err := c.api.Send(ctx, http.MethodPost, repoPath(repo.Path)+"/forks", struct{}{}, &made); err != nil {
		return nil, err
	}
	return c.asFork(ctx, &made)
}

func (c client) asFork(ctx context.Context, found *repository) (*forge.Repository, error) {
	fork := found.convert()
	_, err := c.Tip(ctx, forge.Head{Repo: fork.Path, Branch: found.DefaultBranch})
	fork.Copying = forge.HasStatus(err, http.StatusNotFound) || forge.HasStatus(err, http.StatusConflict)
	if err != nil && !fork.Copying {
		return nil, err
	}
	return fork, nil
}

func (c client) Tip(ctx context.Context, head forge.Head) (string, error) {
	var ref struct{ Object struct{ SHA string } }
	err := c.api.Get(ctx, repoPath(head.Repo)+"/git/ref/heads/"+forge.EscapePath(head.Branch), &ref)
	return ref.Object.SHA, err
}

func (c client) CreateBranch(ctx context.Context, head forge.Head, commit string) error {
	request := object{"ref": "refs/heads/" + head.Branch, "sha": commit}
	return c.api.Send(ctx, http.MethodPost, repoPath(head.Repo)+"/git/refs", request, nil)
}

func (c client) DeleteBranch(ctx context.Context, head forge.Head) error {
	return c.api.Send(ctx, http.MethodDelete, repoPath(head.Repo)+"/git/refs/heads/"+forge.EscapePath(head.Branch), nil, nil)
}
