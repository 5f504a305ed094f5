package known

import (
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/forge"
	"wvbatch/internal/forge/forgetest"
)

func history(c *trial) {
	c.create()
	type merge struct {
		State                         forge.State
		HeadRepo, Commit, MergeCommit string
	}
	var want []merge
	for i, style := range []string{"merge", "squash", "rebase"} {
		commit := c.push(style, "fix")
		c.server.Open(c, c.path, "fix", "main", style)
		c.server.Merge(c, c.path, i+1, style)
		want = append(want, merge{forge.Merged, c.path, commit, c.tip("main")})
	}
	commit := c.push("last", "fix", "other")
	c.server.Open(c, c.path, "other", "main", "Another branch")

	theirs := c.repoAt(c.setOf(forgetest.Guest), c.path)
	fork, err := theirs.Fork(c.Context())
	c.must(err)
	fromFork := proposal("fix")
	fromFork.Head.Repo = fork.Path
	opened, err := theirs.Open(c.Context(), fromFork, nil)
	c.must(err)
	want = append(want, merge{forge.Open, fork.Path, commit, ""})
	slices.Reverse(want)

	check := func(when string) {
		all, err := c.repo.History(c.Context(), "fix")
		c.must(err)
		var got []merge
		for _, pr := range all {
			got = append(got, merge{pr.State, pr.Head.Repo, pr.Commit, pr.MergeCommit})
		}
		c.equal(when, got, want)
	}
	check("after the branch has moved on")
	c.git("push", "origin", ":fix")
	c.server.Settle(c, c.path)
	check("without the branch")
	elsewhere, err := c.repo.History(c.Context(), "unused")
	c.must(err)
	c.equal("from another branch", len(elsewhere), 0)

	if gitea, isGitea := c.server.(*forgetest.Gitea); isGitea {
		gitea.Close(c, c.path, opened.Number)
		gitea.API(c, forgetest.Guest, "DELETE /repos/"+fork.Path, nil, nil)
		want[0].State, want[0].HeadRepo = forge.Closed, ""
		check("without the fork")
		c.equal("reopening", c.reopen(opened.Number), "its fork is gone")
	}
}

func editing(c *trial) {
	c.create()
	c.push("new", "fix")
	p := proposal("fix")
	p.Title, p.Draft, p.LastRun = "Fix [WIP] it", true, "a-1.0"
	p.Assignees = []string{forgetest.Colleague}
	c.open(p)
	c.equal("the last run", c.status(1).LastRun(), p.LastRun)
	assigning(c, p)
	marking(c, p)
	commenting(c)

	draft := c.status(1)
	c.must(c.repo.MarkReady(c.Context(), &draft.PullRequest))
	c.equal("the draft", []any{draft.Draft, c.seen(1).Draft, c.seen(1).Title}, []any{false, false, "Theirs [WIP] now"})

	pr := c.find("fix")
	c.must(c.repo.SetLastRun(c.Context(), pr, "end"))
	c.must(c.repo.Withdraw(c.Context(), pr, "Gone.", pr.LastRun()))
	closed := c.status(1)
	c.equal("the mark", []any{closed.IsWithdrawn(), closed.LastRun()}, []any{true, "end"})
}

func (c *trial) update(p forge.Proposal) (*forge.Proposed, error) {
	return c.repo.Update(c.Context(), c.find("fix"), p)
}

func assigning(c *trial, p forge.Proposal) {
	if gitea, isGitea := c.server.(*forgetest.Gitea); isGitea { // where one without access gives a server error
		account := map[string]string{"username": "stranger", "password": "not-a-secret-3", "email": "stranger@example.com"}
		gitea.API(c, forgetest.Owner, "POST /admin/users", account, nil)
	}
	p.Assignees = []string{"nobody", "stranger", "OWNER"}
	updated, err := c.update(p)
	c.fails(err, "nobody")
	c.fails(err, "stranger")
	c.equal("edited", updated.WasEdited, true)
	c.equal("the assignees", slices.Sorted(slices.Values(c.seen(1).Assignees)), []string{forgetest.Colleague, forgetest.Owner})

	p.Assignees = []string{"Owner", forgetest.Colleague}
	c.writes.Store(0)
	_, err = c.update(p)
	c.must(err)
	c.equal("the writes for those who are there", c.writes.Load(), int64(0))
}

func marking(c *trial, p forge.Proposal) {
	for _, word := range []string{"b", ""} {
		p.LastRun = word
		updated, err := c.update(p)
		c.must(err)
		c.equal("a new word", []any{updated.WasEdited, c.find("fix").LastRun()}, []any{false, word})
	}
	c.server.Edit(c, c.path, 1, forgetest.Pull{Title: "Theirs [WIP] now", Body: "Mine."})
	pr := c.find("fix")
	c.writes.Store(0)
	c.must(c.repo.SetLastRun(c.Context(), pr, ""))
	c.must(c.repo.SetLastRun(c.Context(), pr, "c"))
	c.must(c.repo.SetLastRun(c.Context(), pr, "c"))
	c.fails(c.repo.SetLastRun(c.Context(), pr, "two words"), "cannot be kept")
	c.equal("the writes", c.writes.Load(), int64(1))
	p.Earlier, p.LastRun = p.Text, "d"
	_, err := c.update(p)
	c.must(err)
	c.equal("their body", c.seen(1).Body, "Mine.\n\n<!-- wvbatch:v1 title= body= run=d -->")
}

func commenting(c *trial) {
	const count = 7 // more than two pages
	pr := c.find("fix")
	for _, wantsNew := range []bool{true, false} {
		for i := range count {
			isNew, err := c.repo.Comment(c.Context(), pr, fmt.Sprintf("/close\r\nNumber %d\n/merge\n", i))
			c.must(err)
			c.equal("a new comment", isNew, wantsNew)
		}
	}
	seen := c.seen(1)
	c.equal("the comments", []any{len(seen.Comments), seen.State}, []any{count, "open"})
}

func (c *trial) reopen(number int) (whyNot string) {
	c.Helper()
	whyNot, err := c.repo.Reopen(c.Context(), c.status(number))
	c.must(err)
	return whyNot
}

func reopening(c *trial) {
	const branch = "codemod/fix#1"
	c.create()
	commit := c.push("new", branch)
	c.open(proposal(branch))
	pr := &c.status(1).PullRequest
	c.must(c.repo.Withdraw(c.Context(), pr, "Gone.", pr.LastRun()))
	c.git("push", "origin", ":"+branch)
	c.equal("without a branch", c.reopen(1), "")
	again := c.status(1)
	c.equal("the reopened one", []any{again.State, again.Commit, again.Obstacle().Code}, []any{forge.Open, commit, ""})
	c.equal("the branch", c.tip(branch), commit)
	c.equal("still withdrawn", strings.Contains(again.Body, "withdrawn"), false)
	c.equal("an open one", c.reopen(1), "")

	c.server.Close(c, c.path, 1)
	c.server.Open(c, c.path, branch, "main", "Theirs")
	c.equal("beside another", c.reopen(1), c.seen(2).URL+" is open from the same branch")
	c.server.Close(c, c.path, 2)
	c.equal("with its branch", c.reopen(1), "")
	c.server.Close(c, c.path, 1)

	other := c.push("other", branch)
	c.equal("the commit that it had", c.status(1).Commit, commit)
	c.equal("after a push", c.reopen(1), "its branch is at another commit now")
	c.equal("what is left", []any{c.seen(1).State, c.tip(branch)}, []any{"closed", other})
}
