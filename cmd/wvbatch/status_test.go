//go:build unix

package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"wvbatch/internal/forge/giteatest"
	"wvbatch/internal/forge/track"
)

func TestPullRequestsGuide(t *testing.T) {
	f := newTestFleet(t, "")
	server := giteatest.Start(t)
	for _, name := range []string{"api", "web"} {
		f.shell(exitOK, "echo "+server.Owner.CreateRepo(t, name, map[string]string{"a": "oldName\n"})+" >> repos.txt")
	}
	page := readText(t, projectDir+"/docs/pull-requests.md")
	steps, signIn := codeBlocks(page, "sh"), "export GITEA_TOKEN="+server.Owner.Token+"\n"
	f.shell(exitOK, signIn+steps[0])

	server.Owner.API(t, "POST /repos/owner/web/statuses/rename", map[string]string{"state": "failure"}, nil)
	shown := f.shell(exitOK, signIn+steps[0]) // a second run changes nothing
	want := strings.ReplaceAll(codeBlocks(page, "text")[0], "https://git.example.com", server.URL)
	if fmt.Sprint(strings.Fields(shown)) != fmt.Sprint(strings.Fields(want)) {
		t.Errorf("status shows:\n%s", shown)
	}

	const proposal = " --branch rename --message Rename --pull-request --forge gitea"
	const again = "run --literal oldName --with newName" + proposal
	server.Owner.API(t, "PATCH /repos/owner/web/pulls/1", map[string]string{"state": "closed"}, nil)
	for _, name := range []string{"api", "web"} {
		server.Owner.Commit(t, "owner/"+name, "main", "main", map[string]string{"b": ""})
	}
	// The open one follows its base. The closed one is left at its commit, or --close would keep its branch.
	f.reports(signIn+"cp published.jsonl first.jsonl; ROOT=later "+again, "published published")
	f.shell(exitOK, signIn+"{ grep '\"root\":\"api' last.jsonl; grep -v '\"root\":\"api' first.jsonl; } > published.jsonl\n"+
		"for try in $(seq 30); do ! wvbatch status --forge gitea published.jsonl | grep '1 ready' || break; done\n"+steps[1])

	// Neither an old report of the merged one nor a new run of the closed one brings a branch back.
	server.Owner.Commit(t, "owner/api", "main", "main", map[string]string{"a": "newName, and more\n"})
	f.reports(signIn+"publish first.jsonl"+proposal, "unchanged unchanged")
	f.reports(signIn+again, "unchanged unchanged")
	var pulls []struct {
		State  string
		Merged bool
		Head   struct{ Ref string }
	}
	for name, want := range map[string]string{"api": "[{closed true {rename}}]", "web": "[{closed false {refs/pull/1/head}}]"} {
		if server.Owner.API(t, "GET /repos/owner/"+name+"/pulls?state=all", nil, &pulls); fmt.Sprint(pulls) != want {
			t.Errorf("%s has %v, want %s", name, pulls, want)
		}
	}

	guest := server.AddUser(t, "guest")
	server.Owner.API(t, "PUT /repos/owner/web/collaborators/guest", map[string]string{"permission": "read"}, nil)
	asGuest := "export GITEA_TOKEN=" + guest.Token + " ROOT=guest; " + again
	f.reports(asGuest+" --branch other --retry last.jsonl", "unchanged PUSH_REJECTED")
	if pr := f.reports(asGuest+" --fork", "CLONE_FAILED published")[1].PullRequest; pr.Number != 2 || pr.State != "open" {
		t.Errorf("from the fork comes %+v", pr)
	}
	f.prints("grep -rl -e "+server.Owner.Token+" -e "+guest.Token+" . || :", "")
}

func TestCloseKeepsABranchThatMovesAtTheLastMoment(t *testing.T) {
	f := newTestFleet(t, "")
	server := giteatest.Start(t)
	for _, name := range []string{"api", "web"} {
		f.shell(exitOK, "echo "+server.Owner.CreateRepo(t, name, map[string]string{"a": "old\n"})+" >> repos.txt")
	}
	signIn := "export GITEA_TOKEN=" + server.Owner.Token + "; api=$(head -n 1 repos.txt | sed \"s,//,//owner:$GITEA_TOKEN@,\")\n"
	f.reports(signIn+`push $RENAME --pull-request --forge gitea`, "published published")
	// A colleague pushes after the forge has been asked for the branch's commit.
	f.prints(signIn+`git clone -q -b change "$api" colleague; git -C colleague commit -q --allow-empty -m Late
		mkdir bin; cat > bin/git <<-END; chmod +x bin/git
			#!/bin/sh
			case "\$*" in *" push "*) env -i PATH="$PATH" git -C "$PWD/colleague" push -q || true; esac
			exec $(command -v git) "\$@"
		END
		PATH=$PWD/bin:$PATH wvbatch status --forge gitea --close --yes last.jsonl | grep -o -e 'branch kept' -e 'branch deleted'
		git -C colleague fetch -q --prune; git -C colleague log -1 --format=%s origin/change; git ls-remote "${api%api*}web" change`,
		"branch kept branch deleted Late")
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
		"--merge-method squash published": "needs --merge", "published": "add --forge", "--forge gitea published": "set GITEA_TOKEN",
		"failed published": "leaves out 1 repository that failed", "pushed": "has no pull request", "odd": "is not the URL of a pull request", "--forge svn published": "github, gitlab or gitea",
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
		if got := confirm(cmd, nil, track.Merge("")); got != want || !strings.HasSuffix(asked.String(), "Merge 0 pull requests? [y/N] ") {
			t.Errorf("%q gives %v after %q", answer, got, &asked)
		}
	}
}
