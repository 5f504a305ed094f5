//go:build unix

package main

import (
	"strings"
	"testing"

	"wvbatch/internal/testutil"
)

func TestPublishProvesWhatItPushes(t *testing.T) {
	f := newTestFleet(t, `for name in api edited chmodded replanned refused merged moved; do remote $name; done; echo remotes/gone >> repos.txt`)
	f.reports(`run $RENAME`, "applied applied applied applied applied applied applied CLONE_FAILED")
	f.shell(0, `
		mv last.jsonl run.jsonl; grep -v '"root":"refused"' run.jsonl > approved.jsonl
		echo more >> work/edited/a; chmod +x work/chmodded/a; echo > work/api/stray; git -C work/api add stray
		grep replanned repos.txt | wvbatch run --repos - --root work --literal old --with other
		advance merged 'echo new > a'; advance moved 'echo > b'`)
	for range 2 {
		f.reports(`publish --approved approved.jsonl run.jsonl`,
			"published CONCURRENT_MODIFICATION CONCURRENT_MODIFICATION NOT_APPROVED NOT_APPROVED unchanged published CLONE_FAILED")
	}
	f.pushed("api", "M a")
	f.pushed("moved", "M a")
	f.prints(`ls remotes/*/refs/heads/change | wc -l`, "2")
	rebased := f.reports(`grep moved repos.txt > one; ROOT=elsewhere push $RENAME --rebase --repos one`, "published")[0]
	for _, meanwhile := range []string{"true", "advance moved 'echo > c'"} {
		if old := f.reports(meanwhile+`; grep -e moved -e summary run.jsonl | publish`, "published")[0]; old.Commit != rebased.Commit || old.BaseCommit != rebased.BaseCommit {
			t.Errorf("after %s, an old report moved the branch back to an old base", meanwhile)
		}
	}
	f.reports(`run $RENAME --repos one > newer.jsonl; advance moved 'echo > d'; publish --rebase newer.jsonl`, "published")
	f.prints(`on moved ls-tree --name-only change`, "a b c")
	f.refuses(`ROOT=src publish run.jsonl`, "is not a workspace")
	f.refuses(`head -2 run.jsonl | publish`, "cut short")
}

func TestPublishLeavesTheUsersCheckoutAlone(t *testing.T) {
	f := newTestFleet(t, `
		remote api 'echo old > a; echo 1 > b; echo 1 > c; echo 1 > d'
		git clone -q remotes/api.git other; cd other; echo > e; git add e; git commit -qm ahead; git push -q; cd ../src/api
		echo unpushed > d; git commit -qam unpushed; echo staged > b; git add b; echo edited > c; echo > untracked; cd ..
		wvbatch plan replace $RENAME --roots api > ../plans.jsonl; wvbatch apply --json ../plans.jsonl > ../1.jsonl
		wvbatch plan replace --literal new --with newer --roots api | wvbatch apply --json > ../2.jsonl`)
	const state = `cd src/api; git for-each-ref refs/heads refs/tags refs/remotes/origin/main; cat .git/HEAD .git/config a b c; cksum .git/index; ls .git`
	before := f.shell(0, state)
	f.reports(`ROOT=src publish 1.jsonl`, "CONCURRENT_MODIFICATION")
	f.reports(`ROOT=src publish 2.jsonl`, "SOURCE_HASH_MISMATCH")
	f.reports(`ROOT=src publish 1.jsonl 2.jsonl`, "published")
	f.pushed("api", "M a")
	f.prints(`on api show change:a`, "newer")
	if after := f.shell(0, state); after != before {
		t.Errorf("the checkout was\n%s\nand is\n%s", before, after)
	}
}

func TestPublishAgainFromABranchOfTheSameName(t *testing.T) {
	f := newTestFleet(t, `remote api; cd src; git -C api switch -qc change; wvbatch plan replace $RENAME --roots api | wvbatch apply --json > ../applied.jsonl`)
	first := f.reports(`ROOT=src publish applied.jsonl`, "published")[0]
	if again := f.reports(`ROOT=src publish applied.jsonl`, "published")[0]; again.Commit != first.Commit || again.Base != "main" {
		t.Errorf("got %+v and then %+v", first, again)
	}
}

func TestNoRepositoryGetsOnlySomeOfItsRoots(t *testing.T) {
	f := newTestFleet(t, `
		remote mono 'mkdir x y; for f in a x/a y/a; do echo old > $f; done'; cd src
		wvbatch plan replace $RENAME --roots 'mono/?' > ../plans.jsonl
		wvbatch plan replace $RENAME --roots mono --include /a | cat - ../plans.jsonl > ../nested.jsonl
		for k in 1 2; do wvbatch apply --json --shard $k/2 ../plans.jsonl > ../$k.jsonl; done`)
	f.says(f.reports(`push --plans nested.jsonl`, "INVALID_ROOT INVALID_ROOT INVALID_ROOT")[0], `with "mono" as its root`)
	f.says(f.reports(`ROOT=src publish 1.jsonl`, "INVALID_ROOT")[0], "all shards")
	f.reports(`ROOT=src publish 1.jsonl 2.jsonl`, "published")
	f.pushed("mono", "M x/a M y/a")
}

func TestACommitThatCannotBeMadeIsAFailure(t *testing.T) {
	f := newTestFleet(t, `remote api`)
	f.says(f.reports(`push --exec 'echo new > a; ln -s a .gitmodules'`, "COMMAND_FAILED")[0], ".gitmodules")
	f.reports(`GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=commit.gpgSign GIT_CONFIG_VALUE_0=true GIT_CONFIG_KEY_1=gpg.program GIT_CONFIG_VALUE_1=false push $RENAME`, "COMMAND_FAILED")
	f.reports(`publish last.jsonl`, "published")
}

func TestPublishRefusesAPlanOnTopOfOtherWork(t *testing.T) {
	f := newTestFleet(t, `
		for name in edited executable untracked failed; do remote $name; done
		remote mono 'mkdir x y; echo old > x/a; echo old > y/a'
		cd src; echo mine >> edited/a; chmod +x executable/a; echo old > untracked/secret
		git clone -q ../remotes/mono.git twin; git -C twin remote set-url origin "$(git -C mono remote get-url origin)"
		wvbatch plan replace $RENAME --roots edited --roots executable --roots untracked --roots failed --roots 'mono/?' > ../plans.jsonl
		wvbatch plan replace $RENAME --roots twin > ../twin.jsonl
		echo '{"root":"failed","error":"no plan"}' >> ../plans.jsonl`)
	f.reports(`wvbatch apply --root src --json plans.jsonl > applied.jsonl || ROOT=src publish applied.jsonl`,
		"SOURCE_HASH_MISMATCH SOURCE_HASH_MISMATCH PRODUCER_FAILED published SOURCE_HASH_MISMATCH")
	f.pushed("mono", "M x/a M y/a")
	f.prints(`ls remotes/*/refs/heads/change | wc -l`, "1")
	results := f.reports(`wvbatch apply --root src --json twin.jsonl > 2.jsonl; grep -e mono -e summary applied.jsonl | ROOT=src publish --fail-fast - 2.jsonl`,
		"published PUSH_REJECTED")
	f.says(results[1], "same branch of the same remote")
}

func TestPublishUsesTheUsersGitSettings(t *testing.T) {
	f := newTestFleet(t, `
		printf '#!/bin/sh\ncat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo "-----BEGIN PGP SIGNATURE-----"; echo signed\n' > sign; chmod +x sign
		git config --global filter.upper.clean 'tr a-z A-Z'; git config --global filter.upper.smudge 'tr A-Z a-z'
		remote api 'echo old > a; echo old > f; echo "f filter=upper" > .gitattributes'
		git config --global core.autocrlf true; git config --global user.name Someone
		git config --global commit.gpgSign true; git config --global gpg.program "$PWD/sign"
		git config --global "url.file://$PWD/remotes/.insteadOf" short:; echo short:api.git > repos.txt
		git clone -q short:api.git repos/api`)
	for _, way := range []string{`push $RENAME`,
		`wvbatch plan replace $RENAME --root repos --roots api | wvbatch apply --root repos --json | ROOT=repos publish`} {
		f.reports(way, "published")
		f.prints(`on api show change:a | wc -c; on api show change:f; on api log -1 --format=%an change; on api cat-file commit change | grep signed
			on api update-ref -d refs/heads/change`, "4 NEW Someone signed")
	}
}

func TestPublishWithLFS(t *testing.T) {
	testutil.Need(t, "git-lfs")
	f := newTestFleet(t, `
		git lfs install --skip-repo
		remote api 'git lfs install --local; git lfs track "*.bin"; printf "\0old" > a.bin' > /dev/null
		mkdir template; printf '\0new' > template/a.bin`)
	f.reports(`push --template template`, "published")
	f.prints(`on api show change:a.bin | head -c 7; echo; git clone -q --branch change "file://$PWD/remotes/api.git" fresh; cmp fresh/a.bin template/a.bin`, "version")
	f.pushed("api", "M a.bin")
}

func TestPublishNeverPushesToAnEnclosingRepository(t *testing.T) {
	f := newTestFleet(t, `remote api; mkdir -p template src/api/repos/plain; echo 1 > template/new`)
	results := f.reports(`cd src/api; wvbatch plan files --from ../../template --root repos --roots plain | wvbatch apply --root repos --json | ROOT=repos publish`, "INVALID_ROOT")
	f.says(results[0], "neither a checkout of its own")
}

func TestOwnCheckoutsMakeTheSameChange(t *testing.T) {
	f := newTestFleet(t, `
		remote api; remote partial 'echo old > a; printf "\377\376o\0l\0d\0\0\330" > broken'; remote converted 'printf "one\r\nold\r\n" > a'
		cd src/converted; echo 'a text' > .gitattributes; git add .gitattributes; git commit -qm attributes; git push -q; cd ../..
		run $RENAME > run.jsonl; cd src; wvbatch plan replace $RENAME --roots '*' | wvbatch apply --json > ../applied.jsonl`)
	results := f.reports(`ROOT=src publish --approved run.jsonl applied.jsonl`, "published NOT_APPROVED PARTIAL_CHANGE")
	f.says(results[1], `convert all of "a"`)
	if want := "-old\n+new\n"; !strings.HasSuffix(results[0].Diff, want) {
		t.Errorf("the result has the diff %q", results[0].Diff)
	}
	if again := f.reports(`publish run.jsonl`, "published PARTIAL_CHANGE published")[0]; again.Commit != results[0].Commit || again.ChangeDigest != results[0].ChangeDigest {
		t.Errorf("run has %+v, and apply %+v", again, results[0])
	}
}

func TestAttributesThatAreNotPushedConvertNothing(t *testing.T) {
	f := newTestFleet(t, `remote api 'printf "one\r\nold\r\n" > a'; cd src; echo 'a text' > api/.gitattributes`)
	result := f.reports(`cd src; wvbatch plan replace $RENAME --roots api | wvbatch apply --json | ROOT=. publish`, "PRODUCER_FAILED")[0]
	f.says(result, "a .gitattributes that the commit does not have")
}
