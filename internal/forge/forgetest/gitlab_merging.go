package forgetest

import "net/http"

func (g *GitLab) addMergingRoutes() {
	const trainPath = gitlabProjectPath + "/merge_trains/merge_requests/{iid}"
	g.route("PUT"+gitlabRequestPath+"/merge", parameters{
		"sha":                          aString,
		"squash":                       aFlag,
		"auto_merge":                   aFlag,
		"merge_when_pipeline_succeeds": aFlag,
		"should_remove_source_branch":  aFlag,
	}, g.inRequest(g.mergeRequest))
	g.route("POST"+gitlabRequestPath+"/cancel_merge_when_pipeline_succeeds", nil, g.inRequest(g.cancelAutoMerge))
	g.route("GET"+trainPath, nil, g.inRequest(g.getCar))
	g.route("POST"+trainPath, parameters{
		"sha":                    aString,
		"squash":                 aFlag,
		"auto_merge":             aFlag,
		"when_pipeline_succeeds": aFlag,
	}, g.inRequest(g.boardTrain))
}

// These two are settings of the project, so they hold for every target branch.

func needsPipeline(r *repository) bool { return r.rules != nil && len(r.rules.Checks) > 0 }

func fastForwards(r *repository) bool { return r.rules != nil && r.rules.UpToDate }

// mergeStatus names the first of GitLab's checks that fails. The pipeline's is the last.
func (g *GitLab) mergeStatus(p *pull) string {
	switch {
	case p.changesRequested():
		return "requested_changes"
	case p.lacksApprovals():
		return "not_approved"
	case !p.isOpen():
		return "not_open"
	case p.draft:
		return "draft_status"
	case p.isEmpty():
		return "commits_status"
	case p.conflicts():
		return "conflict"
	case fastForwards(p.repo) && !g.settings[p.repo].MergeTrains && p.isBehind():
		return "need_rebase"
	case !needsPipeline(p.repo):
		return "mergeable"
	}
	switch current := g.pipelineOf(p, p.head()); {
	case current == nil || current.status() == "failed":
		return "ci_must_pass"
	case current.status() != "success":
		return "ci_still_running"
	}
	return "mergeable"
}

func mergeStyle(p *pull, squash bool) string {
	switch {
	case squash, p.squashes:
		return "squash"
	case fastForwards(p.repo):
		return "fast-forward"
	}
	return "merge"
}

func movedOn(c *call, p *pull) bool { return c.has("sha") && c.text("sha") != p.head() }

func wrongCommit(p *pull) answer {
	return refusal(http.StatusConflict, "SHA does not match HEAD of source branch: "+p.head())
}

func (g *GitLab) mergeRequest(c *call, p *pull) answer {
	asksForAutoMerge := c.flag("auto_merge") || c.flag("merge_when_pipeline_succeeds")
	switch {
	case p.repo.roleOf(c.user) < writer:
		return gitlabUnauthorized
	case movedOn(c, p):
		return wrongCommit(p)
	case asksForAutoMerge && g.waits(p):
		p.autoMerge = &mergeOrder{c.user, mergeStyle(p, c.flag("squash"))}
		return success(g.request(p, c.user))
	case g.mergeStatus(p) != "mergeable":
		return refusal(http.StatusMethodNotAllowed, "405 Method Not Allowed")
	}
	if !p.merge(mergeStyle(p, c.flag("squash"))) {
		return refusal(http.StatusUnprocessableEntity, "Branch cannot be merged")
	}
	if c.flag("should_remove_source_branch") && p.source.roleOf(c.user) >= writer {
		p.source.setBranch(p.branch, "")
	}
	return success(g.request(p, c.user))
}

// waits reports whether auto-merge has something to wait for. That includes a
// running pipeline that no rule asks for.
func (g *GitLab) waits(p *pull) bool {
	current := g.pipelineOf(p, p.head())
	isRunning := current != nil && current.status() != "success" && current.status() != "failed"
	return p.isOpen() && (isRunning || g.mergeStatus(p) != "mergeable")
}

func (g *GitLab) mergeIfDue(p *pull) {
	current := g.pipelineOf(p, p.head())
	pipelineAllows := current == nil || current.status() == "success"
	if g.mergeStatus(p) == "mergeable" && pipelineAllows {
		p.carryOutAutoMerge(g.settings[p.repo].MergeTrains)
	}
}

// cancelAutoMerge tells of a refusal in the body alone.
func (g *GitLab) cancelAutoMerge(c *call, p *pull) answer {
	switch {
	case !p.editableBy(c.user):
		return gitlabUnauthorized
	case p.autoMerge == nil && p.queued == nil:
		return created(object{"status": "error", "message": "Can't cancel the automatic merge", "http_status": http.StatusNotAcceptable})
	}
	p.autoMerge, p.queued = nil, nil
	return created(object{"status": "success"})
}

func trainCar(p *pull) object {
	return object{
		"id":            p.queued.id,
		"merge_request": gitlabRequestSummary(p),
		"user":          gitlabUser(p.queued.user),
		"pipeline":      nil,
		"target_branch": p.base,
		"status":        "idle",
		"created_at":    timeOf(p.queued.id),
	}
}

func (g *GitLab) getCar(c *call, p *pull) answer {
	switch {
	case p.repo.roleOf(c.user) < writer:
		return gitlabForbidden
	case p.queued == nil:
		return gitlabNotFound("Merge Train Merge Request")
	}
	return success(trainCar(p))
}

// boardTrain answers with the whole train.
func (g *GitLab) boardTrain(c *call, p *pull) answer {
	asksForAutoMerge := c.flag("auto_merge") || c.flag("when_pipeline_succeeds")
	switch {
	case p.repo.roleOf(c.user) < writer:
		return gitlabForbidden
	case movedOn(c, p):
		return wrongCommit(p)
	case p.queued != nil || p.autoMerge != nil:
		return refusal(http.StatusConflict, "Merge request is already set to Auto-Merge")
	case g.settings[p.repo].MergeTrains && asksForAutoMerge && g.waits(p):
		p.autoMerge = &mergeOrder{c.user, mergeStyle(p, c.flag("squash"))}
		return answer{http.StatusAccepted, g.list(c, each(p.repo.queue(), trainCar)).body}
	case !g.settings[p.repo].MergeTrains || g.mergeStatus(p) != "mergeable":
		return refusal(http.StatusBadRequest, "Failed to merge")
	}
	p.enqueue(c.user, mergeStyle(p, c.flag("squash")))
	p.addSystemNote(c.user, "started a merge train")
	return created(g.list(c, each(p.repo.queue(), trainCar)).body)
}
