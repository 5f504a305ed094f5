//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestRunKeepsFailuresApart(t *testing.T) {
	f := newTestFleet(t, `
		remote api; echo remotes/gone.git >> repos.txt
		for name in fails rejects breaks broken meddles; do remote $name; done
		remote same 'echo other > a'
		git init -q --bare remotes/empty.git; echo remotes/empty.git >> repos.txt
		remote headless; on headless symbolic-ref HEAD refs/heads/master
		mkdir remotes/rejects.git/hooks; cd remotes/rejects.git/hooks
		printf '#!/bin/sh\necho frozen >&2; exit 1\n' > pre-receive; chmod +x pre-receive`)
	const change = `--logs logs --exec 'case $WVBATCH_ROOT in fails) echo no way; exit 3;; esac; ! grep -qs old a || echo new > a' `
	const verify = `--verify 'case $WVBATCH_ROOT in breaks) grep old a;; broken) false;; meddles) echo >> a;; esac; s=$?; echo > built; exit $s'`
	results := f.reports(`push `+change+verify,
		"published CLONE_FAILED COMMAND_FAILED PUSH_REJECTED VERIFY_FAILED ALREADY_BROKEN VERIFY_FAILED unchanged unchanged CLONE_FAILED")
	f.says(results[1], "does not appear to be a git repository")
	f.says(results[2], "exit status 3; its output ends:\nno way")
	f.says(results[3], "frozen")
	f.says(results[6], `changed "a"`)
	f.says(results[9], "such as main")
	if !strings.Contains(results[4].Diff, "+++ b/breaks/a\n") {
		t.Errorf("a change that failed has the diff %q", results[4].Diff)
	}
	f.pushed("api", "M a")
	f.prints(`ls remotes/*/refs/heads/change; grep -c 'no way' logs/fails.log`, "remotes/api.git/refs/heads/change 2")

	// A retry leaves the successes alone, or this would break them.
	f.shell(0, `rm -r remotes/rejects.git/hooks; sed -i.bak '/gone/d; /headless/s/$/ main/; /fails/d; /br[eo]/d; /meddles/d' repos.txt; mv remotes/api.git .`)
	retried := f.reports(`push --retry last.jsonl `+change, "published published unchanged unchanged published")
	if retried[0].Commit != results[0].Commit {
		t.Errorf("carried over as %+v", retried[0])
	}
	f.says(f.reports(`grep rejects repos.txt | wvbatch run --repos - --root work --json --verify-timeout 1ms --verify 'sleep 600' $RENAME`, "ALREADY_BROKEN")[0], "did not end within 1ms")
}

func TestRunAgain(t *testing.T) {
	f := newTestFleet(t, `remote api; on api config core.logAllRefUpdates true`)
	const pushes = `on api reflog change | wc -l`
	first := f.reports(`push $RENAME`, "published")[0]
	again := f.reports(`export GIT_COMMITTER_DATE=2030-01-01T00:00:00Z; ROOT=elsewhere push $RENAME`, "published")[0]
	if again.Commit != first.Commit || first.Base != "main" || first.Branch != "change" {
		t.Errorf("got %+v and then %+v", first, again)
	}
	f.prints(pushes, "1")

	f.reports(`push --literal old --with newer`, "published")
	f.reports(`advance api 'echo > b'; ROOT=third push --literal old --with newer --rebase`, "published")
	f.prints(pushes+`; on api show change:a; on api rev-list --count change`, "3 newer 3")

	f.shell(0, `git clone -q --branch change remotes/api.git theirs; git -C theirs tag ours`)
	for _, work := range []string{
		"echo > c; git add c; git commit -qm more",
		"echo > c; git add c; git commit -q --amend --no-edit",
		"git commit -q --amend --no-edit --signoff",
		"git reset -q --hard HEAD^; git commit -q --allow-empty -m under; git cherry-pick ours",
	} {
		tip := f.shell(0, `cd theirs; git reset -q --hard ours; { `+work+`; } >/dev/null; git push -qf; git rev-parse HEAD`)
		f.reports(`push $RENAME`, "BRANCH_DIVERGED")
		f.prints(`on api rev-parse change`, strings.TrimSpace(tip))
	}

	f.reports(`on api update-ref refs/heads/change main; push $RENAME`, "published")
	const merge = `git -C $PWD/remotes/api.git update-ref refs/heads/main change; git -C $PWD/remotes/api.git branch -qD change`
	f.reports(`push $RENAME --verify "`+merge+`"`, "unchanged")
	f.reports(`on api branch change main; push $RENAME`, "unchanged")
	f.says(f.reports(`push --literal new --with newer --branch main`, "PUSH_REJECTED")[0], "base branch")
	f.says(f.reports(`sed -i.bak 's/$/ change/' repos.txt; push --literal new --with newer --branch main`, "PUSH_REJECTED")[0], "default branch")
}

func TestApprovalsHoldOnAnotherMachine(t *testing.T) {
	f := newTestFleet(t, `for name in api moved touched refused; do remote $name; done`)
	const change = ` --exec 'sed s/old/new/ a > t; mv t a'`
	f.reports(`run`+change, "applied applied applied applied")
	f.shell(0, `grep -v '"root":"refused"' last.jsonl > approved.jsonl; advance moved 'echo > b'; advance touched 'echo old >> a'`)
	f.reports(`ROOT=elsewhere push --approved approved.jsonl`+change, "published published NOT_APPROVED NOT_APPROVED")
	f.prints(`ls remotes/*/refs/heads/change | wc -l`, "2")
	f.pushed("moved", "M a")
}

// Every kind of change arrives whole, however it is given and fetched.
func TestEveryKindOfChangeIsPushed(t *testing.T) {
	f := newTestFleet(t, `
		remote api 'mkdir -p dir "s p/[x]"; for f in a gone tool run.sh to-link to-dir dir/x "s p/[x]/*" Case; do echo "old $f" > "$f"; done
			printf "\0old" > picture; printf "caf\351 old\n" > latin; ln -s a link; echo build/ > .gitignore
			echo "*.bat text eol=crlf" > "s p/.gitattributes"; printf "old\r\n" > "s p/x.bat"'
		cat > change.sh <<-'END'
			rm -r gone to-link to-dir dir link; mkdir build to-dir; mv tool build/tool; mv Case case
			chmod +x run.sh; ln -s a to-link; ln -s run.sh link; echo 1 > to-dir/x; echo 2 > dir; echo 3 > "s p/[x]/*"
			printf '\0new' > picture; printf 'caf\351 new\n' > latin; printf 'new\r\n' > "s p/x.bat"; echo 4 > 'a"b é'
		END
		git clone -q remotes/api.git repos/api
		wvbatch plan exec --root repos --roots api --run "sh $PWD/change.sh" > plans.jsonl
		git clone -q remotes/api.git byhand; cd byhand; sh ../change.sh; git add -Af; git ls-tree -r "$(git write-tree)" > ../want`)
	for _, way := range []string{
		`push --exec "sh $PWD/change.sh; git add -A; git commit -qm mine; git remote set-url origin nowhere"`,
		`push --exec "sh $PWD/change.sh" --verify 'test ! -e build/out' --exec 'mkdir build/out; echo 5 > build/out/left'`,
		`push --plans plans.jsonl`,
		`run --plans plans.jsonl --verify 'echo > output; git add -A' > run.jsonl; publish run.jsonl`,
		`wvbatch apply --root repos --json plans.jsonl | ROOT=repos publish`,
	} {
		f.reports(way, "published")
		f.prints(`: `+quoteForShell(way)+`; on api ls-tree -r change | diff want -; on api rev-list --count change; on api update-ref -d refs/heads/change`, "2")
	}
}

func TestRunFetchesOnlyWhatItNeeds(t *testing.T) {
	f := newTestFleet(t, `
		remote api 'echo old > a; mkdir d; echo 1 > d/b; echo 2 > c'; advance api 'echo 3 > e'
		mkdir -p template/d; echo new > template/d/new
		wvbatch plan replace $RENAME --root src --roots api > plans.jsonl`)
	// Of the base's four files and two commits.
	const fetched = `; for object in HEAD:a HEAD:c HEAD:d/b HEAD:e HEAD^; do
		! GIT_NO_LAZY_FETCH=1 git -C work/api -c remote.origin.url=nowhere -c protocol.file.allow=never cat-file -e $object 2>/dev/null || echo $object
		done; rm -rf work`
	f.prints(`run --plans plans.jsonl >/dev/null`+fetched, "HEAD:a")
	f.prints(`push --plans plans.jsonl >/dev/null`+fetched, "HEAD:a")
	f.prints(`run --template template >/dev/null`+fetched, "")
	f.prints(`run $RENAME >/dev/null`+fetched, "HEAD:a HEAD:c HEAD:d/b HEAD:e")
	f.prints(`run --plans plans.jsonl --verify true >/dev/null`+fetched, "HEAD:a HEAD:c HEAD:d/b HEAD:e HEAD^")

	// Servers with no filters, with no single files, and with no git at all.
	f.reports(`on api config uploadpack.allowFilter false; push --template template`, "published")
	f.pushed("api", "A d/new")
	f.reports(`on api config uploadpack.allowFilter true; git config --global protocol.version 0; rm -rf work; push --plans plans.jsonl`, "published")
	f.pushed("api", "M a")
	files := httptest.NewServer(http.FileServer(http.Dir(f.dir + "/remotes")))
	defer files.Close()
	f.reports(`on api update-server-info; echo `+files.URL+`/api.git > repos.txt; run --plans plans.jsonl --timeout 20s`, "applied")
}

// A checkout of a few files must refuse whatever a whole one refuses.
func TestSparseCheckoutsSeeWhatIsInTheWay(t *testing.T) {
	f := newTestFleet(t, `
		remote file 'echo > d'; remote link 'mkdir e; echo > e/x; ln -s e d'; remote directory 'mkdir -p d/new; echo > d/new/x'
		remote case 'mkdir d; echo > d/NEW'; remote parent 'mkdir D; echo > D/x'; mkdir -p template/d; echo 1 > template/d/new`)
	const outcomes = ` | grep -o '"status":"[a-z]*"'; true`
	if sparse, whole := f.shell(0, `run --template template`+outcomes), f.shell(0, `run --template template --verify true`+outcomes); sparse != whole || !strings.Contains(whole, "failed") {
		t.Errorf("with a few files:\n%swith all:\n%s", sparse, whole)
	}
}

func TestRunWithPlans(t *testing.T) {
	f := newTestFleet(t, `
		for name in twice idle stale invalid deleted; do remote $name 'echo old > a; echo > b'; done; cp -R src/idle src/unlisted
		cd src
		wvbatch plan replace $RENAME --roots twice --roots stale --roots invalid --roots unlisted > ../plans.jsonl
		echo new > twice/a; wvbatch plan replace --literal new --with newer --roots twice >> ../plans.jsonl
		rm deleted/b; wvbatch plan git --roots deleted >> ../plans.jsonl
		cd ..; echo '{"root":"invalid","plan":{}}' >> plans.jsonl
		advance stale 'echo other > a'; advance deleted true; mv remotes/idle.git .`)
	f.reports(`push --plans plans.jsonl`, "published unchanged SOURCE_HASH_MISMATCH SCHEMA_MISMATCH unchanged INVALID_ROOT")
	f.prints(`on twice show change:a; on twice rev-list --count main..change`, "newer 1")
	f.refuses(`echo '{"root":"twi' >> plans.jsonl; push --plans plans.jsonl`, "--plans plans.jsonl: line 8")
}

func TestRunBesideASubmodule(t *testing.T) {
	f := newTestFleet(t, `
		for text in old other; do remote $text "echo $text > a; git init -q lib; git -C lib commit -q --allow-empty -m lib"; done`)
	if result := f.reports(`push $RENAME`, "published unchanged")[0]; result.Message != "" {
		t.Errorf("the result says %q", result.Message)
	}
	f.pushed("old", "M a")
	for _, result := range f.reports(`mkdir -p template/lib; echo new > template/lib/new; push --template template`, "PRODUCER_FAILED PRODUCER_FAILED") {
		if !strings.Contains(result.Error.Message, "submodule") {
			t.Errorf("a file inside the submodule gives %q", result.Error.Message)
		}
	}
}

// A fixed pace could pass on a slow machine although it is ignored. So it is set well
// above what the same work takes without one.
func TestPushesKeepTheirPace(t *testing.T) {
	for name, command := range map[string]string{"run": "push $RENAME", "publish": "publish run.jsonl"} {
		t.Run(name, func(t *testing.T) {
			f := newTestFleet(t, `remote api; remote web; run $RENAME > run.jsonl`)
			timePushes := func(branch string, pace time.Duration) time.Duration {
				start := time.Now()
				f.reports(fmt.Sprintf("%s --branch %s --pace %s", command, branch, pace), "published published")
				return time.Since(start)
			}
			pace := 2*timePushes("at-once", 0) + time.Second
			if took := timePushes("paced", pace); took < pace {
				t.Errorf("two pushes took %s with --pace %s", took, pace)
			}
		})
	}
}

func TestRunLimitsTime(t *testing.T) {
	f := newTestFleet(t, "")
	results := f.reports(`echo stalls:o/api > repos.txt; GIT_SSH_VARIANT=simple GIT_SSH_COMMAND='sleep 600 #' run $RENAME --timeout 50ms`, "CLONE_FAILED")
	f.says(results[0], "did not end within 50ms (raise --timeout")
}

func TestTheWorkspaceHoldsOnlyOurs(t *testing.T) {
	f := newTestFleet(t, `remote a/api; git init -q; echo mine > notes; git add notes; git commit -qm mine; echo more >> notes`)
	f.refuses(`ROOT=src run $RENAME`, "holds other work")
	f.reports(`run --exec 'rm -rf .git; git reset --hard; mkdir -p x/y; chmod -R a-w x'`, "COMMAND_FAILED")
	f.prints(`cat notes`, "mine more")
	f.reports(`remote b/api; remote a; mkdir work/b; cp -R src/b/api work/b; run $RENAME`, "applied INVALID_ROOT applied")
	f.prints(`cat work/a/api/a work/b/api/a work/remotes/a/a`, "new old new")
	f.reports(`tail -1 repos.txt > one; mv one repos.txt; push $RENAME --discard`, "published")
	f.prints(`ls work`, "api b remotes")
	f.reports(`publish last.jsonl`, "published")
}

func TestRunUsage(t *testing.T) {
	f := newTestFleet(t, `echo remotes/api > repos.txt`)
	for flags, want := range map[string]string{
		``:                                  "has no step",
		`--exec true --word`:                "give one of --literal and --regex",
		`--exec ''`:                         "cannot be empty",
		`--exec true --verify ''`:           "--verify is empty",
		`--exec true --approved ''`:         "--approved",
		`--exec true --push`:                "needs --branch and --message",
		`--exec true --branch b`:            "--branch needs --push or --pull-request",
		`--exec go fix`:                     "put each command in quotes",
		`--plans - --repos -`:               "only one input",
		`--push --message m --branch 'a b'`: "not a name that a branch can have",
	} {
		f.refuses(`run `+flags, want)
	}
	f.shell(0, `test ! -e work`)
	f.says(f.reports(`push $RENAME --pull-request`, "FORGE_FAILED")[0], "local remote")
}
