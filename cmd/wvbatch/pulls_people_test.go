//go:build unix

package main

import (
	"slices"
	"strings"

	"wvbatch/internal/forge/forgetest"
)

// Scenarios in which people write on pull requests, or open their own.

func keepsEditedText(c trial) {
	shows := func(title, body string) {
		c.Helper()
		pull := c.pull()
		visible, _, _ := strings.Cut(pull.Body, "\n\n<!--")
		c.equal("the text", []any{pull.Title, visible, pull.Draft}, []any{title, body, true})
	}
	c.write("body", "Why.\r\n")
	c.propose("--draft --body-file body")
	c.gives("propose $RENAME --body-file body", "published untouched")
	c.write("body", "Why, really.")
	c.gives("ROOT=elsewhere MESSAGE=Better propose $RENAME --body-file body", "published updated")
	shows("Better", "Why, really.")

	c.forge.Edit(c, c.repo, 1, forgetest.Pull{Body: "Deploy after Monday.\n" + c.pull().Body})
	c.write("body", "Why not.")
	c.contains(c.gives("MESSAGE=Best propose $RENAME --body-file body", "published updated").Message, "kept the body")
	shows("Best", "Deploy after Monday.\nWhy, really.")

	c.forge.Edit(c, c.repo, 1, forgetest.Pull{Title: "OPS-12: Rename", Body: "Only mine."})
	c.contains(c.gives("MESSAGE=Last propose $RENAME --body-file body", "published updated").Message, "kept the title and body")
	c.equal("the text", []string{c.pull().Title, c.pull().Body}, []string{"OPS-12: Rename", "Only mine."})
}

func leavesOthersPullRequestsAlone(c trial) {
	c.work("release", ":")
	c.gives("push $RENAME", "published created")
	c.forge.Settle(c, c.repo)
	c.forge.Open(c, c.repo, "change", "release", "Backport")
	theirs := c.pull()

	c.equal("our number", c.propose().PullRequest.Number, 2)
	c.says(c.gives("propose --literal old --with other", "BRANCH_DIVERGED untouched"), theirs.URL)
	c.contains(c.stands("--close --yes first.jsonl", "closed").Message, "branch kept, because "+theirs.URL)
	c.has("open closed branch")
	c.equal("their pull request", c.pull(), theirs)
}

func isNotStoppedByOthersOldPullRequest(c trial) {
	c.work("change", "echo theirs > b")
	c.forge.Open(c, c.repo, "change", "main", "Theirs")
	theirs := c.pull()
	c.equal("the pull request", c.gives("propose $RENAME", "BRANCH_DIVERGED untouched").PullRequest == nil, true)
	c.gives("propose"+noLongerMatches, "unchanged untouched")
	c.equal("their pull request", c.pull(), theirs)

	c.forge.Close(c, c.repo, 1)
	c.shell(0, `git -C theirs push -q origin :change`)
	c.forge.Settle(c, c.repo)
	c.propose()
	c.has("closed open branch")
}

func keepsTheBranchOfOthersMergedPullRequest(c trial) {
	c.work("change", "echo theirs > b")
	theirs := c.tip()
	c.forge.Merge(c, c.repo, c.forge.Open(c, c.repo, "change", "main", "Theirs"), "squash")
	c.gives("propose $RENAME", "BRANCH_DIVERGED untouched")
	c.equal("the branch", c.tip(), theirs)
}

func leavesAChangedBaseAlone(c trial) {
	c.work("release", ":")
	first := c.propose()
	c.forge.Edit(c, c.repo, 1, forgetest.Pull{Base: "release", Body: "This must go by way of release."})
	c.stands("--merge --yes first.jsonl", "base_changed")
	c.stands("--close --yes first.jsonl", "base_changed")
	c.gives("propose --literal old --with other", "BRANCH_DIVERGED untouched")
	c.gives("propose"+noLongerMatches, "unchanged untouched")
	c.has("open branch")
	c.equal("the base and the commit", []string{c.pull().Base, c.tip()}, []string{"release", first.Commit})
}

func leavesAnotherBasesPullRequestAlone(c trial) {
	c.work("release", ":")
	c.propose()
	c.work("change", "echo theirs > b")
	result := c.gives("sed 's/$/ release/' repos.txt > release.txt; propose $RENAME --repos release.txt", "BRANCH_DIVERGED untouched")
	c.equal("it names no pull request", result.PullRequest == nil, true)
}

func asksWhoCanBeAsked(c trial) {
	flags, want := "--label 'a b',codemod,Codemod --reviewer Owner,colleague", []string{"colleague"}
	if c.forge.Kind() != "gitlab" {
		flags, want = flags+",web/ops,acme/devs", []string{"acme/devs", "colleague"}
	}
	c.contains(c.propose(flags).Message, "Owner is the author")
	c.equal("reviewers", slices.Sorted(slices.Values(c.pull().Reviewers)), want)
	c.equal("labels", c.pull().Labels, []string{"a b", "codemod"})
	c.gives("propose $RENAME "+flags, "published untouched")
	c.forge.Approve(c, c.repo, 1)
	c.gives("propose $RENAME "+flags, "published untouched")

	c.says(c.gives("propose $RENAME --reviewer nobody,guest", "FORGE_FAILED updated"), "nobody")
	c.equal("the other is asked", slices.Contains(c.pull().Reviewers, "guest"), true)
}

func proposesFromForksOfTheSameName(c trial) {
	namesake := strings.Replace(c.repo, "acme", "web", 1)
	c.shell(0, "echo "+c.forge.CreateRepo(c, namesake, map[string]string{"a": "old too\n"})+" >> repos.txt")
	const propose = "as_guest; propose --fork --fail-fast "
	c.reports(propose+noLongerMatches, "unchanged unchanged")
	c.reports(propose+"$RENAME | tee first.jsonl", "published published")
	forks := []string{c.pull().HeadRepo, c.forge.Pulls(c, namesake)[0].HeadRepo}
	c.equal("two forks of the guest", forks[0] != forks[1] && strings.HasPrefix(forks[1], "guest/"), true)
	c.equal("the action", string(c.reports(propose+"$RENAME", "published published")[1].Action), "untouched")

	c.equal("the action", string(c.reports(propose+"--literal 'old too' --with new", "unchanged published")[0].Action), "closed")
	c.contains(c.shell(0, "as_guest; status --close --yes last.jsonl"), "closed now; branch deleted")
	for _, fork := range forks {
		c.prints(`git ls-remote "$(echo "$URL" | sed -e "s,git:[^@]*,git:`+c.forge.Token(forgetest.Guest)+`," -e s,`+c.repo+`,`+fork+`,)" refs/heads/change`, "")
	}
}
