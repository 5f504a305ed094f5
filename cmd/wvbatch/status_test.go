//go:build unix

package main

import (
	"bytes"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"wvbatch/internal/fleet/track"
	"wvbatch/internal/forge/forgetest"
	"wvbatch/internal/review/browsertest"
)

func TestTheGuide(t *testing.T) {
	f := newTestFleet(t, "")
	gitea := forgetest.StartGitea(t)
	for _, name := range []string{"api", "web"} {
		gitea.CreateRepo(t, "acme/"+name, map[string]string{"a": "oldName\n"})
	}
	page := readText(t, projectDir+"/docs/guide.md")
	steps := codeBlocks(page, "sh")
	if len(steps) != 7 {
		t.Fatalf("the guide has %d blocks of commands, and this test follows 7", len(steps))
	}
	try, run, review, publish, merge := steps[0], steps[1], steps[2], steps[3], steps[4]
	runRevert, reviewRevert, _ := strings.Cut(steps[5], "\n")
	tab := browsertest.Start(t)
	approve := func(command string) {
		address, stop := f.startReview("exec " + command)
		tab.Open(address)
		tab.Click(".approve-all")
		tab.Leave()
		if output := stop(syscall.SIGINT); strings.Contains(output, " 0 approved") || !strings.Contains(output, " 0 to approve") {
			t.Errorf("the review ends with:\n%s", output)
		}
	}
	f.write("migration.yaml", strings.ReplaceAll(codeBlocks(page, "yaml")[0], "https://git.example.com", gitea.URL()))
	f.prelude = "export GITEA_TOKEN=" + gitea.Token(forgetest.Owner) + "\n"
	if shown := f.shell(exitOK, try); !strings.Contains(shown, "/acme/web.git") || strings.Count(shown, "+newName") != 1 {
		t.Errorf("the trial shows:\n%s", shown)
	}
	f.shell(exitOK, run)
	approve(review)
	f.shell(exitOK, publish)

	gitea.API(t, forgetest.Owner, "POST /repos/acme/web/statuses/rename", map[string]string{"state": "failure", "context": "lint", "target_url": "https://ci.example.com/7"}, nil)
	shown := f.shell(exitOK, run+publish) // a second run changes nothing
	_, shown, _ = strings.Cut(shown, "2 untouched\n")
	want := strings.ReplaceAll(codeBlocks(page, "text")[0], "https://git.example.com", gitea.URL())
	if !slices.Equal(strings.Fields(shown), strings.Fields(want)) {
		t.Errorf("status shows:\n%s", shown)
	}
	f.shell(exitOK, merge)
	for repo, want := range map[string]string{"acme/api": "merged", "acme/web": "closed"} {
		if got := gitea.Pulls(t, repo)[0].State; got != want {
			t.Errorf("%s is %s, want %s", repo, got, want)
		}
	}
	f.shell(exitOK, runRevert)
	approve(reviewRevert)
	f.shell(exitOK, steps[6])
	if pulls := gitea.Pulls(t, "acme/api"); len(pulls) != 2 || pulls[1].State != "merged" {
		t.Errorf("the revert has left %+v", pulls)
	}
	f.prints("grep -rl -e "+gitea.Token(forgetest.Owner)+" . || :", "")

	// The scheduled recipe takes a migration to its end, a wave at a time.
	job := scriptAt(t, readText(t, projectDir+"/examples/ci/scheduled.yml"), "jobs advance steps 1 run")
	f.shell(exitOK, `mkdir bin; ln -s "$(command -v wvbatch)" bin; sed -i.bak 's/max-open: 50/max-open: 1/; s/: rename/: again/' migration.yaml`)
	for _, want := range []string{"0 open, 1 merged", "0 open, 2 merged"} {
		f.prints("GITHUB_STEP_SUMMARY=summary SECONDS_FOR_CHECKS=0 bash -ec "+quoteForShell(job)+" > /dev/null; wvbatch status -f migration.yaml | grep -o '. open, . merged'", want)
	}
}

func TestStatusKeepsItsPace(t *testing.T) {
	github := forgetest.StartGitHub(t)
	c := newTrial(t, github)
	c.shell(0, "echo "+github.CreateRepo(t, c.repo+"-b", map[string]string{"a": "old\n"})+" >> repos.txt")
	c.reports("propose $RENAME", "published published")
	merges := make(chan time.Time, 2)
	c.intercept(func(r request) {
		if r.isWrite {
			merges <- time.Now()
		}
		r.forward()
	})
	c.stands("--merge --yes --pace 1500ms last.jsonl", "merged")
	if first := <-merges; (<-merges).Sub(first) < 1500*time.Millisecond {
		t.Error("the merges came too close together")
	}
}

func TestStatusRefusesBeforeItConnects(t *testing.T) {
	f := newTestFleet(t, `
		line() { echo '{"type":"result","index":0,"status":"published"'$1'}'; }
		line ',"pullRequest":{"url":"http://127.0.0.1:1/o/r/pulls/1","number":1}' > published
		line ',"pullRequest":{"url":"nowhere","number":1}' > odd
		line '' > pushed
		echo '{"type":"result","index":1,"root":"r","status":"skipped"}' > failed`)
	for arguments, want := range map[string]string{
		"--merge published": "add --yes", "--close published": "add --yes", "--merge --close -y published": "not both",
		"--merge-method squash published": "needs --merge", "--pace 1s published": "needs --merge or", "published": "add --forge", "--forge gitea published": "set GITEA_TOKEN",
		"failed published": "leaves out 1 repository that failed", "pushed": "has no pull request", "odd": "is not the URL of a pull request", "--forge svn published": "--forge is github, gitlab",
	} {
		f.refuses("GITEA_TOKEN= wvbatch status "+arguments, want)
	}
}

func TestStatusTakesOnlyYesForAnAnswer(t *testing.T) {
	for answer, want := range map[string]bool{"y\n": true, "Yes\r\n": true, "\n": false, "n\n": false, "yesterday\n": false, "": false} {
		var asked bytes.Buffer
		cmd := &cobra.Command{}
		cmd.SetContext(t.Context())
		cmd.SetIn(strings.NewReader(answer))
		cmd.SetErr(&asked)
		if got := confirm(cmd, new(track.List), track.Merge("")); got != want || !strings.HasSuffix(asked.String(), "Merge 0 pull requests, and delete the merged branches? [y/N] ") {
			t.Errorf("%q gives %v after %q", answer, got, &asked)
		}
	}
}
