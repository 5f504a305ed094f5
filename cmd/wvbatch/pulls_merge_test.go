//go:build unix

package main

import (
	"wvbatch/internal/forge/forgetest"
)

// Scenarios of status --merge and --close. The token is an administrator's.

func waitsForReviews(c trial) {
	c.propose()
	c.forge.Protect(c, c.repo, forgetest.Rules{Approvals: 1})
	c.stands("--merge --yes first.jsonl", "approval_missing")
	c.forge.Protect(c, c.repo, forgetest.Rules{})
	c.forge.RequestChanges(c, c.repo, 1)
	c.stands("--merge --yes first.jsonl", "changes_requested")
	c.forge.Protect(c, c.repo, forgetest.Rules{Approvals: 1})
	c.forge.Approve(c, c.repo, 1)
	c.equal("the reviews", c.stands("first.jsonl", "ready").PullRequest.Reviews, "approved")
	c.stands("--merge --yes first.jsonl", "merged")
}

func waitsForChecks(c trial) {
	first := c.propose()
	check := func(name, state string) { c.forge.Check(c, c.repo, first.Commit, name, state) }
	c.forge.Protect(c, c.repo, forgetest.Rules{Checks: []string{"ci / test"}})
	c.stands("--merge --yes first.jsonl", "check_pending")
	for _, name := range []string{"a", "b", "c", "ci / test"} { // which fill a page
		check(name, "success")
	}
	check("li|nt\x1b", "failure")
	failed := c.stands("--merge --yes first.jsonl", "check_failed").PullRequest.FailedChecks
	c.equal("failed checks", len(failed), 1)

	table := c.shell(0, "wvbatch status $FORGE first.jsonl")
	c.contains(table, first.PullRequest.URL+"  a check failed: li|nt\\x1b\n  failed: li|nt\\x1b  http")
	page := c.shell(0, "wvbatch report --format markdown status.jsonl")
	c.contains(page, "#1`](<"+first.PullRequest.URL+">) | `open, check failed` | [`li\\|nt\\x1b`](<http")

	check("li|nt\x1b", "pending")
	c.stands("--merge --yes first.jsonl", "check_pending")
	check("li|nt\x1b", "success")
	c.stands("first.jsonl", "ready")
	c.gives("propose --literal old --with other", "published updated")
	c.stands("--merge --yes last.jsonl", "check_pending")
}

func followsARuleToBeUpToDate(c trial) {
	first := c.propose()
	c.work("main", "echo > b")
	c.forge.Protect(c, c.repo, forgetest.Rules{UpToDate: true, Checks: []string{"test"}})
	c.forge.Check(c, c.repo, first.Commit, "test", "success")
	c.stands("--merge --yes first.jsonl", "behind")
	c.forge.Check(c, c.repo, c.gives("propose $RENAME", "published updated").Commit, "test", "success")
	c.stands("--merge --yes last.jsonl", "merged")
}

func deletesAMergedBranch(c trial) {
	c.propose()
	c.forge.Settle(c, c.repo)
	c.forge.Merge(c, c.repo, 1, "squash")
	merged := c.tip()
	c.stands("first.jsonl", "merged")
	c.work("change", "echo later > b")
	c.contains(c.stands("--merge --yes first.jsonl", "merged").Message, "branch kept")
	c.gives("propose $RENAME", "unchanged untouched")
	c.has("merged branch")

	c.shell(0, "git -C theirs push -qf origin "+merged+":refs/heads/change")
	c.forge.Settle(c, c.repo)
	c.contains(c.gives("propose $RENAME", "unchanged untouched").Message, "deleted the branch")
	c.has("merged")

	c.gives("propose --literal new --with newer", "published created")
	c.work("suggestion", "git reset -q --hard origin/change; echo > c")
	c.forge.Open(c, c.repo, "suggestion", "change", "On top")
	c.contains(c.stands("--merge --yes last.jsonl", "merged").Message, "needs it")
	c.forge.Close(c, c.repo, 3)
	c.contains(c.stands("--merge --yes last.jsonl", "merged").Message, "branch deleted")
	c.has("merged merged closed")
}

func doesNotProposeWhatIsMerged(c trial) {
	c.propose()
	c.work("main", "echo > b")
	c.gives("run $RENAME | tee later.jsonl", "applied")
	c.forge.Merge(c, c.repo, 1, "merge")
	c.work("main", "echo old > a")
	c.contains(c.gives("publish --pull-request $FORGE later.jsonl", "unchanged untouched").Message, "merged already")
	c.has("merged")
	c.gives("propose $RENAME", "published created")

	c.gives("run $RENAME | tee later.jsonl", "applied")
	c.work("main", "echo new > a")
	c.gives("publish --pull-request $FORGE later.jsonl", "unchanged closed")
	c.has("merged closed")
}

func closesOnlyOurs(c trial) {
	first := c.propose()
	c.work("change", "git reset -q --hard origin/main; echo theirs > b")
	c.stands("--close --yes first.jsonl", "other_work")
	c.shell(0, "git -C theirs push -qf origin "+first.Commit+":refs/heads/change")
	c.work("change", ": an empty commit, to start CI")
	c.stands("first.jsonl", "ready")
	c.stands("--close --yes first.jsonl", "closed")
	c.has("closed")
}

func doesNotMergeRemovedHistoryBack(c trial) {
	c.work("main", "echo > leak")
	c.propose()
	c.work("main", "git reset -q --hard HEAD^")
	c.stands("--merge --yes first.jsonl", "outdated")
	c.gives("propose $RENAME", "published updated")
	c.stands("--merge --yes last.jsonl", "merged")
	c.prints("show --format= main:", "tree main: a")
}

func holdsASupersededPullRequest(c trial) {
	c.gives("as_guest; propose $RENAME --fork | tee first.jsonl", "published created")
	c.gives("propose --literal old --with other --fork", "published created")
	c.stands("--merge --yes --pace 1ms first.jsonl last.jsonl", "merged")
	c.has("open merged")
}

func mergesByTheChosenMethod(c trial) {
	c.propose()
	c.stands("--merge --yes --merge-method squash first.jsonl", "merged")
	c.prints("show -s --format=%P main | wc -w", "1")
	commit := c.gives("propose --literal new --with newer", "published created").Commit
	c.stands("--merge --yes --merge-method merge last.jsonl", "merged")
	c.prints("show -s --format=%H main^2", commit)
}
