package forgetest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	gitlabRequestPath = gitlabProjectPath + "/merge_requests/{iid}"
	gitlabMaxTitle    = 255
)

var (
	gitlabStates = map[string]string{stateOpen: "opened", stateMerged: "merged", stateClosed: "closed"}
	draftPrefix  = regexp.MustCompile(`(?i)^(\[draft\]|\(draft\)|draft:)\s*`)
)

func (g *GitLab) addMergeRequestRoutes() {
	g.route("GET"+gitlabProjectPath+"/merge_requests", paged(parameters{
		"state":         oneOf("opened", "closed", "locked", "merged", "all"),
		"source_branch": aString,
		"target_branch": aString,
		"order_by":      oneOf("created_at"),
		"sort":          oneOf("asc", "desc"),
	}), g.inProject(g.listRequests))
	g.route("POST"+gitlabProjectPath+"/merge_requests", parameters{
		"title":                required(aString),
		"source_branch":        required(aString),
		"target_branch":        required(aString),
		"target_project_id":    aNumber,
		"description":          aString,
		"labels":               anything,
		"reviewer_ids":         anything,
		"allow_collaboration":  aFlag,
		"remove_source_branch": oneOf("false"),
	}, g.inProject(g.createRequest))
	g.route("PUT"+gitlabRequestPath, parameters{
		"title":         aString,
		"description":   aString,
		"target_branch": aString,
		"state_event":   oneOf("close", "reopen"),
		"labels":        anything,
		"add_labels":    anything,
		"squash":        aFlag,
		"assignee_ids":  anything,
		"reviewer_ids":  anything,
	}, g.inRequest(g.updateRequest))
	g.route("GET"+gitlabRequestPath, nil, g.inRequest(g.getRequest))
	g.route("GET"+gitlabRequestPath+"/reviewers", paged(nil), g.inRequest(g.listReviewers))
	g.route("GET"+gitlabRequestPath+"/approvals", nil, g.inRequest(g.getApprovals))
}

func (g *GitLab) inRequest(handle func(*call, *pull) answer) handler {
	return g.inProject(func(c *call, r *repository) answer {
		p := r.pull(c.PathValue("iid"))
		if p == nil {
			return refusal(http.StatusNotFound, "404 Not found")
		}
		return handle(c, p)
	})
}

func gitlabRequestSummary(p *pull) object {
	title := p.title
	if p.draft {
		title = "Draft: " + title
	}
	return object{
		"id":          p.id,
		"iid":         p.number,
		"project_id":  p.repo.id,
		"title":       title,
		"description": orNull(p.body),
		"state":       gitlabStates[p.state],
		"created_at":  timeOf(p.id),
		"web_url":     p.url(),
	}
}

// listedRequest is what a list shows, which starts no search for conflicts and has no pipeline.
func (g *GitLab) listedRequest(p *pull) object {
	request := gitlabRequestSummary(p)
	maps.Copy(request, object{
		"author":                       gitlabUser(p.author),
		"reviewers":                    each(gitlabReviewers(p), gitlabUser),
		"labels":                       each(slices.Sorted(slices.Values(p.labels)), strings.Clone),
		"draft":                        p.draft,
		"source_project_id":            p.source.id,
		"source_branch":                p.branch,
		"target_project_id":            p.repo.id,
		"target_branch":                p.base,
		"sha":                          p.head(),
		"merge_commit_sha":             orNull(p.mergeCommit),
		"merge_when_pipeline_succeeds": p.queued != nil || p.autoMerge != nil,
		"assignees":                    each(p.assignees, gitlabUser),
		"merge_status":                 "unchecked",
		"detailed_merge_status":        "unchecked",
		"has_conflicts":                false,
	})
	if p.checked || !p.isOpen() {
		request["detailed_merge_status"] = g.mergeStatus(p)
		request["merge_status"] = "can_be_merged"
		// GitLab counts having nothing to merge as a conflict.
		if p.isEmpty() || p.conflicts() {
			request["merge_status"] = "cannot_be_merged"
			request["has_conflicts"] = true
		}
	}
	return request
}

func (g *GitLab) request(p *pull, user string) object {
	request := g.listedRequest(p)
	if request["merge_status"] == "unchecked" {
		request["merge_status"] = "checking"
		request["detailed_merge_status"] = "checking"
	}
	request["user"] = object{"can_merge": p.repo.roleOf(user) >= writer}
	request["diff_refs"] = object{"base_sha": p.repo.network.ask("merge-base", p.baseCommit, p.head()), "head_sha": p.head()}
	request["head_pipeline"] = nil
	if latest := g.headPipeline(p); latest != nil {
		request["head_pipeline"] = latest.show()
	}
	return request
}

func (g *GitLab) getRequest(c *call, p *pull) answer {
	request := g.request(p, c.user)
	p.look()
	return success(request)
}

func (g *GitLab) listRequests(c *call, r *repository) answer {
	allows := func(name, value string) bool { return c.text(name) == "" || c.text(name) == value }
	pulls := filter(r.pulls, func(p *pull) bool {
		inState := allows("state", "all") || allows("state", gitlabStates[p.state])
		return inState && allows("source_branch", p.branch) && allows("target_branch", p.base)
	})
	if c.text("sort") != "asc" {
		slices.Reverse(pulls)
	}
	return g.list(c, each(pulls, g.listedRequest))
}

func invalidAttribute(name, problem string) answer {
	return refusal(http.StatusBadRequest, object{name: []string{problem}})
}

func duplicateRequest(other *pull) answer {
	problem := fmt.Sprintf("Another open merge request already exists for this source branch: !%d", other.number)
	return refusal(http.StatusConflict, []string{problem})
}

func gitlabTitleProblem(c *call) string {
	switch title := strings.TrimSpace(c.text("title")); {
	case c.has("title") && title == "":
		return "can't be blank"
	case utf8.RuneCountInString(title) > gitlabMaxTitle:
		return fmt.Sprintf("is too long (maximum is %d characters)", gitlabMaxTitle)
	}
	return ""
}

// createRequest is sent to the project that has the branch.
func (g *GitLab) createRequest(c *call, source *repository) answer {
	target := source
	branch := c.text("source_branch")
	base := c.text("target_branch")
	if c.has("target_project_id") {
		target = g.findByID(c.text("target_project_id"))
	}
	switch {
	case source.roleOf(c.user) < writer:
		return gitlabForbidden
	case target == nil:
		return gitlabNotFound("Project")
	case target.network != source.network:
		return refusal(http.StatusUnprocessableEntity, []string{"Source project is not a fork of the target project"})
	case target == source && branch == base:
		return refusal(http.StatusUnprocessableEntity, []string{"You can't use same project/branch for source and target"})
	case target.openPull(source, branch, base) != nil:
		return duplicateRequest(target.openPull(source, branch, base))
	case gitlabTitleProblem(c) != "":
		return invalidAttribute("title", gitlabTitleProblem(c))
	}
	late := source.fresh[branch] && (g.settings[source].LateBranches || g.settings[target].LateBranches)
	delete(source.fresh, branch)
	switch {
	case late || !source.hasBranch(branch):
		return invalidAttribute("source_branch", "does not exist")
	case !target.hasBranch(base):
		return invalidAttribute("target_branch", "does not exist")
	}
	p := target.addPull(c.user, source, branch, base)
	p.squashes = g.settings[target].Squashes
	g.edit(c, p)
	return created(g.request(p, c.user))
}

func (g *GitLab) updateRequest(c *call, p *pull) answer {
	base := cmp.Or(c.text("target_branch"), p.base)
	reopens := c.text("state_event") == "reopen" && p.state == stateClosed
	mayDuplicate := reopens || base != p.base
	switch {
	case len(c.arguments) == 0:
		return badParameter("at least one parameter must be provided")
	case !p.editableBy(c.user):
		return gitlabForbidden
	case gitlabTitleProblem(c) != "":
		return invalidAttribute("title", gitlabTitleProblem(c))
	case base != p.base && !p.repo.hasBranch(base):
		return invalidAttribute("target_branch", "does not exist")
	case mayDuplicate && p.repo.openPull(p.source, p.branch, base) != nil:
		return duplicateRequest(p.repo.openPull(p.source, p.branch, base))
	}
	if base != p.base && p.isOpen() {
		p.retarget(base)
	}
	g.edit(c, p)
	changeState(p, c.text("state_event"))
	return success(g.request(p, c.user))
}

// changeState ignores an event that does not apply, as GitLab does.
func changeState(p *pull, event string) {
	switch {
	case event == "close" && p.isOpen():
		p.finish(stateClosed)
	case event == "reopen" && p.state == stateClosed && p.hasBranches():
		p.open()
	}
}

func setTitle(p *pull, title string) {
	title = strings.TrimSpace(title)
	p.draft = draftPrefix.MatchString(title)
	p.title = draftPrefix.ReplaceAllString(title, "")
}

// edit sets the attributes that creating and updating share.
func (g *GitLab) edit(c *call, p *pull) {
	if c.has("title") {
		setTitle(p, c.text("title"))
	}
	if c.has("squash") {
		p.squashes = c.flag("squash")
	}
	// Those below Developer get no error for what they may not set.
	if p.repo.roleOf(c.user) >= writer {
		setLabels(c, p)
		setReviewers(c, p)
		setAssignees(c, p)
	}
	if c.has("description") {
		text, actions := extractQuickActions(c.text("description"))
		p.body = text
		g.carryOut(actions, p, c.user)
	}
}

func setLabels(c *call, p *pull) {
	if c.has("labels") {
		p.labels = union(nil, commaList(c, "labels")...)
	}
	p.labels = union(p.labels, commaList(c, "add_labels")...)
}
