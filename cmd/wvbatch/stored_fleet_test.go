//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"wvbatch/internal/forge/forgetest"
	"wvbatch/internal/report"
)

// storedFleet has the remotes, workspaces and reports that 1.1.0 left. See record.sh.
func storedFleet(t *testing.T) testFleet {
	return newTestFleet(t, `tar --no-same-owner -xzf "$PROJECT/cmd/wvbatch/testdata/fleet-1.1.0/stored.tar.gz"
		git config --global "url.file://$PWD/remotes/.insteadOf" https://git.example.com/acme/`)
}

func TestAStoredWorkspaceIsPublished(t *testing.T) {
	f := storedFleet(t)
	// A run that fetches nothing leaves it as it is.
	f.reports(`mv remotes away; run $RENAME`, "CLONE_FAILED CLONE_FAILED CLONE_FAILED CLONE_FAILED")
	results := f.reports(`mv away remotes; publish --approved approved.jsonl run.jsonl`, "published NOT_APPROVED CLONE_FAILED NOT_APPROVED")
	f.says(results[3], `convert all of "a"`)
	f.pushed("api", "M a")
	if again := f.reports(`publish last.jsonl`, "published NOT_APPROVED CLONE_FAILED NOT_APPROVED")[0]; again.Commit != results[0].Commit {
		t.Error("the same change was pushed again")
	}
	// 1.1.0 looked at a base that had moved by fetching its last commit.
	f.shell(0, `on web update-ref refs/heads/main $(on web commit-tree -m more -p main main^{tree}); git -C sparse/web fetch -q --depth 1 origin main`)
	f.reports(`ROOT=sparse publish pushed.jsonl --branch sparse`, "published published published published")
	f.prints(`on api diff --name-status main sparse`, "A new")

	f.reports(`run $RENAME --retry run.jsonl`, "applied applied applied applied")
	f.reports(`publish last.jsonl`, "published published published NOT_APPROVED")
	f.reports(`run $RENAME > new.jsonl; publish run.jsonl`, "published NOT_APPROVED CLONE_FAILED NOT_APPROVED")
	f.reports(`publish new.jsonl`, "published published published published")
	f.prints(`git -C work/api diff --name-only; ls work/.wvbatch`, "a v2")
}

func TestStoredApprovalsAndShardsHold(t *testing.T) {
	f := storedFleet(t)
	f.reports(`wvbatch report --json shard-*.jsonl`, "applied applied applied applied")
	if page := f.shell(0, `wvbatch report --format html shard-*.jsonl`); !strings.Contains(page, "Create the executable file c") {
		t.Error("the review page lacks the change")
	}
	f.reports(`ROOT=new push $RENAME --approved approved.jsonl`, "published NOT_APPROVED NOT_APPROVED NOT_APPROVED")
	f.reports(`cat shard-*.jsonl > both; ROOT=new push --exec 'mv a b; echo 1 > c; chmod +x c' --approved both`, "published published published published")
	f.reports(`ROOT=new run --template files | ROOT=new publish --approved pushed.jsonl`, "published published published published")
	f.reports(`mkdir remotes/other; mv remotes/api.git remotes/other; echo https://git.example.com/acme/other/api.git > repos.txt
		ROOT=new push $RENAME --approved approved.jsonl`, "NOT_APPROVED")
}

func TestStoredBranchesAreOurs(t *testing.T) {
	f := storedFleet(t)
	const again = `ROOT=new push --template files --branch old --message Old`
	const tips = `for name in api web; do on $name rev-parse old; done`
	before := f.shell(0, `sed -i.bak '3,$d' repos.txt; `+tips)
	f.reports(again, "published published")
	f.prints(tips, strings.Join(strings.Fields(before), " "))

	const commitOnTop = `top() { on $1 update-ref refs/heads/$2 $(on $1 commit-tree -m more $3 main^{tree}); }; `
	f.shell(0, commitOnTop+`top api main '-p main'; top web release ''; sed -i.bak '/web/s/$/ release/' repos.txt`)
	f.says(f.reports(again+" --rebase", "published BRANCH_DIVERGED")[1], "another base")
	f.prints(`on api rev-list --count old; on api log -1 --format=%B old | grep -c -e Wvbatch-Change -e 'Wvbatch-Base: main'`, "3 2")

	// The default branch is now another, and ahead of the base of these results.
	f.shell(0, commitOnTop+`top late trunk '-p main'; on late symbolic-ref HEAD refs/heads/trunk; grep -e api -e late repos.txt.bak > repos.txt
		echo https://git.example.com/acme/late.git >> repos.txt`)
	if carried := f.reports(again+` --retry pushed.jsonl`, "published BRANCH_DIVERGED")[0]; carried.Recipe != "" {
		t.Errorf("a success was not carried over: %+v", carried)
	}
}

func TestPullRequestsOfTheReleaseGoOn(t *testing.T) {
	t.Parallel()
	released, gitea := buildRelease(t, "16efc92"), forgetest.StartGitea(t)
	start := func(t *testing.T) (trial, *report.Result) {
		c := newTrial(t, gitea)
		first := c.gives(`PATH=`+quoteForShell(filepath.Dir(released))+`:$PATH; propose $RENAME | tee first.jsonl`, "published")
		c.equal("the release's recipe", first.Recipe, "")
		return c, first
	}
	for _, style := range []string{"merge", "rebase"} {
		t.Run(style, func(t *testing.T) {
			c, first := start(t)
			c.equal("the commit", c.gives("publish --pull-request $FORGE first.jsonl", "published untouched").Commit, first.Commit)
			c.gives("propose $RENAME --retry first.jsonl", "published")
			c.work("main", editFarBelow)
			gitea.UpdateBranch(t, c.repo, 1, style)
			gitea.Settle(t, c.repo)
			c.gives("ROOT=elsewhere propose $RENAME", "published untouched")
			c.stands("--merge --yes first.jsonl", "merged")
			c.gives("publish --pull-request $FORGE first.jsonl", "unchanged untouched")
			c.has("merged")
		})
	}
	t.Run("text", func(t *testing.T) {
		c, _ := start(t)
		c.gives("MESSAGE=Better propose $RENAME", "published updated")
		c.equal("the title", c.pull().Title, "Better")
		gitea.Close(t, c.repo, 1)
		c.gives("propose $RENAME", "unchanged untouched")
	})
	t.Run("closed", func(t *testing.T) {
		c, _ := start(t)
		c.stands("--close --yes first.jsonl", "closed")
		c.gives("propose $RENAME", "unchanged untouched")
		c.has("closed")
	})
}
