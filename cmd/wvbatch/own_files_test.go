//go:build unix

package main

import "testing"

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
