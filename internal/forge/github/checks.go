package github

import (
	"cmp"
	"context"
	"slices"
	"time"

	"wvbatch/internal/forge"
)

const (
	contextsFragment = `
fragment contexts on StatusCheckRollupContextConnection {
  pageInfo { hasNextPage endCursor }
  nodes {
    ... on StatusContext { context state targetUrl }
    ... on CheckRun { name conclusion startedAt completedAt detailsUrl url checkSuite { id } }
  }
}`
	suitesFragment = `
fragment suites on CheckSuiteConnection {
  pageInfo { hasNextPage endCursor }
  nodes { id createdAt conclusion url app { slug name } workflowRun { event url workflow { id name } } }
}`
	checkFragments = contextsFragment + suitesFragment

	moreContextsQuery = `query($owner: String!, $name: String!, $commit: GitObjectID!, $after: String) {
  repository(owner: $owner, name: $name) { object(oid: $commit) { ... on Commit {
    statusCheckRollup { contexts(first: 100, after: $after) { ...contexts } }
  } } }
}` + contextsFragment
	moreSuitesQuery = `query($owner: String!, $name: String!, $commit: GitObjectID!, $after: String) {
  repository(owner: $owner, name: $name) { object(oid: $commit) { ... on Commit {
    checkSuites(first: 100, after: $after) { ...suites }
  } } }
}` + suitesFragment
)

type commitChecks struct {
	OID               string
	StatusCheckRollup struct {
		State    string
		Contexts connection[checkContext]
	}
	CheckSuites connection[suite]
}

// checkContext is one of GitHub's two kinds of check: a commit status, or a check run.
type checkContext struct {
	Context, State, TargetURL string

	Name, Conclusion, DetailsURL, URL string
	StartedAt, CompletedAt            time.Time
	CheckSuite                        struct{ ID string }
}

// suite is the check runs that one app or workflow made for one event.
type suite struct {
	ID, Conclusion, URL string
	CreatedAt           time.Time
	App                 struct{ Slug, Name string }
	WorkflowRun         struct {
		Event, URL string
		Workflow   struct{ ID, Name string }
	}
}

// completeChecks reads the pages that the first query left out. It reads all anew if
// GitHub lists another commit as the last one, since it sorts them by date.
func (c client) completeChecks(ctx context.Context, repo, head string, commit *commitChecks) error {
	contexts := &commit.StatusCheckRollup.Contexts
	suites := &commit.CheckSuites
	if commit.OID != head {
		*commit = commitChecks{}
		contexts.PageInfo.HasNextPage = true
		suites.PageInfo.HasNextPage = true
	}
	next := func(query, cursor string) (commitChecks, error) {
		variables := variablesOf(repo)
		variables["commit"] = head
		if cursor != "" {
			variables["after"] = cursor
		}
		var data struct{ Repository struct{ Object commitChecks } }
		err := c.query(ctx, query, variables, &data)
		return data.Repository.Object, err
	}
	for contexts.PageInfo.HasNextPage {
		page, err := next(moreContextsQuery, contexts.PageInfo.EndCursor)
		if err != nil {
			return err
		}
		contexts.extend(page.StatusCheckRollup.Contexts)
	}
	for suites.PageInfo.HasNextPage {
		page, err := next(moreSuitesQuery, suites.PageInfo.EndCursor)
		if err != nil {
			return err
		}
		suites.extend(page.CheckSuites)
	}
	return nil
}

// latest returns the checks that no later run has replaced.
func (c *commitChecks) latest() (checks []forge.Check) {
	suites := map[string]suite{}
	hasRuns := map[string]bool{}
	for _, s := range c.CheckSuites.Nodes {
		suites[s.ID] = s
	}
	byName := map[string][]checkContext{}
	for _, run := range c.StatusCheckRollup.Contexts.Nodes {
		byName[run.Name] = append(byName[run.Name], run)
		hasRuns[run.CheckSuite.ID] = true
	}
	for _, run := range c.StatusCheckRollup.Contexts.Nodes {
		if run.Context != "" {
			checks = append(checks, run.asCheck())
			continue
		}
		own := suites[run.CheckSuite.ID]
		replaces := func(later checkContext) bool {
			isRerun := later.CheckSuite == run.CheckSuite && !run.CompletedAt.IsZero() && later.StartedAt.After(run.CompletedAt)
			return later.Conclusion != "SKIPPED" && (isRerun || suites[later.CheckSuite.ID].follows(own))
		}
		// A job that is cancelled before it starts may have another name than in a whole run.
		wasCutShort := run.Conclusion == "CANCELLED" && c.isRepeated(own)
		if !wasCutShort && !slices.ContainsFunc(byName[run.Name], replaces) {
			checks = append(checks, run.asCheck())
		}
	}
	for _, s := range c.CheckSuites.Nodes {
		// Each installed app gets a suite, which stays queued or goes stale unless it has work to do.
		isIdleApp := (s.Conclusion == "" || s.Conclusion == "STALE") && s.WorkflowRun.Workflow.ID == ""
		isCovered := hasRuns[s.ID] && s.Conclusion != ""
		addsNothing := isIdleApp || isCovered || stateOf(s.Conclusion) == forge.ChecksPassed
		if !addsNothing && !c.isRepeated(s) {
			checks = append(checks, s.asCheck())
		}
	}
	return checks
}

func (c *commitChecks) isRepeated(earlier suite) bool {
	return slices.ContainsFunc(c.CheckSuites.Nodes, func(s suite) bool { return s.follows(earlier) && s.Conclusion != "SKIPPED" })
}

// follows reports whether a suite is a later one of the same workflow, for the same
// kind of event. Of two that were made in one second, that is the one not cancelled.
func (s suite) follows(earlier suite) bool {
	isSame := s.App == earlier.App && s.WorkflowRun.Workflow == earlier.WorkflowRun.Workflow && s.WorkflowRun.Event == earlier.WorkflowRun.Event
	tookItsPlace := s.CreatedAt.Equal(earlier.CreatedAt) && earlier.Conclusion == "CANCELLED" && s.Conclusion != "CANCELLED"
	return isSame && (s.CreatedAt.After(earlier.CreatedAt) || tookItsPlace)
}

// asCheck stands for a workflow that has jobs yet to start, or could start none.
func (s suite) asCheck() forge.Check {
	check := forge.Check{Name: cmp.Or(s.WorkflowRun.Workflow.Name, s.App.Name), URL: cmp.Or(s.WorkflowRun.URL, s.URL), State: stateOf(s.Conclusion)}
	if s.Conclusion == "ACTION_REQUIRED" {
		check.Name += " (waits for approval)"
		check.State = forge.ChecksPending
	}
	return check
}

func (c checkContext) asCheck() forge.Check {
	return forge.Check{Name: cmp.Or(c.Context, c.Name), URL: cmp.Or(c.TargetURL, c.DetailsURL, c.URL), State: stateOf(cmp.Or(c.State, c.Conclusion))}
}

// checksFromRollup serves a token that may read the sum of all checks, but only some of them.
func (c *commitChecks) checksFromRollup() (checks []forge.Check) {
	for _, node := range c.StatusCheckRollup.Contexts.Nodes {
		if check := node.asCheck(); check.Name != "" {
			checks = append(checks, check)
		}
	}
	sum := c.StatusCheckRollup.State
	if sum != "" && !slices.ContainsFunc(checks, func(check forge.Check) bool { return check.State == stateOf(sum) }) {
		checks = append(checks, forge.Check{Name: "checks that the token may not read", State: stateOf(sum)})
	}
	return checks
}

// stateOf counts a word that is not known to be good as a failure, so that it cannot lead to a merge.
func stateOf(conclusion string) forge.CheckState {
	switch conclusion {
	case "SUCCESS", "NEUTRAL", "SKIPPED":
		return forge.ChecksPassed
	case "", "PENDING", "EXPECTED":
		return forge.ChecksPending
	}
	return forge.ChecksFailed
}
