//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestAVerifyCommandThatCleansCostsNoReceipt(t *testing.T) {
	f := newTestFleet(t, `remote api 'mkdir sub; echo 1 > sub/a'; git -C src/api worktree add -q ../linked`)
	for _, root := range []string{"src/api", "src/api/sub", "src/linked"} {
		script := `cd ` + root + `
			step() { old=$1 new=$2; shift 2; wvbatch plan replace --literal $old --with $new | wvbatch apply --keep-undo --json "$@"; }
			holds() { cat a sub/a 2> /dev/null || true; }
			`
		f.prints(script+`step 1 2 > "$HOME/first"; step 2 3 --verify 'git clean -ffdxq' > "$HOME/second"; holds`, "3")
		f.prints(script+`step 3 4 --verify 'git clean -ffdxq; kill -KILL $PPID' || holds`, "4")
		// Nothing may take the unverified change for a finished one.
		f.shell(exitRecovery, script+`wvbatch plan replace --literal 3 --with 4`)
		f.prints(script+`wvbatch recover > /dev/null; holds`, "3")
		f.prints(script+`for report in second first; do wvbatch undo rollback --report "$HOME/$report" > /dev/null; holds; done; git status --short`, "2 1")
		f.prints(`find src -name '*shelter*' -o -name a -links +1`, "")
	}
}

// withLinksOut is a checkout whose links lead to real files in every way.
const withLinksOut = `mkdir -p library/deep other; echo old | tee library/a other/a > /dev/null; ln -s "$PWD/other" library/deep/onward
	remote api "mkdir sub; echo old > a; ln -s '$PWD/library' absolute; ln -s '$PWD/src/api/a' self; ln -s '$PWD/library/new' dangling
		ln -s ../../../../../../../../../../../..'$PWD/library' climbing; ln -s .. sub/up; ln -s sub/up/../../library winding; ln -s /dev/null null"
	`

func TestNoCommandWritesThroughALinkIntoRealFiles(t *testing.T) {
	f := newTestFleet(t, withLinksOut+`ln -s ../../other src/api/untracked`)
	const untouched = `cat library/a other/a src/api/a; ls library; git -C src/api status --short`
	for _, write := range []string{
		`sed -i s/old/new/ absolute/a`, `echo new > climbing/a`, `echo new > winding/a`, `rm absolute/deep/onward/a`, `echo new > dangling`,
		`cp a .git/a; git checkout -q .; git stash -q; git reset -q --hard; cp .git/a a; echo new > absolute/a`,
		`cp a .git/a; git read-tree HEAD; git checkout-index -af; cp .git/a a; echo new > absolute/a`,
	} {
		output := f.shell(exitFailed, `wvbatch plan exec --root src/api --run '`+write+`' 2>&1`)
		if !strings.Contains(output, "through this link") {
			t.Errorf("%s: %s", write, output)
		}
		f.reports(`wvbatch plan replace $RENAME --root src/api | wvbatch check --root src/api --json --verify '`+write+`'`, "ready")
		f.says(f.reports(`run --exec '`+write+`'`, "PRODUCER_FAILED")[0], "through this link")
		f.prints(untouched, "old old old a deep ?? untracked")
	}

	// Reading works, git sees no change, and the links are planned with their own targets.
	f.prints(`wvbatch plan exec --root src/api --run 'git diff --quiet; cat absolute/a untracked/a absolute/deep/onward/a > b; echo new | tee null > self
		mv climbing moved; git add -A' > plan; wvbatch check --root src/api --diff plan 2> /dev/null | grep -e '^+' -e '^rename'`,
		`+++ b/a +new +++ b/b +old +old +old rename from climbing rename to moved`)
	f.reports(`push --exec 'cat absolute/a > b'`, "published")
	f.pushed("api", "A b")

	// Git handles the links as ever, and a plain relative one even keeps its target.
	const planned = ` | wvbatch check --root src/api --diff 2> /dev/null | grep -e '^[-+][^-+]' | sed "s,$PWD,,"`
	f.prints(`wvbatch plan exec --root src/api --run 'git rm -q absolute; rm self; git checkout -q HEAD self; readlink untracked > b'`+planned, "-/library +../../other")
	for _, way := range []string{`wvbatch plan exec --root src/api --run`, `run --exec`} {
		if output := f.shell(exitFailed, way+` 'readlink absolute > b' 2>&1`); !strings.Contains(output, "the copy that a link led to") {
			t.Error(output)
		}
	}

	// A plan's own links are fenced in too, and it may change those that are there.
	f.shell(0, `wvbatch plan exec --root src/api --run "rm absolute; ln -s '$PWD/other' made" > plan`)
	f.reports(`wvbatch check --root src/api --json --verify 'grep old made/a && echo new > made/a' plan`, "ready")
	f.prints(untouched, "old old old a deep ?? untracked")
}

func TestALinkToTooMuchLeadsNowhere(t *testing.T) {
	f := newTestFleet(t, `mkdir data; dd if=/dev/null of=data/large bs=1 seek=300000000 2> /dev/null; remote api "echo old > a; ln -s '$PWD/data' data"`)
	f.prints(`wvbatch plan exec --root src/api --run 'test ! -e data && echo new > a' 2>&1 > plan | grep -o -e PARTIAL -e '256 MiB'`, "PARTIAL 256 MiB")
	f.reports(`push --exec 'echo new > a'`, "PARTIAL_CHANGE")
}

func TestWhatACommandMakesPrivateIsNotOpened(t *testing.T) {
	f := newTestFleet(t, `umask 022; remote api 'mkdir closed; echo 1 > a; echo 2 > key; echo 3 > closed/b; chmod 600 key; chmod 700 closed'`)
	for _, umask := range []string{"022", "077"} {
		planning := `umask ` + umask + `; wvbatch plan exec --root src/api `
		for command, path := range map[string]string{
			`echo x > new; chmod 600 new`:  "new",
			`umask 027; echo x > new`:      "new",
			`chmod 600 a`:                  "a",
			`cp -p key copy`:               "copy",
			`mkdir -m 700 d; echo x > d/a`: "d",
			`mv closed moved`:              "moved",
		} {
			if output := f.shell(exitFailed, planning+`--run '`+command+`' 2>&1`); !strings.Contains(output, " "+path+": the command made it private") {
				t.Errorf("%s, with the umask %s: %s", command, umask, output)
			}
		}
		f.prints(planning+`--allow-partial --run 'mkdir -m 700 d; echo x > d/a; echo x > new; chmod 600 new; echo x > plain' |
			wvbatch check --root src/api --diff 2> /dev/null | grep '^+++'`, "+++ b/plain")
	}
	f.prints(`umask 077; wvbatch plan exec --root src/api --run 'echo x >> key; mv key kept; chmod u+x kept; echo x | tee closed/b > plain' | wvbatch apply --root src/api > /dev/null
		cd src/api; ls -ld closed kept plain | cut -c 1-10`, "drwx------ -rwx------ -rw-r--r--")
	// One whose files are all closed has made none of them private.
	f.shell(0, `umask 077; git clone -q remotes/api.git strict; wvbatch plan exec --root strict --run 'git mv closed moved; cp a copy'
		! wvbatch plan exec --root strict --run 'echo x > new; chmod 600 new'`)
}

func TestAScratchCopyDoesNotPush(t *testing.T) {
	f := newTestFleet(t, `remote api; remote web; git -C src/api remote add web "$PWD/remotes/web.git"; git -C src/api config remote.web.pushurl "$PWD/remotes/web.git"`)
	for _, name := range []string{"origin", "web"} {
		output := f.shell(exitFailed, `wvbatch plan exec --root src/api --run 'git fetch --all && git push `+name+` HEAD:stray' 2>&1`)
		if !strings.Contains(output, "does not push") {
			t.Error(output)
		}
	}
	f.prints(`on api branch; on web branch`, "* main * main")
}
