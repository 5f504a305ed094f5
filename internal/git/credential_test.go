package git

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"wvbatch/internal/git/remote"
	"wvbatch/internal/testutil"
)

// gitServer has an empty repository for anyone with a password, and notes the logins.
type gitServer struct {
	*httptest.Server
	mu        sync.Mutex
	passwords []string
}

func newGitServer(t *testing.T, movedTo string) *gitServer {
	s := &gitServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		user, password, ok := r.BasicAuth()
		ok = ok && (user != "git" || password != "" && password != "theirs") // what curl tries for that user
		password = user + ":" + password
		if ok && !slices.Contains(s.passwords, password) {
			s.passwords = append(s.passwords, password)
		}
		switch {
		case movedTo != "" && (ok || strings.Contains(r.URL.Path, "public")):
			http.Redirect(w, r, movedTo+r.URL.RequestURI(), http.StatusFound)
		case !ok:
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/HEAD"):
			_, _ = w.Write([]byte("ref: refs/heads/main\n"))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *gitServer) got() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.passwords, " ")
}

// listRemote runs git for a user whose helper stores passwords, and returns the store.
func listRemote(t *testing.T, url string, c *Credential, stored, netrc string) (string, error) {
	testutil.Need(t, "git")
	home := t.TempDir()
	store := filepath.Join(home, ".git-credentials")
	if err := os.WriteFile(store, []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(home, ".netrc"), []byte(netrc), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"HOME": home, "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "credential.helper", "GIT_CONFIG_VALUE_0": "store",
	} {
		t.Setenv(name, value)
	}
	_, err := Runner{Dir: home, confidential: confidentialEnv(c, nil)}.Run(t.Context(), "", "ls-remote", c.urlFor(url))
	after, _ := os.ReadFile(store)
	return string(after), err
}

func (s *gitServer) token() *Credential {
	return &Credential{Origin: s.URL, User: "bot", Password: "the-token", IsFallback: true}
}

func (s *gitServer) withLogin(login string) string {
	return strings.Replace(s.URL, "//", "//"+login+"@", 1)
}

func TestGitUsesTheTokenAndDoesNotStoreIt(t *testing.T) {
	server := newGitServer(t, "")
	if store, err := listRemote(t, server.URL+"/o/r", server.token(), "", ""); err != nil || store != "" || server.got() != "bot:the-token" {
		t.Errorf("git: %v; stored %q; sent %q", err, store, server.got())
	}
}

func TestGitPrefersTheUsersCredentialsToTheToken(t *testing.T) {
	server := newGitServer(t, "")
	if _, err := listRemote(t, server.URL+"/o/r", server.token(), server.withLogin("me:mine")+"\n", ""); err != nil || server.got() != "me:mine" {
		t.Errorf("git: %v; sent %q", err, server.got())
	}
}

func TestGitSendsTheLoginOfAURL(t *testing.T) {
	for login, want := range map[string]string{
		`you:a/b@c%d`:            `you:a/b@c%d`,
		`you:%2F$(id)'"\n%25s`:   `you:/$(id)'"\n%s`,
		`:only-a-password`:       `git:only-a-password`,
		`token-0123456789abcdef`: `token-0123456789abcdef:`,
	} {
		server := newGitServer(t, "")
		url, cut, err := remote.CutLogin(server.withLogin(login) + "/o/r")
		if err != nil {
			t.Fatal(err)
		}
		stored := server.withLogin("you:stored") + "\n"
		if store, err := listRemote(t, url, CredentialOf(url, cut), stored, ""); err != nil || store != stored || server.got() != want {
			t.Errorf("%s: git: %v; stored %q; sent %q", login, err, store, server.got())
		}
	}
}

func TestALoginComesBeforeAnotherAccountInNetrc(t *testing.T) {
	server := newGitServer(t, "")
	listed := &Credential{Origin: server.URL, User: "me", Password: "mine"}
	if _, err := listRemote(t, server.URL+"/o/r", listed, "", "machine 127.0.0.1 login other password theirs\n"); err != nil || server.got() != "me:mine" {
		t.Errorf("git: %v; sent %q", err, server.got())
	}
}

func TestGitKeepsTheTokenFromAnotherServer(t *testing.T) {
	for _, path := range []string{"/o/public", "/o/private"} { // redirected before and after signing in
		other := newGitServer(t, "")
		server := newGitServer(t, other.URL)
		if _, err := listRemote(t, server.URL+path, server.token(), "", ""); err == nil || other.got() != "" {
			t.Errorf("%s: git: %v; the other server got %q", path, err, other.got())
		}
	}
}
