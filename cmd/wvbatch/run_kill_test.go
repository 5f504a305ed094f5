//go:build unix

package main

import (
	"flag"
	"strconv"
	"testing"

	"wvbatch/internal/testutil"
)

var killStride = flag.Int("kill.stride", 3, "kill run and publish at one moment in this many")

// killingGit stands in front of git and of the remotes' hooks. It counts the
// moments that it sees, and kills wvbatch at the one that $KILL_AT names.
const killingGit = `
	mkdir bin; cat > bin/moment <<-END
		#!/bin/sh
		[ -n "\${KILL_AT:-}" ] || exit 0
		echo >> "$PWD/moments"
		[ \$(wc -l < "$PWD/moments") -lt \$KILL_AT ] || { kill -KILL \$VICTIM; exec sleep 600; }
	END
	printf '#!/bin/sh\n%s\nexec %s "$@"\n' "$PWD/bin/moment" "$REAL_GIT" > bin/git
	chmod +x bin/*
	for hook in pre-receive reference-transaction post-receive; do for name in api web; do
		mkdir -p remotes/$name.git/hooks; ln -s "$PWD/bin/moment" remotes/$name.git/hooks/$hook
	done; done`

// Each command is killed at one moment after another, and then run again. The first
// starts without a workspace, and the others in one that holds an older change.
func TestRunFinishesAfterAKillAtAnyMoment(t *testing.T) {
	const (
		run     = `wvbatch run --repos repos.txt --root work --json `
		pushing = `--branch change --message Change `
		older   = run + `--exec 'echo older > a; echo > b' > /dev/null; `
	)
	for name, c := range map[string]struct{ before, command string }{
		"first run": {`rm -rf work; `, run + pushing + `--push --literal old --with new --verify "$PWD/bin/moment"`},
		"rerun":     {older + `advance api 'echo >> c'; `, run + pushing + `--push --exec "echo new > a; $PWD/bin/moment" --discard`},
		"publish":   {run + `$RENAME > run.jsonl; `, `wvbatch publish --root work --json ` + pushing + `run.jsonl`},
	} {
		t.Run(name, func(t *testing.T) {
			git := testutil.Need(t, "git")
			f := newTestFleet(t, `remote api; remote web; REAL_GIT=`+quoteForShell(git)+killingGit)
			// The two repositories go through the same moments side by side, so not each is needed.
			for moment := 1; ; moment += *killStride {
				victim := f.command(`rm -f moments remotes/*/refs/heads/change; ` + c.before +
					`PATH=$PWD/bin:$PATH KILL_AT=` + strconv.Itoa(moment) + ` VICTIM=$$ exec ` + c.command)
				if err := victim.Run(); err == nil {
					if moment < 15 {
						t.Errorf("there were only %d moments", moment)
					}
					return
				} else if victim.ProcessState.Exited() {
					t.Fatalf("at moment %d: %v", moment, err)
				}
				f.reports(c.command, "published published")
				f.prints(`for name in api web; do on $name rev-list --count main..change; on $name show change:a; on $name diff --name-only main change; done`, "1 new a 1 new a")
			}
		})
	}
}
