package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	githubMaxTitle = 256
	githubMaxBody  = 65536
)

func (g *GitHub) addPullRoutes() {
	const pullPath = githubRepoPath + "/pulls/{number}"
	const issuePath = githubRepoPath + "/issues/{number}"
	g.route("POST"+githubRepoPath+"/pulls", parameters{
		"title":                 required(aString),
		"head":                  required(aString),
		"base":                  required(aString),
		"body":                  aString,
		"draft":                 aBoolean,
		"maintainer_can_modify": aBoolean,
	}, g.inRepo(g.createPull))
	g.route("PATCH"+pullPath, parameters{
		"title": aString,
		"body":  aString,
		"base":  aString,
		"state": oneOf(stateOpen, stateClosed),
	}, g.inPull(g.updatePull))
	g.route("PUT"+pullPath+"/merge", parameters{
		"sha":          aString,
		"merge_method": oneOf("merge", "squash", "rebase"),
	}, g.inPull(g.mergePull))
	g.route("GET"+pullPath+"/requested_reviewers", nil, g.inPull(g.listRequestedReviewers))
	g.route("POST"+pullPath+"/requested_reviewers", parameters{"reviewers": aList, "team_reviewers": aList}, g.inPull(g.requestReviewers))
	g.route("POST"+issuePath+"/labels", parameters{"labels": required(aList)}, g.inPull(g.addLabels))
	g.route("POST"+issuePath+"/assignees", parameters{"assignees": aList}, g.inPull(g.addAssignees))
	g.route("POST"+issuePath+"/comments", parameters{"body": required(aString)}, g.inPull(g.addComment))
	g.route("GET"+issuePath+"/comments", paged(nil), g.inPull(g.listComments))
	g.route("GET /api/v3/repositories/{id}/issues/{number}/comments", paged(nil), g.inPull(g.listComments))
}

func (g *GitHub) inPull(handle func(*call, *pull) answer) handler {
	return g.inRepo(func(c *call, r *repository) answer {
		p := r.pull(c.PathValue("number"))
		if p == nil {
			return githubNotFound
		}
		return handle(c, p)
	})
}

func validationFailed(problem object) answer {
	problem["resource"] = "PullRequest"
	return answer{http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{problem}}}
}

func invalidField(name string) answer {
	return validationFailed(object{"field": name, "code": "invalid"})
}

func customFailure(format string, args ...any) answer {
	return validationFailed(object{"code": "custom", "message": fmt.Sprintf(format, args...)})
}

// githubTextProblem says what is wrong with the title or body of a call, if anything.
func githubTextProblem(c *call) string {
	for name, limit := range map[string]int{"title": githubMaxTitle, "body": githubMaxBody} {
		if utf8.RuneCountInString(c.text(name)) > limit {
			return fmt.Sprintf("%s is too long (maximum is %d characters)", name, limit)
		}
	}
	if c.has("title") && strings.TrimSpace(c.text("title")) == "" {
		return "title can't be blank"
	}
	return ""
}

func pullNodeID(p *pull) string { return fmt.Sprintf("PR_%d", p.id) }

func githubLabel(name string) object { return object{"name": name} }

func githubPull(p *pull) object {
	end := func(r *repository, branch, commit string) object {
		return object{"label": r.owner + ":" + branch, "ref": branch, "sha": commit, "repo": githubRepoSummary(r)}
	}
	state := stateClosed
	if p.isOpen() {
		state = stateOpen
	}
	return object{
		"id":       p.id,
		"node_id":  pullNodeID(p),
		"number":   p.number,
		"html_url": p.url(),
		"state":    state,
		"title":    p.title,
		"body":     orNull(p.body),
		"draft":    p.draft,
		"user":     githubAccount(p.author),
		"labels":   each(p.labels, githubLabel),
		"head":     end(p.source, p.branch, p.head()),
		"base":     end(p.repo, p.base, p.baseCommit),
	}
}

func (g *GitHub) createPull(c *call, r *repository) answer {
	source := r
	branch := c.text("head")
	base := c.text("base")
	if owner, name, qualified := strings.Cut(branch, ":"); qualified {
		source = g.relative(r, owner)
		branch = name
	}
	switch {
	case githubTextProblem(c) != "":
		return customFailure("%s", githubTextProblem(c))
	case !r.hasBranch(base):
		return invalidField("base")
	case source == nil || !source.hasBranch(branch):
		return invalidField("head")
	case source.roleOf(c.user) < writer && !r.inOrganisation():
		return customFailure("must be a collaborator")
	case r.openPull(source, branch, base) != nil:
		return customFailure("A pull request already exists for %s:%s.", source.owner, branch)
	case r.network.contains(r.branches[base], source.branches[branch]):
		return customFailure("No commits between %s and %s", base, branch)
	}
	p := r.addPull(c.user, source, branch, base)
	p.title = strings.TrimSpace(c.text("title"))
	p.body = c.text("body")
	p.draft = c.flag("draft")
	return created(githubPull(p))
}

func (g *GitHub) updatePull(c *call, p *pull) answer {
	base := cmp.Or(c.text("base"), p.base)
	reopens := c.text("state") == stateOpen && !p.isOpen()
	mayDuplicate := reopens || base != p.base
	switch {
	case !p.editableBy(c.user):
		return refusal(http.StatusForbidden, "Must have admin rights to Repository.")
	case githubTextProblem(c) != "":
		return customFailure("%s", githubTextProblem(c))
	case base != p.base && !p.isOpen():
		return customFailure("Cannot change the base branch of a closed pull request.")
	case base != p.base && !p.repo.hasBranch(base):
		return invalidField("base")
	case mayDuplicate && p.repo.openPull(p.source, p.branch, base) != nil:
		return customFailure("A pull request already exists for %s:%s.", p.source.owner, p.branch)
	case reopens && whyNotReopen(p) != "":
		return customFailure("state cannot be changed. %s", whyNotReopen(p))
	}
	p.title = cmp.Or(strings.TrimSpace(c.text("title")), p.title)
	if c.has("body") {
		p.body = c.text("body")
	}
	if base != p.base {
		p.retarget(base)
	}
	if reopens {
		p.open()
	}
	if c.text("state") == stateClosed && p.isOpen() {
		p.finish(stateClosed)
	}
	return success(githubPull(p))
}

func whyNotReopen(p *pull) string {
	switch {
	case p.state == stateMerged:
		return "The pull request cannot be reopened."
	case !p.hasBranches():
		return "The " + p.branch + " branch has been deleted."
	case !p.repo.network.contains(p.source.branches[p.branch], p.head()):
		return "The " + p.branch + " branch was force-pushed or recreated."
	}
	return ""
}

func (g *GitHub) mergePull(c *call, p *pull) answer {
	notAllowed := func(why string) answer { return refusal(http.StatusMethodNotAllowed, why) }
	style := cmp.Or(c.text("merge_method"), "merge")
	switch {
	case p.repo.roleOf(c.user) < writer:
		return githubNotFound
	case !p.isOpen() || p.conflicts():
		return notAllowed("Pull Request is not mergeable")
	case p.draft:
		return notAllowed("Pull Request is still a draft")
	case c.has("sha") && c.text("sha") != p.head():
		return refusal(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case style == "merge" && p.base == mainBranch && g.settings[p.repo].LinearHistory:
		return notAllowed("Merge commits are not allowed on this repository.")
	case g.usesQueue(p):
		return notAllowed("Changes must be made through the merge queue")
	case p.repo.roleOf(c.user) < administrator && g.unmetRule(p) != "":
		return notAllowed(g.unmetRule(p))
	}
	if !p.merge(style) {
		return notAllowed("This branch can't be rebased")
	}
	return success(object{"sha": p.mergeCommit, "merged": true, "message": "Pull Request successfully merged"})
}

// listRequestedReviewers leaves out those who have given their review.
func (g *GitHub) listRequestedReviewers(_ *call, p *pull) answer {
	users := []object{}
	teams := []object{}
	for _, name := range p.awaited {
		if _, slug, isTeam := strings.Cut(name, "/"); isTeam {
			teams = append(teams, object{"slug": slug})
		} else {
			users = append(users, githubAccount(name))
		}
	}
	return success(object{"users": users, "teams": teams})
}

func (g *GitHub) requestReviewers(c *call, p *pull) answer {
	if p.repo.roleOf(c.user) < writer {
		return refusal(http.StatusForbidden, "Must have push access to request reviews.")
	}
	stranger := unprocessable("Reviews may only be requested from collaborators. " +
		"One or more of the users or teams you specified is not a collaborator of the " + p.repo.path() + " repository.")
	var asked []string
	for _, user := range c.list("reviewers") {
		user = strings.ToLower(user)
		if user == p.author {
			return unprocessable("Review cannot be requested from pull request author.")
		}
		if !slices.Contains(accounts, user) {
			return stranger
		}
		asked = append(asked, user)
	}
	for _, slug := range c.list("team_reviewers") {
		if slug != "devs" || !p.repo.inOrganisation() {
			return stranger
		}
		asked = append(asked, p.repo.owner+"/"+slug)
	}
	p.askReviewers(asked...)
	return created(githubPull(p))
}
