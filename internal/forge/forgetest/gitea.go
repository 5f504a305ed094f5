package forgetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"wvbatch/internal/testutil"
)

const (
	giteaPassword      = "not-a-secret-1"
	giteaInternalToken = "not-a-secret-2"
	giteaPageSize      = 3
	giteaPatience      = 3 * time.Minute
)

// Gitea is the real program, behind a proxy.
type Gitea struct {
	*front
	direct string // the program's own address, which avoids Intercept
	tokens map[string]string

	organising    sync.Mutex
	organisations map[string]bool
}

var _ Forge = (*Gitea)(nil)

// StartGitea runs a server until the test ends. That takes seconds, so subtests
// should share one. The test is skipped under -short, or without gitea.
func StartGitea(t testing.TB) *Gitea {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Gitea")
	}
	program := testutil.Need(t, "gitea")
	address := &url.URL{Scheme: "http", Host: freeAddress(t)}
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // tests hang up on purpose
	g := &Gitea{
		front:         openFront(t, proxy),
		direct:        address.String(),
		tokens:        map[string]string{},
		organisations: map[string]bool{},
	}
	home := makeGiteaHome(t, address.Port(), g.url)
	config := filepath.Join(home, "app.ini")
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"--config", config, "--work-path", home}, args...)...)
		cmd.Dir = home
		cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + home, "GOGC=400"}
		must(t, dropRoot(cmd, home, config))
		return cmd
	}
	g.serve(t, command("web"))

	output, err := command("admin", "user", "create", "--admin", "--username", Owner, "--password", giteaPassword,
		"--email", Owner+"@example.com", "--must-change-password=false").CombinedOutput()
	if err != nil {
		t.Fatalf("gitea admin user create: %v\n%s", err, output)
	}
	g.signIn(t, Owner)
	g.addAccount(t, Colleague)
	g.addAccount(t, Guest)
	return g
}

func freeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func makeGiteaHome(t testing.TB, port, publicURL string) string {
	t.Helper()
	// Not t.TempDir, whose parent only this user may enter.
	home, err := os.MkdirTemp("", "gitea")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	config := fmt.Appendf(nil, giteaSettings, filepath.ToSlash(home), port, publicURL, giteaInternalToken, giteaPageSize)
	must(t, os.WriteFile(filepath.Join(home, "app.ini"), config, 0o600))
	must(t, os.Mkdir(filepath.Join(home, "hooks"), 0o755))
	must(t, os.WriteFile(filepath.Join(home, "hooks", "pre-receive"), []byte(giteaPreReceive), 0o755))
	must(t, os.WriteFile(filepath.Join(home, "hooks", "post-receive"), []byte(giteaPostReceive), 0o755))
	return home
}

// Each of Gitea's three git hooks starts the whole program, which is most of a
// test's time. These call only the ones that matter: the check of rights is left
// out for the administrator, so a protected branch does not stop that user's pushes.
// The program would ignore the server's own pushes, and needs no garbage collector.
const (
	giteaHook        = "#!/bin/sh\nexport GOGC=off\ntest \"$GITEA_INTERNAL_PUSH\" != true || exit 0\n"
	giteaPreReceive  = giteaHook + "test \"$GITEA_PUSHER_NAME\" = " + Owner + " || exec hooks/pre-receive\n"
	giteaPostReceive = giteaHook + "exec hooks/post-receive\n"
)

// giteaSettings turn off all that would use the network or cost time.
// With batches of one, queued work starts at once, which Settle relies on.
const giteaSettings = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]s
ROOT_URL = %[3]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
INTERNAL_TOKEN = %[4]s
PASSWORD_HASH_ALGO = pbkdf2_v1
[service]
REQUIRE_SIGNIN_VIEW = true
[api]
MAX_RESPONSE_ITEMS = %[5]d
[git.config]
core.hooksPath = %[1]s/hooks
[queue]
TYPE = channel
BATCH_LENGTH = 1
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[oauth2]
ENABLED = false
[log]
LEVEL = Warn
`

// serve runs web until the test ends, and returns once it answers.
func (g *Gitea) serve(t testing.TB, web *exec.Cmd) {
	t.Helper()
	output, err := os.Create(filepath.Join(web.Dir, "output"))
	must(t, err)
	defer output.Close()
	web.Stdout = output
	web.Stderr = output
	must(t, web.Start())
	ended := make(chan struct{})
	go func() {
		_ = web.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = web.Process.Kill()
		<-ended
	})
	if !g.await(ended) {
		printed, _ := os.ReadFile(output.Name())
		t.Fatalf("Gitea did not start:\n%s", printed)
	}
}

func (g *Gitea) await(ended <-chan struct{}) bool {
	for deadline := time.Now().Add(giteaPatience); time.Now().Before(deadline); {
		if resp, err := http.Get(g.direct + "/api/healthz"); err == nil {
			resp.Body.Close()
			return true
		}
		select {
		case <-ended:
			return false
		case <-time.After(50 * time.Millisecond):
		}
	}
	return false
}

func (g *Gitea) addAccount(t testing.TB, user string) {
	t.Helper()
	g.API(t, Owner, "POST /admin/users", object{
		"username":             user,
		"password":             giteaPassword,
		"email":                user + "@example.com",
		"must_change_password": false,
	}, nil)
	g.signIn(t, user)
}

func (g *Gitea) signIn(t testing.TB, user string) {
	t.Helper()
	var made struct{ SHA1 string }
	g.API(t, user, "POST /users/"+user+"/tokens", object{"name": "test", "scopes": []string{"all"}}, &made)
	g.tokens[user] = made.SHA1
}

// Kind implements [Forge].
func (g *Gitea) Kind() string { return "gitea" }

// Token implements [Forge].
func (g *Gitea) Token(user string) string { return g.tokens[user] }

// API sends a request such as "GET /repos/owner/api/pulls" as user, with body and reply
// as JSON unless they are nil. A list comes in pages of three. Intercept does not see it.
func (g *Gitea) API(t testing.TB, user, request string, body, reply any) {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	sent, err := json.Marshal(body)
	must(t, err)
	req, err := http.NewRequest(method, g.direct+"/api/v1"+path, bytes.NewReader(sent))
	must(t, err)
	req.Header.Set("Content-Type", "application/json")
	if token, ok := g.tokens[user]; ok {
		req.Header.Set("Authorization", "token "+token)
	} else {
		req.SetBasicAuth(user, giteaPassword)
	}
	received := send(t, req)
	if reply != nil {
		must(t, json.Unmarshal(received, reply))
	}
}

// send returns the reply to a request that must succeed.
func send(t testing.TB, req *http.Request) []byte {
	t.Helper()
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	received, err := io.ReadAll(resp.Body)
	must(t, err)
	if resp.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s: %s", req.Method, req.URL.Path, resp.Status, received)
	}
	return received
}

// giteaPushWork names the functions that follow a push, each of which starts the next.
var giteaPushWork = []string{
	"services/repository.pushUpdates",
	"services/pull.AddTestPullRequestTask",
	"services/pull.checkPullRequestMergeable",
	"services/automerge.handlePullRequestAutoMerge",
}

// Settle implements [Forge]. The API cannot tell a conflict from a check that is under
// way, nor say that one is yet to start, so this watches the program's goroutines.
func (g *Gitea) Settle(t testing.TB, _ string) {
	t.Helper()
	const quietLooks = 3 // one might fall between two functions
	deadline := time.Now().Add(giteaPatience)
	for quiet := 0; quiet < quietLooks; quiet++ {
		time.Sleep(20 * time.Millisecond)
		if g.busy(t) {
			quiet = -1
		}
		if time.Now().After(deadline) {
			t.Fatal("Gitea did not settle")
		}
	}
}

func (g *Gitea) busy(t testing.TB) bool {
	t.Helper()
	req, err := http.NewRequest(http.MethodGet, g.direct+"/api/internal/manager/processes?stacktraces=true&flat=true", nil)
	must(t, err)
	req.Header.Set("X-Gitea-Internal-Auth", "Bearer "+giteaInternalToken)
	stacks := string(send(t, req))
	return slices.ContainsFunc(giteaPushWork, func(name string) bool { return strings.Contains(stacks, name) })
}
