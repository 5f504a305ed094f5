//go:build unix

package fleet

import (
	"os"
	"strings"
	"testing"

	pt "wvbatch/internal/produce/producetest"
)

// describeCheckout is a command that writes down all that it can learn about its checkout.
const describeCheckout = `{ find . -name .git -prune -print -o -print | sort | xargs ls -ld | awk '{print $1, $NF}'; cat a d/b x.bat
	git ls-files -v --stage; git for-each-ref; git stash list; git config --local --list | grep -v lfs.storage; cat .git/info/*; ls .git; } > ../../seen`

func TestNothingStaleSurvivesARerun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api 'echo old > a; mkdir d e; echo 1 > d/b; echo 2 > e/b; echo 1 > x.bat; echo out > .gitignore'`)
	seen := func(workspace string) string {
		w.expect(w.run(workspace, w.spec("api", w.commands(describeCheckout))), "unchanged")
		return w.shell(`cat seen`)
	}
	fresh := seen("fresh")
	for _, mess := range []string{
		`cp -p a t; echo new > a; touch -r t a; rm t; chmod 600 d/b; echo > out; mkdir empty`,
		`git update-index --assume-unchanged a; git update-index --skip-worktree d/b; echo x | tee a > d/b`,
		`echo '*' > .git/info/exclude; echo '* eol=crlf' > .git/info/attributes; git config core.autocrlf true; git config alias.x y`,
		`git checkout -qb other; git tag t; echo x > a; git stash -q; git init -q d; git sparse-checkout set e`,
		`mv d t; mv e d; mv t e`,
		`mkdir -p out/mod; echo > out/mod/f; chmod -R a-w .`,
		`rm -rf .git; echo 'gitdir: nowhere' > .git`,
		`cd ..; rm -rf api; ln -s ../src/api api`,
	} {
		// What a failed command leaves is not cleared up by its own run.
		w.expect(w.run("work", w.spec("api", w.commands(mess+"; exit 1"))), "COMMAND_FAILED")
		if got := seen("work"); got != fresh {
			t.Errorf("after %s, a command sees\n%s\nand in a new workspace\n%s", mess, got, fresh)
		}
	}
	w.shell(`advance api 'echo "*.bat eol=crlf" > .gitattributes; git rm -qr e'`)
	if got, want := seen("work"), seen("another"); got != want || !strings.Contains(got, "1\r\n") {
		t.Errorf("on a new base, a command sees\n%s\nand in a new workspace\n%s", got, want)
	}
}

func TestOnlyCommandsAreRunAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api; mkdir files; echo 1 > files/b; echo 'echo 1 > b' > fix.sh`)
	gitCommands := func(step Step) string {
		spec := w.spec("api", step)
		spec.Logs = w.path("logs")
		if result := w.expect(w.run("work", spec), "applied")[0]; !strings.Contains(result.Diff, "+") || result.Operations != 1 {
			t.Errorf("the result is %+v", result)
		}
		return strings.Join(strings.Fields(w.shell(`awk '$2 == "git" {print $3}' logs/api.log`)), " ")
	}
	const nothingRedone = "config ls-remote for-each-ref diff-tree cat-file"
	for _, step := range []Step{w.rename(), w.template("files")} {
		if first, again := gitCommands(step), gitCommands(step); !strings.Contains(first, "fast-import") || again != nothingRedone {
			t.Errorf("the first run has %s, and the second %s", first, again)
		}
	}
	w.shell(`echo > work/api/stray; echo edited > work/api/b`)
	if got := gitCommands(w.template("files")); strings.Contains(got, "fast-import") {
		t.Errorf("an edited checkout leads to %s", got)
	}
	w.prints(`git -C work/api status --short; cat work/api/b`, "A b 1")
	for _, meanwhile := range []string{`echo 2 > files/b`, `advance api 'echo > c'`} {
		w.shell(meanwhile)
		if !strings.Contains(gitCommands(w.template("files")), "fast-import") {
			t.Errorf("after %s the change is not made again", meanwhile)
		}
	}

	script := w.commands("sh " + w.path("fix.sh"))
	gitCommands(script)
	w.shell(`echo 'echo corrected > b' > fix.sh`)
	if got := gitCommands(script); strings.Contains(got, "fetch") {
		t.Errorf("a remote that has not moved is fetched again: %s", got)
	}
	w.prints(`cat work/api/b`, "corrected")
}

func TestReviewedWorkIsNotLost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote staging/api; remote production/api; on staging/api branch release`)
	staging := w.run("work", w.spec("staging/api", w.rename()))
	discarding := w.spec("staging/api", w.commands("echo other > a"))
	discarding.Discard = true
	w.shell(`mv remotes away`)
	w.expect(w.run("work", discarding), "CLONE_FAILED")
	w.shell(`mv away remotes`)
	// Both get the checkout with the same name.
	release := w.run("work", w.spec("staging/api", w.commands("echo release > a")).onBase("release"))
	production := w.run("work", w.spec("production/api", w.commands("echo production > a")))
	w.expect(w.publish("work", w.spec("api").pushing("change"), staging, production), "published published")
	w.shell(`rm -rf work/api`)
	w.expect(w.publish("work", w.spec("api").pushing("fix"), release), "published")
	w.prints(`on staging/api show change:a fix:a; on production/api show change:a`, "new release production")

	w.shell(`cd remotes/staging/api.git; mkdir hooks; printf '#!/bin/sh\nexit 1\n' > hooks/pre-receive; chmod +x hooks/*`)
	rejected := w.run("discarding", discarding.pushing("other"))
	w.expect(rejected, "PUSH_REJECTED")
	w.shell(`rm -r remotes/staging/api.git/hooks`)
	w.expect(w.publish("discarding", discarding, rejected), "published")
	w.expect(w.run("discarding", discarding), "published")
	w.prints(`find discarding -type f -size +0`, "")
}

func TestADamagedCloneIsFetchedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api`)
	for i, damage := range []string{
		`touch shallow.lock HEAD.lock refs/bases/main.lock $(echo ../../../checkouts/*.d)/index.lock`,
		`for f in objects/pack/*.pack; do chmod u+w $f; : > $f; done`,
		`f=$(ls -S objects/pack/*.pack | tail -1); chmod u+w $f; : > $f`,
		`for f in outcomes/* ../../../checkouts/*.d/*; do : > $f; done`,
		`: > refs/bases/main`,
		`: > HEAD`,
		`: > config`,
	} {
		w.expect(w.run("work", w.spec("api", w.rename())), "applied")
		w.shell(`advance api 'echo ` + strings.Repeat("x", i) + ` > b'; cd work/.wvbatch/v2/remotes/*.d/*; ` + damage)
		t.Log(damage)
		w.expect(w.run("work", w.spec("api", w.rename()).pushing("change")), "published")
		w.pushed("M a")
	}
}

func TestWhatANewerVersionKeptIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `remote api`)
	reviewed := w.run("work", w.spec("api", w.rename()))
	w.shell(`cd work/.wvbatch/v2/remotes/*.d/*/outcomes; for f in *; do sed s/outcome.v1/outcome.v999/ $f > t; mv t $f; done`)
	w.says(w.expect(w.run("work", w.spec("api", w.rename())), "INVALID_ROOT")[0], "newer wvbatch")
	w.says(w.expect(w.publish("work", w.spec("api").pushing("change"), reviewed), "INVALID_ROOT")[0], "newer wvbatch")

	pt.Must(t, os.Rename(w.path("work/.wvbatch/v2"), w.path("work/.wvbatch/v999")))
	if _, err := NewMigration(w.Context(), w.spec("api", w.rename()), nil, w.path("work"), nil); err == nil || !strings.Contains(err.Error(), "another version") {
		t.Errorf("a newer layout gives %v", err)
	}
}
