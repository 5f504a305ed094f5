//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"wvbatch/internal/forge/forgetest"
	"wvbatch/internal/report"
)

// trial is one repository on a forge, and a directory in which its migration is run.
// The file a has the word to rename in its first line, and room for other edits below.
type trial struct {
	testFleet
	forge forgetest.Forge
	repo  string
}

var trials atomic.Int64

func newTrial(t *testing.T, forge forgetest.Forge) trial { return trialIn(newTestFleet(t, ""), forge) }

func trialIn(fleet testFleet, forge forgetest.Forge) trial {
	c := trial{fleet, forge, fmt.Sprintf("acme/r%03d", trials.Add(1))}
	url := forge.CreateRepo(c, c.repo, map[string]string{"a": "old\n2\n3\n4\n5\n"})
	c.shell(0, "echo "+url+" > repos.txt")
	variable := strings.ToUpper(forge.Kind()) + "_TOKEN"
	c.prelude = fmt.Sprintf(`unset GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN
		export %[1]s=%[2]s; FORGE='--forge %[3]s'; URL=%[4]s
		as_guest() { export %[1]s=%[5]s; }
		run() { wvbatch run --repos repos.txt --root "${ROOT:-work}" --json $FORGE "$@"; }
		propose() { run --branch change --message "${MESSAGE:-Change}" --pull-request "$@"; }
		status() { wvbatch status $FORGE --json "$@"; }
		# work BRANCH SCRIPT: push a commit to the branch, which starts at main if it is new.
		work() { (rm -rf theirs; git clone -q "$URL" theirs; cd theirs; git switch -q "$1" 2>/dev/null || git switch -qc "$1"
			eval "$2"; git add -A; git commit -q --allow-empty -m Theirs; git push -qf origin "$1"); }
		tip() { git ls-remote "$URL" "refs/heads/$1" | cut -f 1; }
		show() { rm -rf shown; git clone -q --bare "$URL" shown; git -C shown show "$@"; }
		`, variable, forge.Token(forgetest.Owner), forge.Kind(),
		strings.Replace(url, "//", "//git:"+forge.Token(forgetest.Owner)+"@", 1), forge.Token(forgetest.Guest))
	return c
}

// gives runs a command that prints a report, and checks the status or error code of its
// one result, and then its action. It saves the report as last.jsonl.
func (c trial) gives(script, want string) *report.Result {
	c.Helper()
	verdict, action, _ := strings.Cut(want, " ")
	result := c.reports(script, verdict)[0]
	if string(result.Action) != action {
		c.Fatalf("%s\nhas the action %q, want %q: %s", script, result.Action, action, result.Message)
	}
	return result
}

// propose opens the first pull request, and saves the report as first.jsonl.
func (c trial) propose(flags ...string) *report.Result {
	c.Helper()
	return c.gives("propose $RENAME "+strings.Join(flags, " ")+" | tee first.jsonl", "published created")
}

// stands runs status, and checks the last pull request's obstacle, or else its state.
func (c trial) stands(arguments, want string) *report.Result {
	c.Helper()
	c.forge.Settle(c, c.repo)
	reports, err := report.Read(strings.NewReader(c.shell(exitOK, "status "+arguments+" > status.jsonl || { cat status.jsonl; false; }; cat status.jsonl")))
	noError(c.T, err)
	result := reports[0].Results[len(reports[0].Results)-1]
	got := result.PullRequest.State
	if *result.PullRequest.Ready {
		got = "ready"
	} else if got == "open" {
		got = result.PullRequest.Obstacle
	}
	if got != want {
		c.Fatalf("status %s\n got %s: %s\nwant %s", arguments, got, result.Message, want)
	}
	return result
}

func (c trial) pull() forgetest.Pull { return c.forge.Pulls(c, c.repo)[0] }

// has checks the states of all the pull requests, and whether the branch exists.
func (c trial) has(want string) {
	c.Helper()
	var got []string
	for _, pull := range c.forge.Pulls(c, c.repo) {
		got = append(got, pull.State)
	}
	if c.tip() != "" {
		got = append(got, "branch")
	}
	c.equal("the repository", strings.Join(got, " "), want)
}

func (c trial) tip() string { return strings.TrimSpace(c.shell(0, "tip change")) }

func (c trial) work(branch, script string) {
	c.Helper()
	c.shell(0, "work "+branch+" "+quoteForShell(script))
	c.forge.Settle(c, c.repo)
}

// editFarBelow changes the file of the migration, without a conflict.
const editFarBelow = "echo more >> a"

func (c trial) equal(what string, got, want any) {
	c.Helper()
	if !reflect.DeepEqual(got, want) {
		c.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (c trial) contains(text, want string) {
	c.Helper()
	if !strings.Contains(text, want) {
		c.Fatalf("%q is not in:\n%s", want, text)
	}
}

// request is one that wvbatch has sent about the trial's repository.
type request struct {
	*http.Request
	isAPI, isWrite bool
	// pass hands it to the forge, and answer gives wvbatch that reply.
	pass   func() *httptest.ResponseRecorder
	answer func(*httptest.ResponseRecorder)
}

func (r request) forward() { r.answer(r.pass()) }

func (r request) refuse(status int) {
	reply := httptest.NewRecorder()
	reply.WriteHeader(status)
	r.answer(reply)
}

// intercept gives handle the requests about the trial's repository, until the test ends.
func (c trial) intercept(handle func(request)) {
	c.forge.Intercept(c, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		if !strings.Contains(r.URL.Path+string(body), filepath.Base(c.repo)) {
			next.ServeHTTP(w, r)
			return
		}
		isAPI := strings.HasPrefix(r.URL.Path, "/api/")
		handle(request{
			Request: r, isAPI: isAPI, isWrite: isAPI && r.Method != http.MethodGet && !bytes.Contains(body, []byte(`"query":"query`)),
			pass: func() *httptest.ResponseRecorder {
				reply := httptest.NewRecorder()
				next.ServeHTTP(reply, r)
				return reply
			},
			answer: func(reply *httptest.ResponseRecorder) {
				maps.Copy(w.Header(), reply.Header())
				w.WriteHeader(reply.Code)
				_, _ = reply.Body.WriteTo(w)
			},
		})
	})
}
