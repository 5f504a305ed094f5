package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

const githubRepoPath = " /api/v3/repos/{owner}/{repo}"

func (g *GitHub) addRepoRoutes() {
	g.route("GET"+githubRepoPath, nil, g.inRepo(g.getRepo))
	g.route("POST"+githubRepoPath+"/forks", parameters{"name": aString, "default_branch_only": aBoolean}, g.inRepo(g.fork))
	g.route("GET"+githubRepoPath+"/git/ref/heads/{branch...}", nil, g.inRepo(g.getRef))
	g.route("POST"+githubRepoPath+"/git/refs", parameters{"ref": required(aString), "sha": required(aString)}, g.inRepo(g.createRef))
	g.route("DELETE"+githubRepoPath+"/git/refs/heads/{branch...}", nil, g.inRepo(g.deleteRef))
}

func (g *GitHub) inRepo(handle func(*call, *repository) answer) handler {
	return func(c *call) answer {
		r := g.find(c.PathValue("owner") + "/" + c.PathValue("repo"))
		if id := c.PathValue("id"); id != "" {
			r = g.findByID(id)
		}
		if r == nil {
			return githubNotFound
		}
		return handle(c, r)
	}
}

func unprocessable(message string) answer { return refusal(http.StatusUnprocessableEntity, message) }

func githubAccount(name string) object {
	if id := accountID(name); id > 0 {
		return object{"id": id, "login": name, "type": "User"}
	}
	return object{"id": len(accounts) + 1, "login": name, "type": "Organization"}
}

func githubRepoSummary(r *repository) object {
	return object{
		"id":             r.id,
		"name":           r.name,
		"full_name":      r.path(),
		"owner":          githubAccount(r.owner),
		"private":        true,
		"fork":           r.parent != nil,
		"archived":       r.traits.Archived,
		"default_branch": mainBranch,
		"html_url":       r.url(),
		"clone_url":      r.url() + ".git",
		"ssh_url":        "git@127.0.0.1:" + r.path() + ".git",
	}
}

func githubRepo(r *repository, user string) object {
	repo := githubRepoSummary(r)
	role := r.roleOf(user)
	repo["allow_forking"] = true
	repo["permissions"] = object{
		"admin":    role >= administrator,
		"maintain": role >= administrator,
		"push":     role >= writer,
		"triage":   role >= writer,
		"pull":     true,
	}
	if role >= writer {
		repo["allow_merge_commit"] = true
		repo["allow_squash_merge"] = true
		repo["allow_rebase_merge"] = true
		repo["delete_branch_on_merge"] = false
	}
	for ancestor := r.parent; ancestor != nil; ancestor = ancestor.parent {
		repo["parent"] = githubRepoSummary(r.parent)
		repo["source"] = githubRepoSummary(ancestor)
	}
	return repo
}

func (g *GitHub) getRepo(c *call, r *repository) answer { return success(githubRepo(r, c.user)) }

// relative finds the repository of the same network that an account has. There is at most one.
func (g *GitHub) relative(r *repository, owner string) *repository {
	if strings.EqualFold(r.owner, owner) {
		return r
	}
	return first(g.repos, func(other *repository) bool {
		return other.network == r.network && strings.EqualFold(other.owner, owner)
	})
}

func (g *GitHub) fork(c *call, r *repository) answer {
	if len(r.branches) == 0 {
		return refusal(http.StatusForbidden, "The repository exists, but it contains no Git content. Empty repositories cannot be forked.")
	}
	fork := g.relative(r, c.user)
	if fork == nil {
		wanted := c.user + "/" + cmp.Or(c.text("name"), r.name)
		path := wanted
		for n := 1; g.find(path) != nil; n++ {
			path = fmt.Sprintf("%s-%d", wanted, n)
		}
		fork = g.addFork(r, path)
		for branch := range r.branches {
			if branch != mainBranch && c.flag("default_branch_only") {
				fork.setBranch(branch, "")
			}
		}
	}
	return answer{http.StatusAccepted, githubRepo(fork, c.user)}
}

var githubEmptyRepo = refusal(http.StatusConflict, "Git Repository is empty.")

func (g *GitHub) getRef(c *call, r *repository) answer {
	branch := c.PathValue("branch")
	switch {
	case r.stillCopying() || len(r.branches) == 0:
		return githubEmptyRepo
	case !r.hasBranch(branch):
		return githubNotFound
	}
	return success(githubRef(r, branch))
}

func githubRef(r *repository, branch string) object {
	return object{
		"ref":    "refs/heads/" + branch,
		"object": object{"type": "commit", "sha": r.branches[branch]},
	}
}

func (g *GitHub) createRef(c *call, r *repository) answer {
	branch, isBranch := strings.CutPrefix(c.text("ref"), "refs/heads/")
	_, exists := r.network.parents(c.text("sha"))
	switch {
	case r.roleOf(c.user) < writer:
		return githubNotFound
	case !isBranch:
		return g.dialect.invalid("ref")
	case !exists:
		return unprocessable("Object does not exist")
	case r.hasBranch(branch):
		return unprocessable("Reference already exists")
	}
	r.setBranch(branch, c.text("sha"))
	return created(githubRef(r, branch))
}

func (g *GitHub) deleteRef(c *call, r *repository) answer {
	branch := c.PathValue("branch")
	switch {
	case r.roleOf(c.user) < writer:
		return githubNotFound
	case r.stillCopying() || len(r.branches) == 0:
		return githubEmptyRepo
	case !r.hasBranch(branch):
		return unprocessable("Reference does not exist")
	case branch == mainBranch:
		return unprocessable("Cannot delete the default branch")
	case first(r.outgoing, func(p *pull) bool { return p.branch == branch && p.queued != nil }) != nil:
		return unprocessable("Branches that are queued for merging cannot be updated.")
	}
	r.setBranch(branch, "")
	return answer{status: http.StatusNoContent}
}
