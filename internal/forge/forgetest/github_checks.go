package forgetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

type commitKey struct {
	repo   *repository
	commit string
}

// commitChecks are the two kinds of check. States and conclusions are in capitals.
type commitChecks struct {
	statuses []*commitStatus // the latest of each name
	suites   []checkSuite    // oldest first
}

type commitStatus struct{ name, state string }

// checkSuite has at most one run.
type checkSuite struct {
	id         int
	workflow   string // empty for an App other than Actions
	run        string
	conclusion string
}

func (g *GitHub) checksOf(r *repository, commit string) *commitChecks {
	key := commitKey{r, commit}
	if g.checks[key] == nil {
		// GitHub makes a suite for every App that may write checks, even if it never does.
		g.checks[key] = &commitChecks{suites: []checkSuite{{id: g.nextID()}}}
	}
	return g.checks[key]
}

// Check implements [Forge], with a commit status.
func (g *GitHub) Check(t testing.TB, repo, commit, name, state string) {
	t.Helper()
	g.withRepo(t, repo, func(r *repository) {
		checks := g.checksOf(r, commit)
		checks.statuses = slices.DeleteFunc(checks.statuses, func(s *commitStatus) bool { return s.name == name })
		checks.statuses = append(checks.statuses, &commitStatus{name: name, state: strings.ToUpper(state)})
	})
}

// CheckRun adds a later suite of a workflow, with one run. Without a conclusion,
// such as "success" or "cancelled", it is in progress. Earlier runs stay.
func (g *GitHub) CheckRun(t testing.TB, repo, commit, workflow, name, conclusion string) {
	t.Helper()
	g.withRepo(t, repo, func(r *repository) {
		checks := g.checksOf(r, commit)
		checks.suites = append(checks.suites, checkSuite{
			id:         g.nextID(),
			workflow:   workflow,
			run:        name,
			conclusion: strings.ToUpper(conclusion),
		})
	})
}

// EmptySuite adds a suite that ran nothing, as for "startup_failure" or "action_required".
func (g *GitHub) EmptySuite(t testing.TB, repo, commit, workflow, conclusion string) {
	t.Helper()
	g.CheckRun(t, repo, commit, workflow, "", conclusion)
}

func (c *commitChecks) runs() []checkSuite {
	return filter(c.suites, func(s checkSuite) bool { return s.run != "" })
}

// state is that of the suite's run, in the words of a commit status.
func (s checkSuite) state() string {
	switch s.conclusion {
	case "":
		return "PENDING"
	case "SUCCESS", "NEUTRAL", "SKIPPED":
		return "SUCCESS"
	}
	return "FAILURE"
}

// passed judges a required check by its latest run and its status.
func (c *commitChecks) passed(name string) bool {
	var states []string
	for _, suite := range c.runs() {
		if suite.run == name {
			states = []string{suite.state()}
		}
	}
	if status := first(c.statuses, func(s *commitStatus) bool { return s.name == name }); status != nil {
		states = union(states, status.state)
	}
	return slices.Equal(states, []string{"SUCCESS"})
}

// state is the rollup's, which counts runs that a later one has replaced, and no empty suites.
func (c *commitChecks) state() string {
	var states []string
	for _, suite := range c.runs() {
		states = append(states, suite.state())
	}
	for _, status := range c.statuses {
		states = append(states, status.state)
	}
	for _, worst := range []string{"FAILURE", "ERROR", "PENDING"} {
		if slices.Contains(states, worst) {
			return worst
		}
	}
	return "SUCCESS"
}

var checksForbidden = fieldError("FORBIDDEN", "Resource not accessible by personal access token")

func (v *githubView) commitNode(r *repository, commit string) node {
	suites := connection("CheckSuite", nil, func(arguments) []any {
		return each(v.checksOf(r, commit).suites, func(s checkSuite) node { return suiteNode(r, s) })
	})
	if v.settings[r].ChecksForbidden {
		suites.call = func(arguments) any { return checksForbidden }
	}
	return node{
		"__typename":        "Commit",
		"oid":               commit,
		"checkSuites":       suites,
		"statusCheckRollup": func() any { return v.rollupNode(r, commit) },
		"parents": connection("Commit", nil, func(arguments) []any {
			parents, _ := r.network.parents(commit)
			return each(parents, func(parent string) node { return v.commitNode(r, parent) })
		}),
	}
}

// rollupNode is null for a commit that has no runs or statuses.
func (v *githubView) rollupNode(r *repository, commit string) any {
	checks := v.checksOf(r, commit)
	runs := each(checks.runs(), func(s checkSuite) any {
		if v.settings[r].ChecksForbidden {
			return checksForbidden
		}
		return runNode(r, s)
	})
	contexts := slices.Concat(runs, each(checks.statuses, statusNode))
	if len(contexts) == 0 {
		return nil
	}
	return node{
		"__typename": "StatusCheckRollup",
		"state":      checks.state(),
		"contexts":   connection("StatusCheckRollupContext", nil, func(arguments) []any { return contexts }),
	}
}

func statusNode(s *commitStatus) node {
	return node{"__typename": "StatusContext", "context": s.name, "state": s.state, "targetUrl": checkURL(s.name)}
}

func (s checkSuite) status() string {
	switch {
	case s.conclusion != "":
		return "COMPLETED"
	case s.run != "":
		return "IN_PROGRESS"
	}
	return "QUEUED"
}

func runNode(r *repository, s checkSuite) node {
	run := node{
		"__typename":  "CheckRun",
		"name":        s.run,
		"status":      s.status(),
		"conclusion":  orNull(s.conclusion),
		"startedAt":   timeOf(s.id),
		"completedAt": nil,
		"detailsUrl":  fmt.Sprintf("%s/actions/runs/%d/job/%[2]d", r.url(), s.id),
		"url":         fmt.Sprintf("%s/runs/%d", r.url(), s.id),
		"checkSuite":  suiteNode(r, s),
	}
	if s.conclusion != "" {
		run["completedAt"] = timeOf(s.id)
	}
	return run
}

func suiteNode(r *repository, s checkSuite) node {
	suite := node{
		"__typename":  "CheckSuite",
		"id":          fmt.Sprintf("CS_%d", s.id),
		"createdAt":   timeOf(s.id),
		"status":      s.status(),
		"conclusion":  orNull(s.conclusion),
		"url":         fmt.Sprintf("%s/checks?check_suite_id=%d", r.url(), s.id),
		"app":         node{"__typename": "App", "slug": "idle-app", "name": "Idle App"},
		"workflowRun": nil,
		"checkRuns": connection("CheckRun", nil, func(arguments) []any {
			if s.run == "" {
				return []any{}
			}
			return []any{runNode(r, s)}
		}),
	}
	if s.workflow != "" {
		suite["app"] = node{"__typename": "App", "slug": "github-actions", "name": "GitHub Actions"}
		suite["workflowRun"] = node{
			"__typename": "WorkflowRun",
			"event":      "pull_request",
			"url":        fmt.Sprintf("%s/actions/runs/%d", r.url(), s.id),
			"workflow":   node{"__typename": "Workflow", "id": fmt.Sprintf("W_%d_%x", r.id, s.workflow), "name": s.workflow},
		}
	}
	return suite
}
