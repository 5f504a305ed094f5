package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
)

type pipeline struct {
	id   int
	repo *repository
	// commit is what it judges, and sha what it runs on. They differ for merged results.
	commit, sha string
	ref, source string
	jobs        []job // the latest of each name, oldest first
}

type job struct {
	id           int
	name, status string
}

var jobStatuses = []string{
	"created", "waiting_for_resource", "preparing", "waiting_for_callback", "pending", "running",
	"success", "failed", "canceling", "canceled", "skipped", "manual", "scheduled",
}

func (g *GitLab) addPipelineRoutes() {
	g.route("GET"+gitlabProjectPath+"/pipelines/{pipeline}/jobs", paged(parameters{"scope": anything}), g.inProject(g.listJobs))
}

// Check implements [Forge], with a job in the commit's pipeline.
func (g *GitLab) Check(t testing.TB, repo, commit, name, state string) {
	t.Helper()
	if state == "failure" {
		state = "failed"
	}
	g.withRepo(t, repo, func(r *repository) {
		run := first(g.pipelines, func(run *pipeline) bool { return run.repo == r && run.commit == commit })
		if run == nil {
			run = g.addPipeline(r, commit)
		}
		run.jobs = slices.DeleteFunc(run.jobs, func(j job) bool { return j.name == name })
		run.jobs = append(run.jobs, job{id: g.nextID(), name: name, status: state})
	})
}

func (g *GitLab) addPipeline(r *repository, commit string) *pipeline {
	run := &pipeline{id: g.nextID(), repo: r, commit: commit, sha: commit, source: "push"}
	g.pipelines = append(g.pipelines, run)
	for branch, tip := range r.branches {
		if tip == commit {
			run.ref = branch
		}
	}
	p := first(r.pulls, func(p *pull) bool { return p.isOpen() && p.head() == commit })
	if p == nil || !g.settings[r].MergedResults {
		return run
	}
	run.source = "merge_request_event"
	run.ref = p.ref("head")
	if merged := r.network.combine("merge", p.baseCommit, commit, "Merge "+commit+" into "+p.baseCommit); merged != "" {
		run.sha = merged
		run.ref = p.ref("merge")
		r.network.report(writeRef(r.dir, run.ref, merged))
	}
	return run
}

// pipelineOf also looks in a fork, where its merge requests' pipelines usually run.
func (g *GitLab) pipelineOf(p *pull, commit string) *pipeline {
	return first(g.pipelines, func(run *pipeline) bool {
		return run.commit == commit && (run.repo == p.repo || run.repo == p.source)
	})
}

// headPipeline is that of an earlier commit until the latest has one.
func (g *GitLab) headPipeline(p *pull) *pipeline {
	for _, commit := range slices.Backward(p.heads) {
		if run := g.pipelineOf(p, commit); run != nil {
			return run
		}
	}
	return nil
}

// status is not "failed" while some job is yet to end.
func (run *pipeline) status() string {
	var statuses []string
	for _, j := range run.jobs {
		statuses = union(statuses, j.status)
	}
	switch {
	case len(statuses) == 1:
		return statuses[0]
	case slices.Contains(statuses, "pending"):
		return "running"
	}
	return "failed"
}

func (run *pipeline) show() object {
	return object{
		"id":         run.id,
		"project_id": run.repo.id,
		"sha":        run.sha,
		"ref":        run.ref,
		"source":     run.source,
		"status":     run.status(),
		"created_at": timeOf(run.id),
		"web_url":    fmt.Sprintf("%s/-/pipelines/%d", run.repo.url(), run.id),
	}
}

func (g *GitLab) listJobs(c *call, r *repository) answer {
	scope := c.list("scope")
	if slices.ContainsFunc(scope, func(status string) bool { return !slices.Contains(jobStatuses, status) }) {
		return badParameter("scope does not have a valid value")
	}
	run := first(g.pipelines, func(run *pipeline) bool {
		return run.repo == r && strconv.Itoa(run.id) == c.PathValue("pipeline")
	})
	if run == nil {
		return refusal(http.StatusNotFound, "404 Not found")
	}
	jobs := filter(run.jobs, func(j job) bool { return len(scope) == 0 || slices.Contains(scope, j.status) })
	slices.Reverse(jobs)
	return g.list(c, each(jobs, func(j job) object {
		return object{
			"id":            j.id,
			"name":          j.name,
			"stage":         "test",
			"status":        j.status,
			"allow_failure": false,
			"web_url":       fmt.Sprintf("%s/-/jobs/%d", r.url(), j.id),
		}
	}))
}
