package known

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"wvbatch/internal/forge"
	"wvbatch/internal/forge/forgetest"
)

// autoMerge turns it on for the first pull request.
func (c *trial) autoMerge(method forge.MergeMethod) {
	c.Helper()
	after, err := c.repo.AutoMerge(c.Context(), c.status(1), method)
	c.must(err)
	c.equal("afterwards", []any{after.State, after.MergesByItself}, []any{forge.Open, true})
}

func autoMerging(c *trial) {
	c.create()
	commit := c.push("new", "fix")
	c.open(proposal("fix"))
	c.server.Check(c, c.path, commit, "test", "pending")
	if c.server.Kind() == "gitlab" { // which waits for any running pipeline
		c.autoMerge(forge.Squash)
	} else {
		_, err := c.repo.AutoMerge(c.Context(), c.status(1), "")
		c.fails(err, "no rule makes the forge wait for test")
	}
	c.equal("with a check that is not required", c.status(1).State, forge.Open)

	c.server.Protect(c, c.path, forgetest.Rules{Approvals: 1, Checks: []string{"test"}})
	c.loseOneReply()
	c.autoMerge(forge.Squash)
	c.autoMerge(forge.Squash)
	c.equal("told by the forge", c.status(1).MergesByItself, c.server.Kind() != "gitea")
	c.server.Check(c, c.path, commit, "test", "success")
	c.equal("without the approval", c.status(1).State, forge.Open)
	c.server.Approve(c, c.path, 1)
	forgetest.AwaitAutoMerge(c, c.server, c.path, "test")
	merged := c.status(1)
	c.equal("with both", []any{merged.State, merged.Commit}, []any{forge.Merged, commit})
	c.git("fetch", "origin")
	c.equal("the commits of a squash", c.git("rev-list", "--count", "origin/main"), "2")

	// What was read is out of date by the time that it is acted on.
	commit = c.push("second", "again")
	c.open(proposal("again"))
	stale := c.status(2)
	c.server.Protect(c, c.path, forgetest.Rules{Checks: []string{"test"}})
	newer := c.push("third", "again")
	c.server.Settle(c, c.path)
	after, err := c.repo.AutoMerge(c.Context(), stale, "")
	c.must(err)
	c.equal("after a push", []any{stale.Commit, after.Commit, after.MergesByItself}, []any{commit, newer, false})
	c.server.Check(c, c.path, newer, "test", "success")
	c.equal("not turned on", c.status(2).State, forge.Open)
	after, err = c.repo.AutoMerge(c.Context(), after, "")
	c.must(err)
	c.equal("one that has become ready", after.State, forge.Merged)
}

// loseOneReply fails the next request to merge by REST, after the forge has carried it out.
func (c *trial) loseOneReply() {
	var isLost atomic.Bool
	c.server.Intercept(c, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		isOurs := strings.Contains(r.URL.Path, c.path) && strings.HasSuffix(r.URL.Path, "/merge")
		if !isOurs || isLost.Swap(true) {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	})
}

func stopping(c *trial) {
	c.create()
	c.server.Protect(c, c.path, forgetest.Rules{Checks: []string{"test"}})
	commit := c.push("new", "fix")
	c.open(proposal("fix"))
	c.must(c.repo.StopMerging(c.Context(), c.find("fix")))
	c.server.AutoMerge(c, c.path, 1)
	pr := c.find("fix")
	stale := *pr
	c.must(c.repo.StopMerging(c.Context(), pr))
	c.must(c.repo.StopMerging(c.Context(), &stale))
	c.server.Check(c, c.path, commit, "test", "success")
	c.equal("after it was turned off", c.status(1).State, forge.Open)

	// This is why it must be turned off before a push.
	c.server.Check(c, c.path, commit, "test", "pending")
	c.server.AutoMerge(c, c.path, 1)
	commit = c.push("other", "fix")
	c.server.Settle(c, c.path)
	c.server.Check(c, c.path, commit, "test", "success")
	if c.server.Kind() == "gitlab" {
		c.equal("after a push", c.status(1).State, forge.Open)
	} else {
		forgetest.AwaitAutoMerge(c, c.server, c.path, "test")
	}

	c.server.Describe(c, c.path, forgetest.Traits{Archived: true})
	c.must(c.repo.StopMerging(c.Context(), pr))
}

func queueing(c *trial) {
	if c.server.Kind() == "gitea" {
		return // it has no queue
	}
	c.create()
	c.server.Protect(c, c.path, forgetest.Rules{Checks: []string{"test"}})
	commit := c.push("new", "fix")
	c.open(proposal("fix"))
	switch server := c.server.(type) {
	case *forgetest.GitHub:
		server.Configure(c, c.path, forgetest.GitHubSettings{NoAutoMerge: true})
		_, err := c.repo.AutoMerge(c.Context(), c.status(1), "")
		c.fails(err, "not allowed for this repository")
		server.Configure(c, c.path, forgetest.GitHubSettings{MergeQueue: true})
	case *forgetest.GitLab:
		_, err := c.repoAt(c.setOf(forgetest.Guest), c.path).AutoMerge(c.Context(), c.status(1), "")
		c.fails(err, "the token may not merge")
		server.Configure(c, c.path, forgetest.GitLabSettings{MergeTrains: true})
	}
	c.autoMerge("")
	beforeTheQueue := c.find("fix")
	c.server.Check(c, c.path, commit, "test", "success")
	c.equal("queued", c.status(1).IsQueued, true)
	c.must(c.repo.StopMerging(c.Context(), beforeTheQueue))
	after := c.status(1)
	c.equal("afterwards", []any{after.State, after.IsQueued, after.MergesByItself}, []any{forge.Open, false, false})
}
