//go:build unix

package main

import (
	"maps"
	"slices"
	"testing"

	"wvbatch/internal/forge/forgetest"
)

// Every forge goes through the same scenarios, with the real commands.
func TestTheLifeOfAPullRequest(t *testing.T) {
	t.Parallel()
	scenarios := map[string]func(trial){
		"withdrawn":           closesWhatIsWithdrawnAndBringsItBack,
		"withdrawn-publish":   publishWithdrawsToo,
		"withdrawn-jobs":      jobsWithdrawOnlyWhatTheyName,
		"withdrawn-own":       ownCheckoutsWithdrawNothing,
		"rewritten-base":      doesNotMergeRemovedHistoryBack,
		"second-thoughts":     judgesAgainBeforeItRetries,
		"superseded":          holdsASupersededPullRequest,
		"stale-publish":       publishesNothingThatALaterRunOvertook,
		"emptied":             closesWhatARebaseHasEmptied,
		"others-merged-one":   keepsTheBranchOfOthersMergedPullRequest,
		"merge-methods":       mergesByTheChosenMethod,
		"failure":             holdsWhatNowFails,
		"added-work":          keepsAddedWork,
		"declined":            leavesClosedWhatSomeoneClosed,
		"moved-base":          pushesNothingForAMovedBase,
		"update-merge":        func(c trial) { survivesTheUpdateButton(c, "merge") },
		"update-rebase":       func(c trial) { survivesTheUpdateButton(c, "rebase") },
		"resolved":            acceptsAConflictResolvedOurWay,
		"edited-text":         keepsEditedText,
		"others-pull-request": leavesOthersPullRequestsAlone,
		"others-old-one":      isNotStoppedByOthersOldPullRequest,
		"retargeted":          leavesAChangedBaseAlone,
		"two-bases":           leavesAnotherBasesPullRequestAlone,
		"reviewers":           asksWhoCanBeAsked,
		"fork":                proposesFromForksOfTheSameName,
		"reviews":             waitsForReviews,
		"checks":              waitsForChecks,
		"up-to-date":          followsARuleToBeUpToDate,
		"merged":              deletesAMergedBranch,
		"merged-early":        doesNotProposeWhatIsMerged,
		"undeletable":         keepsAMergedBranchThatCannotBeDeleted,
		"close":               closesOnlyOurs,
		"lost-replies":        survivesLostReplies,
		"interrupted":         finishesAnInterruptedWithdrawal,
		"last-moment":         keepsWhatIsPushedAtTheLastMoment,
		"expired-token":       stopsOnceForAnExpiredToken,
		"requests":            needsFewRequests,
		"file-waves":          goesThroughAnOrganisationInWaves,
		"file-recipe":         mergesOnlyWhatTheFileMakes,
		"file-revoked":        publishesNothingThatALaterRunRevoked,
		"file-review":         holdsWhatIsTurnedDownLater,
		"file-actions":        actsOnPullRequests,
		"file-auto-merge":     turnsAutoMergeOffForAnotherChange,
		"file-revert-merge":   func(c trial) { revertsWhatWasMerged(c, "merge") },
		"file-revert-squash":  func(c trial) { revertsWhatWasMerged(c, "squash") },
		"file-revert-rebase":  func(c trial) { revertsWhatWasMerged(c, "rebase") },
	}
	// In these the forge only stores what it is told, so the real one is enough.
	alikeEverywhere := []string{
		"added-work", "failure", "file-review", "file-revoked", "resolved", "rewritten-base", "stale-publish", "withdrawn-jobs", "withdrawn-own", "withdrawn-publish",
	}
	for kind, start := range forgetest.Starters() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			// Each scenario has a server to itself, so that it waits for no other's pushes.
			idle := make(chan forgetest.Forge, 4)
			for range cap(idle) {
				idle <- start(t)
			}
			for _, name := range slices.Sorted(maps.Keys(scenarios)) {
				if kind != "gitea" && slices.Contains(alikeEverywhere, name) {
					continue
				}
				t.Run(name, func(t *testing.T) {
					fleet := newTestFleet(t, "")
					forge := <-idle
					t.Cleanup(func() { idle <- forge })
					scenarios[name](trialIn(fleet, forge))
				})
			}
		})
	}
}

const (
	noLongerMatches = " --literal older --with new"
	failsVerify     = " --verify 'grep old a'"
)

func closesWhatIsWithdrawnAndBringsItBack(c trial) {
	c.propose()
	c.gives("run"+noLongerMatches+" | tee unpublished.jsonl", "unchanged")
	c.stands("--merge --yes first.jsonl unpublished.jsonl", "outdated")
	c.stands("--merge --yes < $(cp status.jsonl again.jsonl; echo again.jsonl)", "outdated")
	c.contains(c.gives("push"+noLongerMatches, "unchanged").Message, "branch of an earlier run stays")
	c.has("open branch")

	c.gives("propose --retry unpublished.jsonl"+noLongerMatches, "unchanged closed")
	c.has("closed")
	c.gives("propose"+noLongerMatches, "unchanged untouched")
	comments := c.pull().Comments
	c.equal("comments", len(comments), 1)
	c.contains(comments[0], "no longer changes anything on `main`")

	c.gives("ROOT=elsewhere propose $RENAME", "published created")
	c.has("closed open branch")
}

func publishWithdrawsToo(c trial) {
	const publish = "publish --pull-request $FORGE "
	c.gives("run"+noLongerMatches+" | tee stale.jsonl", "unchanged")
	c.propose()
	c.gives(publish+"stale.jsonl", "unchanged")
	c.has("open branch")

	c.gives("run $RENAME"+failsVerify, "VERIFY_FAILED")
	c.equal("the obstacle", c.gives(publish+"last.jsonl", "VERIFY_FAILED untouched").PullRequest.Obstacle, "outdated")

	// The workspace cannot tell of a run elsewhere, or of one that was discarded.
	c.gives("run"+noLongerMatches+" | tee stale.jsonl", "unchanged")
	c.gives("ROOT=elsewhere propose --literal old --with other", "published updated")
	c.contains(c.gives(publish+"stale.jsonl", "unchanged untouched").Message, "newer than this run")
	c.gives("propose $RENAME --discard", "published updated")
	c.gives(publish+"stale.jsonl", "unchanged untouched")
	c.has("open branch")

	c.gives("run"+noLongerMatches, "unchanged")
	c.gives(publish+"last.jsonl", "unchanged closed")
	c.has("closed")
}

func publishesNothingThatALaterRunOvertook(c trial) {
	const publish = "publish --pull-request $FORGE "
	c.propose()
	c.gives("run $RENAME"+failsVerify, "VERIFY_FAILED")
	c.gives(publish+"first.jsonl", "INVALID_ROOT")

	c.gives("run --literal old --with other | tee stale.jsonl", "applied")
	c.work("main", "echo old > b")
	c.forge.UpdateBranch(c, c.repo, 1, "rebase")
	c.gives(publish+"stale.jsonl", "published updated")
	// Its clock is behind, but its base is newer.
	later := c.gives("GIT_AUTHOR_DATE='1000000000 +0000' ROOT=elsewhere propose $RENAME", "published updated").Commit
	c.says(c.gives(publish+"stale.jsonl", "BRANCH_DIVERGED untouched"), "a later run")
	c.equal("the branch", c.tip(), later)

	c.gives("run --literal old --with other | tee stale.jsonl", "applied")
	c.gives(`GIT_AUTHOR_DATE="$(($(date +%s) + 5)) +0000" ROOT=elsewhere propose $RENAME --include a | tee later.jsonl`, "published updated")
	c.says(c.gives(publish+"stale.jsonl", "BRANCH_DIVERGED untouched"), "a later run")
	c.stands("--merge --yes later.jsonl", "merged")
	c.says(c.gives(publish+"stale.jsonl", "PUSH_REJECTED"), "has merged another change")
	c.has("merged")
}

func closesWhatARebaseHasEmptied(c trial) {
	c.propose()
	c.work("main", "echo new > a")
	c.shell(0, "git -C theirs push -qf origin main:change")
	c.forge.Settle(c, c.repo)
	if c.pull().State != "open" { // GitHub closes it by itself
		c.gives("propose $RENAME", "unchanged untouched")
		return
	}
	c.stands("--merge --yes first.jsonl", "outdated")
	c.gives("propose $RENAME", "unchanged closed")
	c.has("closed")
}

func ownCheckoutsWithdrawNothing(c trial) {
	c.work("main", "echo old > b")
	c.propose()
	c.shell(0, `git clone -q "$URL" own/api; wvbatch plan replace $RENAME --include a --root own --roots api | wvbatch apply --root own --json > applied.jsonl`)
	c.work("main", "sed -i.bak s/old/new/ a; rm a.bak")
	c.gives("ROOT=own publish --pull-request $FORGE applied.jsonl", "unchanged untouched")
	c.has("open branch")
}

func jobsWithdrawOnlyWhatTheyName(c trial) {
	name := c.propose().Root
	c.shell(0, `git clone -q "$URL" src/`+name+`; mkdir src/other
		for root in other `+name+`; do wvbatch plan replace --allow-empty --root src --roots $root`+noLongerMatches+` > $root.jsonl; done`)
	c.gives("propose --plans other.jsonl", "unchanged untouched")
	c.stands("--merge --yes first.jsonl last.jsonl", "outdated")
	c.gives("propose --plans "+name+".jsonl", "unchanged closed")
}

func holdsWhatNowFails(c trial) {
	url := c.propose().PullRequest.URL
	for flags, code := range map[string]string{"--exec false": "COMMAND_FAILED", "$RENAME" + failsVerify: "VERIFY_FAILED"} {
		c.equal("the pull request", c.gives("propose "+flags, code+" untouched").PullRequest.URL, url)
		c.contains(c.stands("--merge --yes first.jsonl last.jsonl", "outdated").Message, code)
	}
	c.stands("--merge --yes last.jsonl", "outdated")
	c.shell(0, "propose $RENAME --retry first.jsonl > copied.jsonl")
	c.stands("--merge --yes first.jsonl last.jsonl copied.jsonl", "outdated")
	c.stands("first.jsonl copied.jsonl", "ready")
	for _, other := range []string{`"status":"skipped"`, `"status":"failed","error":{"code":"PARTIAL_CHANGE","phase":"COMMIT"}`} {
		c.shell(0, `sed 's/"status":"published"/`+other+`/' first.jsonl | sed 's/,"branch":.*/}/' > later.jsonl`)
		c.stands("--merge --yes first.jsonl later.jsonl", "outdated")
	}
	c.shell(0, `head -n 1 first.jsonl | sed -e 's/,"branch":.*/}/' -e 's,/acme/,/other/,' > killed.jsonl; : > empty.jsonl`)
	for _, unfinished := range []string{"killed.jsonl", "empty.jsonl"} {
		c.contains(c.stands("--merge --yes first.jsonl "+unfinished, "outdated").Message, "did not finish")
	}
	c.stands("empty.jsonl killed.jsonl first.jsonl", "ready")
	c.gives("run --literal old --with other", "applied")
	c.stands("--merge --yes first.jsonl last.jsonl", "outdated")
	c.has("open branch")

	c.gives("propose --literal old --with other | tee second.jsonl", "published updated")
	c.stands("--merge --yes first.jsonl", "outdated")
	c.stands("--merge --yes first.jsonl second.jsonl", "merged")
	c.prints("show main:a", "other 2 3 4 5")
}

func keepsAddedWork(c trial) {
	c.propose()
	c.work("change", "echo theirs > b")
	theirs := c.tip()
	c.gives("propose $RENAME", "BRANCH_DIVERGED untouched")
	c.stands("--merge --yes first.jsonl", "other_work")
	c.contains(c.gives("propose"+noLongerMatches, "unchanged untouched").Message, "someone has added work")
	c.stands("--merge --yes first.jsonl last.jsonl", "outdated")
	c.stands("--close --yes first.jsonl", "other_work")
	c.equal("the branch", c.tip(), theirs)
	c.equal("comments", len(c.pull().Comments), 0)
}

func leavesClosedWhatSomeoneClosed(c trial) {
	first := c.propose()
	c.forge.Close(c, c.repo, 1)
	c.gives("propose --literal old --with other", "unchanged untouched")
	c.contains(c.shell(0, "tail -n 1 last.jsonl"), `"counts":{"unchanged":1},"declined":1`)
	c.equal("the branch", c.tip(), first.Commit)

	c.forge.Reopen(c, c.repo, 1)
	c.stands("--merge --yes last.jsonl", "outdated")
	c.gives("publish --pull-request $FORGE last.jsonl", "published updated")
	c.stands("--close --yes last.jsonl", "closed")
	c.gives("propose $RENAME", "unchanged untouched")
	c.has("closed")
}

func pushesNothingForAMovedBase(c trial) {
	first := c.propose()
	c.work("main", editFarBelow)
	c.equal("the commit", c.gives("ROOT=elsewhere propose $RENAME", "published untouched").Commit, first.Commit)
	c.stands("first.jsonl last.jsonl", "ready")
	c.gives("propose $RENAME --rebase", "published updated")
	c.gives("propose $RENAME --rebase | tee rebased.jsonl", "published untouched")

	c.work("main", "sed -i.bak 1s/old/very-old/ a; rm a.bak")
	c.stands("--merge --yes rebased.jsonl", "conflict")
	c.gives("propose $RENAME", "published updated")
	c.work("main", "echo old > b")
	c.gives("propose $RENAME", "published updated")
	c.stands("--merge --yes last.jsonl", "merged")
	c.prints("show main:a main:b", "very-new 2 3 4 5 more new")
}

func survivesTheUpdateButton(c trial, style string) {
	press := func(script string) {
		c.work("main", script)
		c.forge.UpdateBranch(c, c.repo, 1, style)
		c.forge.Settle(c, c.repo)
	}
	c.propose()
	press(editFarBelow)
	c.stands("first.jsonl", "ready")
	updated := c.tip()
	c.equal("the commit", c.gives("publish --pull-request $FORGE first.jsonl", "published untouched").Commit, updated)
	c.equal("the commit", c.gives("ROOT=second propose $RENAME", "published untouched").Commit, updated)
	press("echo > b")
	c.stands("last.jsonl", "ready")

	c.gives("ROOT=third propose --literal old --with other", "published updated")
	press(editFarBelow)
	c.stands("--merge --yes first.jsonl", "outdated")
	c.stands("--merge --yes last.jsonl", "merged")
	c.prints("show main:a", "other 2 3 4 5 more more")
	c.has("merged")
}

func acceptsAConflictResolvedOurWay(c trial) {
	c.propose()
	c.work("main", "echo very-old > a")
	c.work("change", "git merge -q origin/main > /dev/null || echo very-new > a")
	for range 5 { // more than a forge lists
		c.shell(0, "git -C theirs commit -q --allow-empty -m CI")
	}
	c.shell(0, "git -C theirs push -q origin change")
	c.stands("first.jsonl", "other_work")
	c.gives("propose $RENAME", "published untouched")
	c.stands("--merge --yes last.jsonl", "merged")
	c.prints("show main:a", "very-new")
}
