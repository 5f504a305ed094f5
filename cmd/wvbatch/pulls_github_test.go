//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"wvbatch/internal/forge/forgetest"
	"wvbatch/internal/report"
)

func TestGitHubsAdministratorGetsNoMore(t *testing.T) {
	github := forgetest.StartGitHub(t)
	for _, asRuleset := range []bool{false, true} {
		t.Run(fmt.Sprint("ruleset=", asRuleset), func(t *testing.T) {
			c := newTrial(t, github)
			commit := c.propose().Commit
			c.work("main", "echo > b")
			github.Protect(t, c.repo, forgetest.Rules{Approvals: 1, Checks: []string{"test"}, UpToDate: true})
			github.Configure(t, c.repo, forgetest.GitHubSettings{AsRuleset: asRuleset, AdminSeesClean: true, LinearHistory: true})
			c.contains(c.stands("--merge --yes first.jsonl", "check_pending").Message, "test")
			github.CheckRun(t, c.repo, commit, "CI", "test", "success")
			c.stands("--merge --yes first.jsonl", "approval_missing")
			github.Approve(t, c.repo, 1)
			c.stands("--merge --yes first.jsonl", "behind")
			github.CheckRun(t, c.repo, c.gives("propose $RENAME", "published updated").Commit, "CI", "test", "success")
			c.stands("--merge --yes last.jsonl", "merged")
			c.prints("show -s --format=%P main | wc -w", "1")
		})
	}
}

// A member can read neither of these two rules.
func TestGitHubsOwnVerdict(t *testing.T) {
	github := forgetest.StartGitHub(t)
	c := newTrial(t, github)
	c.prelude += "GITHUB_TOKEN=" + github.Token(forgetest.Colleague) + "\n"
	github.CheckRun(t, c.repo, c.propose().Commit, "CI", "test", "success")
	github.Configure(t, c.repo, forgetest.GitHubSettings{OpenConversations: true})
	c.stands("first.jsonl", "blocked")
	c.work("main", "echo > b")
	github.Protect(t, c.repo, forgetest.Rules{Checks: []string{"test"}, UpToDate: true})
	c.stands("first.jsonl", "behind")
}

func TestGitHubsCheckRuns(t *testing.T) {
	github := forgetest.StartGitHub(t)
	c := newTrial(t, github)
	commit := c.propose().Commit
	for _, step := range []struct{ workflow, run, conclusion, want string }{
		{"CI", "", "startup_failure", "check_failed"},
		{"CI", "", "action_required", "check_pending"},
		{"CI", "test (${{ matrix.os }})", "cancelled", "check_failed"},
		{"CI", "test", "failure", "check_failed"},
		{"Docs", "test", "success", "check_failed"},
		{"CI", "test", "skipped", "check_failed"},
		{"CI", "test", "", "check_pending"},
		{"CI", "test", "success", "ready"},
	} {
		github.CheckRun(t, c.repo, commit, step.workflow, step.run, step.conclusion)
		c.stands("first.jsonl", step.want)
	}
	for i := range 110 { // more than a page
		github.CheckRun(t, c.repo, commit, fmt.Sprint("Workflow ", i), "build", "success")
	}
	github.CheckRun(t, c.repo, commit, "Last", "late", "failure")
	github.EmptySuite(t, c.repo, commit, "Broken", "startup_failure")
	c.contains(c.stands("first.jsonl", "check_failed").Message, "late, Broken")
}

func TestGitHubsFineGrainedToken(t *testing.T) {
	github := forgetest.StartGitHub(t)
	c := newTrial(t, github)
	github.Configure(t, c.repo, forgetest.GitHubSettings{ChecksForbidden: true})
	github.CheckRun(t, c.repo, c.propose().Commit, "CI", "test", "failure")
	c.stands("--merge --yes first.jsonl", "check_failed")
	github.CheckRun(t, c.repo, c.gives("propose --literal old --with other", "published updated").Commit, "CI", "test", "success")
	c.stands("--merge --yes last.jsonl", "merged")
}

func TestGitHubsMergeQueue(t *testing.T) {
	github := forgetest.StartGitHub(t)
	c := newTrial(t, github)
	github.Configure(t, c.repo, forgetest.GitHubSettings{MergeQueue: true})
	c.propose()
	c.stands("--merge --yes first.jsonl", "queued")
	c.stands("--merge --yes first.jsonl", "queued")
	c.gives("propose --literal old --with other", "published updated")
	c.stands("--merge --yes last.jsonl", "queued")
	github.RunQueue(t, c.repo)
	c.contains(c.stands("--merge --yes last.jsonl", "merged").Message, "branch deleted")
	c.prints("show main:a", "other 2 3 4 5")
}

func TestGitHubsEnterpriseToken(t *testing.T) {
	c := newTrial(t, forgetest.StartGitHub(t))
	c.gives(`export GH_ENTERPRISE_TOKEN=$GITHUB_TOKEN GITHUB_TOKEN=for-the-cloud
		propose --exec 'test -z "${GH_ENTERPRISE_TOKEN:-}" && echo new > a'`, "published created")
}

// The first query is too much for it, as on a slow day, and one repository is gone.
func TestGitHubIsAskedForManyAtOnce(t *testing.T) {
	github := forgetest.StartGitHub(t)
	c := newTrial(t, github)
	const total = 2000
	var published bytes.Buffer
	pulls := github.Crowd(t, total)
	base := strings.TrimSpace(c.shell(0, `URL=${URL%/acme/*}/crowd/r0.git; tip main`))
	for i, pull := range pulls {
		result := &report.Result{Index: i, Root: pull.HeadRepo, Status: report.Published, Base: pull.Base, BaseCommit: base, Branch: pull.Branch, Commit: pull.Commit,
			PullRequest: &report.PullRequest{URL: strings.Replace(pull.URL, "/r7/", "/gone/", 1), Number: pull.Number}}
		noError(t, report.WriteLine(&published, "result", result))
	}
	c.write("published.jsonl", published.String())
	var requests atomic.Int64
	github.Intercept(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if requests.Add(1) > 1 {
			next.ServeHTTP(w, r)
			return
		}
		fmt.Fprint(w, `{"data":null,"errors":[{"type":"RESOURCE_LIMITS_EXCEEDED","message":"Resource limits for this query exceeded."}]}`)
	})
	c.contains(c.shell(exitFailed, "wvbatch status $FORGE published.jsonl"), "1999 ready for --merge\n  1 failed")
	if points := github.Points(); requests.Load() > total/20+2 || points > 250 {
		t.Errorf("it took %d requests and %d points", requests.Load(), points)
	}
	t.Log(requests.Load(), github.Points())
}
