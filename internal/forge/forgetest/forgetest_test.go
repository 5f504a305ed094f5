package forgetest

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
)

// clone is a working copy, in which Owner works.
type clone struct {
	t   *testing.T
	dir string
}

func withToken(f Forge, user, url string) string {
	return strings.Replace(url, "://", "://git:"+f.Token(user)+"@", 1)
}

func newClone(t *testing.T, f Forge, url string) clone {
	c := clone{t, t.TempDir()}
	c.git("clone", "--filter=blob:none", withToken(f, Owner, url), ".")
	return c
}

func (c clone) try(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Ada", "-c", "user.email=ada@example.com"}, args...)...)
	cmd.Dir = c.dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_TERMINAL_PROMPT=0")
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (c clone) git(args ...string) string {
	c.t.Helper()
	output, err := c.try(args...)
	if err != nil {
		c.t.Fatalf("git %s: %v\n%s", args, err, output)
	}
	return output
}

// push adds a file to a branch that starts at main, and returns the commit.
func (c clone) push(branch, file string) string {
	c.t.Helper()
	c.git("checkout", "-B", branch, "origin/main")
	must(c.t, os.WriteFile(filepath.Join(c.dir, file), []byte(branch), 0o644))
	c.git("add", file)
	c.git("commit", "-m", "Add "+file)
	c.git("push", "--force", "origin", branch)
	return c.git("rev-parse", "HEAD")
}

func TestForgesAgree(t *testing.T) {
	for kind, start := range Starters() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			f := start(t)
			t.Run("pull requests", func(t *testing.T) { testPullRequests(t, f) })
			t.Run("rights", func(t *testing.T) { testRights(t, f) })
		})
	}
}

func testPullRequests(t *testing.T, f Forge) {
	const repo = "acme/api"
	c := newClone(t, f, f.CreateRepo(t, repo, map[string]string{"dir/a file": "text\n"}))
	styles := []string{"merge", "squash", "rebase"}
	for _, style := range styles {
		f.Open(t, repo, style, "main", c.push(style, style+".txt"))
	}
	kept := c.push("dropped", "dropped.txt")
	number := f.Open(t, repo, "dropped", "main", "Old")
	f.Edit(t, repo, number, Pull{Title: "New", Body: "Why.", Base: "merge"})
	f.Check(t, repo, kept, "test", "failure")
	f.Close(t, repo, number)
	f.Reopen(t, repo, number)
	c.git("push", "origin", ":dropped")
	f.Settle(t, repo)
	c.push("dropped", "other.txt")

	f.Merge(t, repo, 1, "merge")
	f.UpdateBranch(t, repo, 2, "merge")
	f.UpdateBranch(t, repo, 3, "rebase")
	f.Merge(t, repo, 2, "squash")
	f.Merge(t, repo, 3, "rebase")

	pulls := f.Pulls(t, repo)
	for i, style := range styles {
		if pulls[i].State != "merged" || pulls[i].Branch != style {
			t.Errorf("after a %s: %+v", style, pulls[i])
		}
	}
	got := pulls[3]
	want := Pull{Number: 4, URL: got.URL, State: "closed", Title: "New", Body: "Why.", HeadRepo: repo, Branch: "dropped", Base: "merge", Commit: kept}
	if !reflect.DeepEqual(got, want) || !strings.HasPrefix(got.URL, f.URL()+"/"+repo) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	c.git("fetch", "origin", "main", kept)
	if files := c.git("ls-tree", "--name-only", "origin/main"); files != "dir\nmerge.txt\nrebase.txt\nsquash.txt" {
		t.Errorf("main has %q", files)
	}
}

func testRights(t *testing.T, f Forge) {
	const repo = "owner/rights"
	var seen atomic.Int32
	f.Intercept(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		seen.Add(1)
		next.ServeHTTP(w, r)
	})
	url := f.CreateRepo(t, repo, map[string]string{"file": "text\n"})
	f.Protect(t, repo, Rules{Approvals: 1, Checks: []string{"test"}, UpToDate: true})
	if seen.Load() != 0 {
		t.Error("what people do was intercepted")
	}
	c := newClone(t, f, url)
	c.push("change", "file")
	c.git("ls-remote", withToken(f, Guest, url))
	c.git("push", withToken(f, Colleague, url), "HEAD:refs/heads/free")
	for _, refused := range [][]string{
		{"ls-remote", url},
		{"push", withToken(f, Guest, url), "HEAD:refs/heads/other"},
		{"push", withToken(f, Colleague, url), "HEAD:main"},
	} {
		if _, err := c.try(refused...); err == nil {
			t.Errorf("git %s succeeded", refused)
		}
	}
	if seen.Load() == 0 {
		t.Error("git was not intercepted")
	}
}
