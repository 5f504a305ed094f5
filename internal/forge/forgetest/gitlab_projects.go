package forgetest

import (
	"cmp"
	"net/http"
	"path"
	"strings"
)

const gitlabProjectPath = " /api/v4/projects/{id}"

func (g *GitLab) addProjectRoutes() {
	g.route("GET /api/v4/user", nil, func(c *call) answer { return success(gitlabUser(c.user)) })
	g.route("GET /api/v4/users", paged(parameters{"username": aString}), g.listUsers)
	order := parameters{"order_by": required(oneOf("id")), "sort": required(oneOf("asc"))}
	g.route("GET /api/v4/users/{owner}/projects", paged(order), g.listUserProjects)
	// No project is shared here, so asking for those is not imitated.
	ofGroup := paged(order)
	ofGroup["with_shared"] = required(oneOf("false"))
	ofGroup["include_subgroups"] = aFlag
	g.route("GET /api/v4/groups/{owner}/projects", ofGroup, g.listGroupProjects)
	g.route("GET"+gitlabProjectPath, nil, g.inProject(g.getProject))
	g.route("GET"+gitlabProjectPath+"/forks", paged(parameters{"owned": aFlag}), g.inProject(g.listForks))
	g.route("POST"+gitlabProjectPath+"/fork", parameters{"name": aString, "path": aString}, g.inProject(g.fork))
	g.route("GET"+gitlabProjectPath+"/repository/branches/{branch}", nil, g.inProject(g.getBranch))
	g.route("POST"+gitlabProjectPath+"/repository/branches", parameters{"branch": required(aString), "ref": required(aString)}, g.inProject(g.createBranch))
	g.route("DELETE"+gitlabProjectPath+"/repository/branches/{branch}", nil, g.inProject(g.deleteBranch))
	g.route("GET"+gitlabProjectPath+"/repository/commits/{sha}", parameters{"stats": aFlag}, g.inProject(g.getCommit))
}

func (g *GitLab) inProject(handle func(*call, *repository) answer) handler {
	return func(c *call) answer {
		r := cmp.Or(g.find(c.PathValue("id")), g.findByID(c.PathValue("id")))
		if r == nil {
			return gitlabNotFound("Project")
		}
		return handle(c, r)
	}
}

func gitlabUser(name string) object {
	return object{"id": accountID(name), "username": name, "name": name, "state": "active"}
}

func (g *GitLab) listUsers(c *call) answer {
	users := filter(accounts, func(name string) bool {
		return !c.has("username") || strings.EqualFold(name, c.text("username"))
	})
	return g.list(c, each(users, gitlabUser))
}

func (g *GitLab) listUserProjects(c *call) answer {
	owner := strings.ToLower(c.PathValue("owner"))
	if accountID(owner) == 0 {
		return gitlabNotFound("User")
	}
	repos, _ := g.ownedBy(owner, false)
	return g.list(c, each(repos, g.project))
}

func (g *GitLab) listGroupProjects(c *call) answer {
	owner := strings.ToLower(c.PathValue("owner"))
	repos, exists := g.ownedBy(owner, c.flag("include_subgroups"))
	if !exists || accountID(owner) > 0 {
		return gitlabNotFound("Group")
	}
	return g.list(c, each(repos, g.project))
}

func gitlabProjectSummary(r *repository) object {
	kind := "user"
	if r.inOrganisation() {
		kind = "group"
	}
	return object{
		"id":                  r.id,
		"name":                r.name,
		"path":                r.name,
		"path_with_namespace": r.path(),
		"namespace":           object{"kind": kind, "path": path.Base(r.owner), "full_path": r.owner},
		"default_branch":      mainBranch,
		"visibility":          "private",
		"web_url":             r.url(),
		"http_url_to_repo":    r.url() + ".git",
		"ssh_url_to_repo":     "git@127.0.0.1:" + r.path() + ".git",
	}
}

func (g *GitLab) project(r *repository) object {
	project := gitlabProjectSummary(r)
	project["archived"] = r.traits.Archived
	project["topics"] = each(r.traits.Topics, strings.Clone)
	project["mirror"] = false
	project["empty_repo"] = r.copying > 0 || len(r.branches) == 0
	project["squash_option"] = "default_off"
	project["merge_trains_enabled"] = g.settings[r].MergeTrains
	project["merge_pipelines_enabled"] = g.settings[r].MergeTrains || g.settings[r].MergedResults
	project["only_allow_merge_if_pipeline_succeeds"] = needsPipeline(r)
	project["allow_merge_on_skipped_pipeline"] = false
	project["import_status"] = importStatus(r)
	project["merge_method"] = "merge"
	if fastForwards(r) {
		project["merge_method"] = "ff"
	}
	if !r.inOrganisation() {
		project["owner"] = gitlabUser(r.owner)
	}
	if r.parent != nil {
		project["forked_from_project"] = gitlabProjectSummary(r.parent)
	}
	return project
}

func importStatus(r *repository) string {
	switch {
	case r.parent == nil:
		return "none"
	case r.copying > 1:
		return "scheduled"
	case r.copying > 0:
		return "started"
	}
	return "finished"
}

// projectFor adds the user's access, which in a group comes from the group alone.
func (g *GitLab) projectFor(r *repository, user string) object {
	levels := map[role]int{reader: 20, writer: 30, administrator: 50}
	access := object{"access_level": levels[r.roleOf(user)]}
	project := g.project(r)
	project["permissions"] = object{"project_access": access, "group_access": nil}
	if r.inOrganisation() {
		project["permissions"] = object{"project_access": nil, "group_access": access}
	}
	return project
}

func (g *GitLab) getProject(c *call, r *repository) answer {
	project := g.projectFor(r, c.user)
	r.stillCopying()
	return success(project)
}

func (g *GitLab) listForks(c *call, r *repository) answer {
	forks := filter(r.forks, func(fork *repository) bool { return !c.flag("owned") || fork.owner == c.user })
	return g.list(c, each(forks, func(fork *repository) object { return g.projectFor(fork, c.user) }))
}

func (g *GitLab) fork(c *call, r *repository) answer {
	forkPath := c.user + "/" + cmp.Or(c.text("path"), r.name)
	// Names must be unique too, and here a project's name is its path.
	if g.find(forkPath) != nil || g.find(c.user+"/"+cmp.Or(c.text("name"), r.name)) != nil {
		return refusal(http.StatusConflict, []string{"Project namespace name has already been taken", "Name has already been taken", "Path has already been taken"})
	}
	return created(g.project(g.addFork(r, forkPath)))
}

func (g *GitLab) getBranch(c *call, r *repository) answer {
	branch := c.PathValue("branch")
	if r.stillCopying() || !r.hasBranch(branch) {
		return gitlabNotFound("Branch")
	}
	protected := branch == mainBranch && r.rules != nil
	role := r.roleOf(c.user)
	return success(object{
		"name":      branch,
		"default":   branch == mainBranch,
		"protected": protected,
		"can_push":  role == administrator || role == writer && !protected,
		"commit":    object{"id": r.branches[branch]},
	})
}

func (g *GitLab) createBranch(c *call, r *repository) answer {
	branch := c.text("branch")
	commit := cmp.Or(r.branches[c.text("ref")], c.text("ref"))
	_, exists := r.network.parents(commit)
	switch {
	case r.roleOf(c.user) < writer:
		return gitlabForbidden
	case r.hasBranch(branch):
		return refusal(http.StatusBadRequest, "Branch already exists")
	case !exists:
		return refusal(http.StatusBadRequest, "Invalid reference name: "+commit)
	}
	r.setBranch(branch, commit)
	return created(object{"name": branch, "commit": object{"id": commit}})
}

func (g *GitLab) deleteBranch(c *call, r *repository) answer {
	branch := c.PathValue("branch")
	switch {
	case r.roleOf(c.user) < writer:
		return gitlabForbidden
	case !r.hasBranch(branch):
		return gitlabNotFound("Branch")
	case branch == mainBranch:
		return refusal(http.StatusBadRequest, "The default branch of a project cannot be deleted.")
	}
	r.setBranch(branch, "")
	return answer{status: http.StatusNoContent}
}

func (g *GitLab) getCommit(c *call, r *repository) answer {
	commit := cmp.Or(r.branches[c.PathValue("sha")], c.PathValue("sha"))
	if !commitID.MatchString(commit) {
		return gitlabNotFound("Commit")
	}
	parents, exists := r.network.parents(commit)
	if !exists {
		return gitlabNotFound("Commit")
	}
	return success(object{"id": commit, "short_id": commit[:8], "parent_ids": parents})
}
