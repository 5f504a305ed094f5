package forgetest

import (
	"io"
	"log"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"wvbatch/internal/forge/forgetest/giteaserver"
	"wvbatch/internal/testutil"
)

const giteaPageSize = 3

// Gitea is the real program, behind a proxy.
type Gitea struct {
	*front
	server *giteaserver.Server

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
	address, err := giteaserver.FreeAddress()
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ErrorLog = log.New(io.Discard, "", 0) // tests hang up on purpose
	g := &Gitea{front: openFront(t, proxy), organisations: map[string]bool{}}
	g.server, err = giteaserver.Start(giteaserver.Config{
		Program:    program,
		Address:    address,
		PublicURL:  g.url,
		PageSize:   giteaPageSize,
		QuickHooks: true,
		OneThread:  true,
	})
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("Gitea's log:\n%s", g.server.Log())
		}
		g.server.Stop()
	})
	must(t, g.server.AddAccount(Colleague))
	must(t, g.server.AddAccount(Guest))
	return g
}

// Kind implements [Forge].
func (g *Gitea) Kind() string { return "gitea" }

// Token implements [Forge].
func (g *Gitea) Token(user string) string { return g.server.Token(user) }

// API sends a request such as "GET /repos/owner/api/pulls" as user, with body and reply
// as JSON unless they are nil. A list comes in pages of three. Intercept does not see it.
func (g *Gitea) API(t testing.TB, user, request string, body, reply any) {
	t.Helper()
	must(t, g.server.API(user, request, body, reply))
}

// Settle implements [Forge].
func (g *Gitea) Settle(t testing.TB, _ string) {
	t.Helper()
	must(t, g.server.Settle())
}
