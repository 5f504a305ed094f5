package known

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wvbatch/internal/forge"
	"wvbatch/internal/forge/forgetest"
)

// TestOnEachForge shares one server of each kind. A scenario has an organisation of its own name.
func TestOnEachForge(t *testing.T) {
	for kind, start := range forgetest.Starters() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			for name, scenario := range map[string]func(*trial){
				"listing":   listing,
				"finding":   finding,
				"history":   history,
				"editing":   editing,
				"reopening": reopening,
				"automerge": autoMerging,
				"stopping":  stopping,
				"queueing":  queueing,
				"racing":    racing,
			} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					scenario(newTrial(t, server, name))
				})
			}
		})
	}
}

// trial is one scenario on one forge, with an administrator's token.
type trial struct {
	*testing.T
	server forgetest.Forge
	owner  string
	set    *forge.Set
	// requests and writes count what the trial's sets have sent.
	requests, writes atomic.Int64

	// These are of the repository that create has made.
	path, dir string
	repo      *forge.Repo
}

func newTrial(t *testing.T, server forgetest.Forge, owner string) *trial {
	c := &trial{T: t, server: server, owner: owner}
	c.set = c.setOf(forgetest.Owner)
	return c
}

func (c *trial) setOf(user string) *forge.Set {
	set, err := forge.New(forge.Config{
		Known: Forges(), Kind: c.server.Kind(), URL: c.server.URL(), Owners: []string{c.owner},
		Getenv:    func(string) string { return c.server.Token(user) },
		Transport: c,
		After:     func(wait time.Duration) <-chan time.Time { return time.After(wait / 10) },
	}, nil)
	c.must(err)
	return set
}

func (c *trial) RoundTrip(req *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	if req.Method != http.MethodGet && !strings.HasSuffix(req.URL.Path, "/graphql") {
		c.writes.Add(1)
	}
	return http.DefaultTransport.RoundTrip(req)
}

func (c *trial) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *trial) equal(what string, got, want any) {
	c.Helper()
	if !reflect.DeepEqual(got, want) {
		c.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func (c *trial) fails(err error, phrase string) {
	c.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		c.Errorf("got %v, want an error with %q", err, phrase)
	}
}

func (c *trial) repoAt(set *forge.Set, path string) *forge.Repo {
	c.Helper()
	repo, err := set.Repo(c.server.URL() + "/" + path + ".git")
	c.must(err)
	return repo
}

func (c *trial) remote(path string) string {
	return strings.Replace(c.server.URL(), "://", "://git:"+c.server.Token(forgetest.Owner)+"@", 1) + "/" + path + ".git"
}

// create makes the trial's repository, and clones it.
func (c *trial) create() {
	c.path, c.dir = c.owner+"/api", c.TempDir()
	c.server.CreateRepo(c, c.path, map[string]string{"file": "text\n"})
	c.repo = c.repoAt(c.set, c.path)
	c.git("clone", c.remote(c.path), ".")
}

func (c *trial) git(args ...string) string {
	c.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Ada", "-c", "user.email=ada@example.com"}, args...)...)
	cmd.Dir = c.dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_TERMINAL_PROMPT=0")
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("git %s: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// commit adds a file to the first commit of main.
func (c *trial) commit(file string) string {
	c.git("checkout", "--detach", "main")
	c.must(os.WriteFile(filepath.Join(c.dir, file), []byte(file), 0o644))
	c.git("add", file)
	c.git("commit", "-m", "Add "+file)
	return c.git("rev-parse", "HEAD")
}

// push moves branches to a new commit that adds a file.
func (c *trial) push(file string, branches ...string) string {
	commit := c.commit(file)
	args := []string{"push", "--force", "origin"}
	for _, branch := range branches {
		args = append(args, commit+":refs/heads/"+branch)
	}
	c.git(args...)
	return commit
}

func (c *trial) tip(branch string) string {
	commit, _, _ := strings.Cut(c.git("ls-remote", "origin", "refs/heads/"+branch), "\t")
	return commit
}

func proposal(branch string) forge.Proposal {
	return forge.Proposal{Text: forge.Text{Title: "Fix", Body: "Why."}, Head: forge.Head{Branch: branch}, Base: "main"}
}

func (c *trial) open(p forge.Proposal) {
	c.Helper()
	_, err := c.repo.Open(c.Context(), p, nil)
	c.must(err)
}

func (c *trial) find(branch string) *forge.PullRequest {
	c.Helper()
	found, err := c.repo.Find(c.Context(), forge.Head{Branch: branch}, "main")
	c.must(err)
	return found.IntoBase
}

func (c *trial) status(number int) *forge.Status {
	c.Helper()
	c.server.Settle(c, c.path)
	status, err := c.repo.Status(c.Context(), number)
	c.must(err)
	return status
}

// seen returns a pull request as a person sees it.
func (c *trial) seen(number int) forgetest.Pull { return c.server.Pulls(c, c.path)[number-1] }
