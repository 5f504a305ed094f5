//go:build unix

package main

import (
	"strings"
	"testing"
)

// twoOfOneName gives the lists staging, production and release, which all name "api".
const twoOfOneName = `remote staging/api; remote production/api; on staging/api branch release
	grep staging repos.txt > staging; grep production repos.txt > production; sed 's/$/ release/' staging > release`

func TestAnApprovalIsForOneRemoteAndBase(t *testing.T) {
	f := newTestFleet(t, twoOfOneName+`; run $RENAME --repos staging > approved.jsonl`)
	for _, list := range []string{"production", "release"} {
		f.says(f.reports(`push $RENAME --approved approved.jsonl --repos `+list, "NOT_APPROVED")[0], `for the branch "main" of file://`)
		f.reports(`run $RENAME --repos `+list+` | publish --approved approved.jsonl`, "NOT_APPROVED")
	}
	// The name, the spelling of the remote and the kind of step do not count.
	f.reports(`{ sed 's/^file:..//; s/.git$/ main/' staging; cat production; } > both
		push --exec 'echo new > a' --approved approved.jsonl --repos both`, "published NOT_APPROVED")
}

func TestACheckApprovesOnlyReadyMadePlans(t *testing.T) {
	f := newTestFleet(t, `remote api; cd src; wvbatch plan replace $RENAME --roots api > ../plans.jsonl; wvbatch check --json ../plans.jsonl > ../checked.jsonl`)
	f.reports(`push $RENAME --approved checked.jsonl`, "NOT_APPROVED")
	f.reports(`run --plans plans.jsonl --approved checked.jsonl | publish --approved checked.jsonl`, "published")
}

func TestRetriesAndMergesGoByRemoteAndBase(t *testing.T) {
	f := newTestFleet(t, twoOfOneName+`; mv remotes/production away
		run $RENAME --repos production > failed.jsonl || run $RENAME --repos staging > staging.jsonl; mv away remotes/production`)
	f.reports(`wvbatch report --json failed.jsonl staging.jsonl`, "CLONE_FAILED applied")
	f.reports(`publish failed.jsonl staging.jsonl`, "CLONE_FAILED published")
	if page := f.shell(exitFailed, `wvbatch report --format html failed.jsonl staging.jsonl`); strings.Count(page, `"name":"api (file://`) != 2 {
		t.Error("the review page does not keep the two apart")
	}
	// The failure came before its base was known, and the list has grown since.
	f.reports(`run $RENAME --retry failed.jsonl > retried.jsonl; wvbatch report --json failed.jsonl retried.jsonl`, "applied applied")

	f.shell(0, `run $RENAME --repos release > release.jsonl; mv remotes/staging away`)
	f.reports(`run $RENAME --repos staging --retry release.jsonl`, "CLONE_FAILED")
	f.reports(`wvbatch report --json last.jsonl release.jsonl`, "CLONE_FAILED applied")
	f.reports(`run $RENAME --repos release --retry staging.jsonl`, "CLONE_FAILED")
	f.reports(`run $RENAME --retry staging.jsonl`, "applied applied")
}

func TestARepositoryStaysInItsShard(t *testing.T) {
	f := newTestFleet(t, `for name in a b c d e f g h; do echo remotes/one/$name >> short; done; { cat short; sed s/one/two/ short; } > long`)
	const shardOfEach = `; for k in 1 2 3; do run $RENAME --repos $list --shard $k/3 | grep -o 'remotes/one/."' | sort -u | sed "s/^/$k /"; done`
	if short, long := f.shell(0, `list=short`+shardOfEach), f.shell(0, `list=long`+shardOfEach); short != long || strings.Count(short, "\n") != 8 {
		t.Errorf("the shards were\n%sand are\n%s", short, long)
	}
}

func TestReportsOfAnotherRecipeAreRefused(t *testing.T) {
	f := newTestFleet(t, `git config --global "url.$PWD/remotes/.insteadOf" short: # so that the shards do not depend on the directory
		for name in a b c d; do remote $name; echo short:$name.git; done > short; mv short repos.txt; mkdir files; echo 1 > files/a
		run --template files --shard 1/2 > 1.jsonl; echo 2 > files/a; run --template files --shard 2/2 > 2.jsonl`)
	if got := f.shell(exitFailed, `wvbatch report 1.jsonl 2.jsonl`); !strings.Contains(got, "every shard must") {
		t.Errorf("the merged report says\n%s", got)
	}
	f.refuses(`publish 1.jsonl 2.jsonl`, "shards of different changes")
	f.refuses(`run --template files --retry 1.jsonl --retry 2.jsonl`, "1.jsonl is a report of another change")
	f.shell(0, `cp -R files elsewhere; run --template elsewhere --shard 1/2 | wvbatch report - 2.jsonl`)
}

func TestARetryCarriesOverOnlyWhatIsAsAsked(t *testing.T) {
	f := newTestFleet(t, `remote api; push $RENAME --discard > pushed.jsonl; git -C remotes clone -q api.git`)
	f.reports(`push $RENAME --retry pushed.jsonl --verify false`, "ALREADY_BROKEN")
	f.reports(`publish pushed.jsonl --message Corrected`, "INVALID_ROOT")
	f.reports(`push $RENAME --retry pushed.jsonl --message Corrected --verify true`, "published")
	f.reports(`GIT_AUTHOR_NAME=Author push $RENAME --retry last.jsonl --message Corrected --verify true`, "published")
	f.prints(`on api log -1 --format='%s %an' change`, "Corrected Author")
	f.reports(`GIT_AUTHOR_NAME=Author push $RENAME --retry last.jsonl --message Corrected --verify false`, "published")
}
