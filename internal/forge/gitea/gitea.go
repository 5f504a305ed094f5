// Package gitea is the client for Gitea, and for Forgejo, which has its API.
package gitea

import (
	"cmp"
	"context"
	"net/http"

	"wvbatch/internal/forge"
)

// Descriptor describes Gitea.
func Descriptor() *forge.Descriptor {
	return &forge.Descriptor{
		Kind:        "gitea",
		PublicHosts: map[string]string{"gitea.com": "gitea.com", "codeberg.org": "codeberg.org"},
		GitUser:     "x-access-token",
		APIPath:     "api/v1",
		NewClient:   func(api *forge.API) forge.Client { return client{api} },
	}
}

type client struct{ api *forge.API }

type object = map[string]any

// paged asks for long pages. The server may choose shorter ones.
const paged = "?limit=100"

func repoPath(repo string) string { return "repos/" + forge.EscapePath(repo) }

type user struct{ Login string }

func logins(users []user) []string {
	return forge.Names(users, func(u user) string { return u.Login })
}

type repository struct {
	FullName      string            `json:"full_name"`
	DefaultBranch string            `json:"default_branch"`
	CloneURL      string            `json:"clone_url"`
	SSHURL        string            `json:"ssh_url"`
	MergeStyle    forge.MergeMethod `json:"default_merge_style"`
	Archived      bool
	Owner         user
	Permissions   struct{ Push bool }

	AllowsMerge       bool `json:"allow_merge_commits"`
	AllowsSquash      bool `json:"allow_squash_merge"`
	AllowsRebase      bool `json:"allow_rebase"`
	AllowsRebaseMerge bool `json:"allow_rebase_explicit"`
	AllowsFastForward bool `json:"allow_fast_forward_only_merge"`
}

const (
	rebaseMerge     forge.MergeMethod = "rebase-merge"
	fastForwardOnly forge.MergeMethod = "fast-forward-only"
)

func (r *repository) allows(method forge.MergeMethod) bool {
	allowed := map[forge.MergeMethod]bool{
		forge.MergeCommit: r.AllowsMerge, forge.Squash: r.AllowsSquash, forge.Rebase: r.AllowsRebase,
		rebaseMerge: r.AllowsRebaseMerge, fastForwardOnly: r.AllowsFastForward,
	}
	return allowed[method]
}

// method is the first that is allowed, since Gitea lets a repository forbid its own default.
func (r *repository) method() forge.MergeMethod {
	for _, method := range []forge.MergeMethod{r.MergeStyle, forge.MergeCommit, forge.Squash, forge.Rebase, rebaseMerge, fastForwardOnly} {
		if r.allows(method) {
			return method
		}
	}
	return forge.MergeCommit // for Gitea to refuse in its own words
}

func (r *repository) convert() *forge.Repository {
	return &forge.Repository{
		Path: r.FullName, DefaultBranch: r.DefaultBranch, HTTPURL: r.CloneURL, SSHURL: r.SSHURL,
		CanPush: r.Permissions.Push, FastForwardOnly: r.method() == fastForwardOnly,
	}
}

func (c client) User(ctx context.Context) (string, error) {
	var me user
	err := c.api.Get(ctx, "user", &me)
	return me.Login, err
}

func (c client) Repository(ctx context.Context, path string) (*forge.Repository, error) {
	var found repository
	err := c.api.Get(ctx, repoPath(path), &found)
	return found.convert(), err
}

func (c client) FindFork(ctx context.Context, repo *forge.Repository) (*forge.Repository, error) {
	var me string
	for fork, err := range forge.Pages[repository](ctx, c.api, repoPath(repo.Path)+"/forks"+paged) {
		if err == nil && me == "" {
			me, err = c.User(ctx)
		}
		if err != nil {
			return nil, err
		}
		if fork.Owner.Login == me {
			return fork.convert(), nil
		}
	}
	return nil, nil
}

func (c client) CreateFork(ctx context.Context, repo *forge.Repository, name string) (*forge.Repository, error) {
	var made repository
	err := c.api.Send(ctx, http.MethodPost, repoPath(repo.Path)+"/forks", object{"name": name}, &made)
	return made.convert(), err
}

func (c client) Tip(ctx context.Context, head forge.Head) (string, error) {
	return c.ref(ctx, head.Repo, "heads/"+head.Branch)
}

// ref reads from git itself. The list of branches is updated some time after a push.
func (c client) ref(ctx context.Context, repo, ref string) (string, error) {
	type reference struct {
		Ref    string
		Object struct{ SHA string }
	}
	var refs []reference // all that begin so
	err := c.api.Get(ctx, repoPath(repo)+"/git/refs/"+forge.EscapePath(ref), &refs)
	for _, found := range refs {
		if found.Ref == "refs/"+ref {
			return found.Object.SHA, nil
		}
	}
	return "", cmp.Or[error](err, &forge.APIError{Status: http.StatusNotFound})
}

func branchPath(repo, branch string) string {
	return repoPath(repo) + "/branches/" + forge.EscapePath(branch)
}

func (c client) CreateBranch(ctx context.Context, head forge.Head, commit string) error {
	request := object{"new_branch_name": head.Branch, "old_ref_name": commit}
	return c.api.Send(ctx, http.MethodPost, repoPath(head.Repo)+"/branches", request, nil)
}

func (c client) DeleteBranch(ctx context.Context, head forge.Head) error {
	return c.api.Send(ctx, http.MethodDelete, branchPath(head.Repo, head.Branch), nil, nil)
}
