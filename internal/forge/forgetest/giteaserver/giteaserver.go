// Package giteaserver runs the real Gitea on loopback, for tests and for the benchmark.
package giteaserver

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Administrator is the account that a server starts with.
const Administrator = "owner"

const (
	password      = "not-a-secret-1"
	internalToken = "not-a-secret-2"
	patience      = 3 * time.Minute
)

// Config describes a server.
type Config struct {
	Program string
	// Address comes from [FreeAddress]. PublicURL is what the server calls itself.
	Address, PublicURL string
	// PageSize is the length of a list's page, or zero for Gitea's own.
	PageSize int
	// QuickHooks makes a push cheaper than on a real server.
	QuickHooks bool
	// OneThread keeps Gitea from losing a check for conflicts. Its queue in memory notes
	// an item as waiting after handing it over, so if another thread takes it first, the
	// note stays, and that pull request never counts as mergeable again.
	OneThread bool
}

// Server is a running Gitea. Stop it after use.
type Server struct {
	config Config
	home   string
	web    *exec.Cmd
	ended  chan struct{}
	tokens map[string]string
}

// FreeAddress returns a host and port on loopback.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// Start returns once the server answers, which takes seconds.
func Start(config Config) (s *Server, err error) {
	s = &Server{config: config, ended: make(chan struct{}), tokens: map[string]string{}}
	// A test's own directory has a parent that only this user may enter.
	s.home, err = os.MkdirTemp("", "gitea")
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{s.writeSettings, s.serve, s.addAdministrator} {
		if err := step(); err != nil {
			s.Stop()
			return nil, err
		}
	}
	return s, nil
}

// Stop ends the server, and deletes all that it has.
func (s *Server) Stop() {
	if s.web != nil {
		_ = s.web.Process.Kill()
		<-s.ended
	}
	_ = os.RemoveAll(s.home)
}

func (s *Server) path(name string) string { return filepath.Join(s.home, name) }

func (s *Server) writeSettings() error {
	_, port, _ := net.SplitHostPort(s.config.Address)
	home := filepath.ToSlash(s.home)
	text := fmt.Appendf(nil, settings, home, port, s.config.PublicURL, internalToken)
	if s.config.PageSize > 0 {
		text = fmt.Appendf(text, "[api]\nMAX_RESPONSE_ITEMS = %d\n", s.config.PageSize)
	}
	if s.config.QuickHooks {
		text = fmt.Appendf(text, "[git.config]\ncore.hooksPath = %s/hooks\n", home)
	}
	return errors.Join(
		os.WriteFile(s.path("app.ini"), text, 0o600), os.Mkdir(s.path("hooks"), 0o755),
		os.WriteFile(s.path("hooks/pre-receive"), []byte(preReceive), 0o755),
		os.WriteFile(s.path("hooks/post-receive"), []byte(postReceive), 0o755),
	)
}

// Each of Gitea's three git hooks starts the whole program, which is most of a
// test's time. These call only the ones that matter: the check of rights is left
// out for the administrator, so a protected branch does not stop that user's pushes.
// The program would ignore the server's own pushes, and needs no garbage collector.
const (
	hook        = "#!/bin/sh\nexport GOGC=off\ntest \"$GITEA_INTERNAL_PUSH\" != true || exit 0\n"
	preReceive  = hook + "test \"$GITEA_PUSHER_NAME\" = " + Administrator + " || exec hooks/pre-receive\n"
	postReceive = hook + "exec hooks/post-receive\n"
)

// settings turn off all that would use the network or cost time.
// With batches of one, queued work starts at once, which Settle relies on.
const settings = `RUN_MODE = prod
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

func (s *Server) command(args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(s.config.Program, append([]string{"--config", s.path("app.ini"), "--work-path", s.home}, args...)...)
	cmd.Dir = s.home
	cmd.Env = []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + s.home, "GOGC=400"}
	if s.config.OneThread {
		cmd.Env = append(cmd.Env, "GOMAXPROCS=1", "GODEBUG=asyncpreemptoff=1")
	}
	return cmd, dropRoot(cmd, s.home, s.path("app.ini"))
}

func (s *Server) serve() error {
	web, err := s.command("web")
	if err != nil {
		return err
	}
	output, err := os.Create(s.path("output"))
	if err != nil {
		return err
	}
	defer output.Close()
	web.Stdout, web.Stderr = output, output
	if err := web.Start(); err != nil {
		return err
	}
	s.web = web
	go func() {
		_ = web.Wait()
		close(s.ended)
	}()
	if !s.await() {
		return fmt.Errorf("gitea did not start:\n%s", s.Log())
	}
	return nil
}

// Log returns what the server has printed so far.
func (s *Server) Log() string {
	printed, _ := os.ReadFile(s.path("output"))
	return string(printed)
}

func (s *Server) await() bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if resp, err := http.Get(s.url("/api/healthz")); err == nil {
			resp.Body.Close()
			return true
		}
		select {
		case <-s.ended:
			return false
		case <-time.After(50 * time.Millisecond):
		}
	}
	return false
}

func (s *Server) addAdministrator() error {
	create, err := s.command("admin", "user", "create", "--admin", "--username", Administrator, "--password", password,
		"--email", Administrator+"@example.com", "--must-change-password=false")
	if err != nil {
		return err
	}
	if output, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("gitea admin user create: %w\n%s", err, output)
	}
	return s.signIn(Administrator)
}
