//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"wvbatch/internal/forge/giteatest"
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
	f.says(f.reports(again, "published BRANCH_DIVERGED")[1], "another base")
	f.prints(`on api rev-list --count old; on api log -1 --format=%B old | grep -c -e Wvbatch-Change -e 'Wvbatch-Base: main'`, "3 2")

	// The default branch is now another, and ahead of the base of these results.
	f.shell(0, commitOnTop+`top late trunk '-p main'; on late symbolic-ref HEAD refs/heads/trunk; grep -e api -e late repos.txt.bak > repos.txt
		echo https://git.example.com/acme/late.git >> repos.txt`)
	if carried := f.reports(again+` --retry pushed.jsonl`, "published BRANCH_DIVERGED")[0]; carried.Recipe != "" {
		t.Errorf("a success was not carried over: %+v", carried)
	}
}

func TestPullRequestsOfTheReleaseGoOn(t *testing.T) {
	f := newTestFleet(t, "")
	released, server := buildRelease(t, "16efc92"), giteatest.Start(t)
	for _, name := range []string{"api", "web"} {
		f.shell(exitOK, "echo "+server.Owner.CreateRepo(t, name, map[string]string{"a": "old\n"})+" >> repos.txt")
	}
	signIn := "export GITEA_TOKEN=" + server.Owner.Token + "; "
	const proposing = " --pull-request --forge gitea"
	first := f.reports(signIn+`PATH=`+quoteForShell(filepath.Dir(released))+`:$PATH; push $RENAME`+proposing, "published published")
	if first[0].Recipe != "" {
		t.Fatal("that was not the release")
	}
	server.Owner.API(t, "PATCH /repos/owner/web/pulls/1", map[string]string{"state": "closed"}, nil)
	server.Owner.Commit(t, "owner/web", "main", "main", map[string]string{"b": ""})
	f.shell(0, `mv last.jsonl released.jsonl`)
	for _, command := range []string{`publish released.jsonl`, `push $RENAME --retry released.jsonl`, `push $RENAME`} {
		for i, result := range f.reports(signIn+command+proposing, "published published") {
			if result.Commit != first[i].Commit || result.PullRequest.URL != first[i].PullRequest.URL {
				t.Errorf("%s gives %s in %+v, and the release had %s", command, result.Commit, result.PullRequest, first[i].Commit)
			}
		}
	}
	f.shell(0, signIn+`for try in $(seq 30); do
			! wvbatch status --forge gitea --merge --yes released.jsonl | grep '1 merged' || exit 0
		done; exit 1`)
	f.reports(signIn+`publish released.jsonl`+proposing, "unchanged published")
}
