package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"wvbatch/internal/git"
)

// Config is what the user said about forges.
type Config struct {
	Kind Kind   // --forge
	URL  string // --forge-url
	Dial Dialer
	// DeleteWithGit is [git.DeleteBranch]. If it is nil, branches are deleted by the API.
	DeleteWithGit func(ctx context.Context, url, branch, expected string, credential *git.Credential) error
	// Notice is told about each wait for a forge. It may be nil.
	Notice func(message string)

	// These are for tests, and default to the process's own.
	Getenv    func(string) string
	Transport http.RoundTripper
	After     func(time.Duration) <-chan time.Time
}

// Set is the forges of one run. It is safe for concurrent use.
//
// There is one token for each kind, so there is one server for each kind: the
// one that Config.URL names, or else the only one among the run's remotes. If
// the remotes are on several, the token goes to none of them.
type Set struct {
	config  Config
	servers map[Kind]*server
	rivals  map[Kind][]address
}

type server struct {
	kind  Kind
	web   address
	api   string
	alias *address // where the remotes are, if not at web
	token string

	client func() (Client, error)
}

// New finds the forges of remotes, which must be all of a run's, before any
// sharding. It makes no connection. An error is about the flags.
func New(config Config, remotes []string) (*Set, error) {
	if config.Getenv == nil {
		config.Getenv = os.Getenv
	}
	if config.Transport == nil {
		config.Transport = http.DefaultTransport
	}
	if config.After == nil {
		config.After = time.After
	}
	if config.Notice == nil {
		config.Notice = func(string) {}
	}
	if config.Kind != "" && !slices.Contains(Kinds(), config.Kind) {
		return nil, fmt.Errorf("--forge is github, gitlab or gitea, not %q", config.Kind)
	}
	s := &Set{config: config, servers: map[Kind]*server{}, rivals: map[Kind][]address{}}
	for _, remote := range remotes {
		s.notice(parseAddress(remote))
	}
	for kind, places := range s.rivals {
		if len(places) == 1 {
			s.servers[kind] = s.newServer(kind, places[0])
		}
	}
	if config.URL != "" {
		return s, s.addNamedServer()
	}
	return s, nil
}

func (s *Set) kindOf(a address) (Kind, address) {
	kind, place := a.public()
	return cmp.Or(kind, s.config.Kind), place
}

// notice adds a remote's server to those that could own a token.
func (s *Set) notice(remote address) {
	kind, place := s.kindOf(remote)
	if kind == "" || place.host == "" && s.config.URL == "" {
		return
	}
	place.path, _ = place.splitRepo(kind)
	if place.scheme == "" {
		place.path = ""
	}
	switch i := slices.IndexFunc(s.rivals[kind], place.sameServer); {
	case i < 0:
		s.rivals[kind] = append(s.rivals[kind], place)
	case s.rivals[kind][i].scheme == "":
		s.rivals[kind][i] = place
	}
}

func (s *Set) addNamedServer() error {
	kind, given := s.config.Kind, parseAddress(s.config.URL)
	if kind == "" {
		return errors.New("--forge-url needs --forge github, gitlab or gitea")
	}
	if given.scheme == "" || given.host == "" {
		return errors.New("--forge-url must be an address such as https://git.example.com")
	}
	named := s.newServer(kind, given)
	if places := s.rivals[kind]; len(places) == 1 {
		if public, _ := places[0].public(); public == "" {
			named.alias = &places[0]
		}
	}
	s.servers[kind] = named
	return nil
}

func (s *Set) newServer(kind Kind, place address) *server {
	srv := &server{kind: kind}
	srv.web, srv.api = locate(kind, place)
	for _, name := range tokenVariables(kind) {
		srv.token = cmp.Or(srv.token, strings.TrimSpace(s.config.Getenv(name)))
	}
	srv.client = sync.OnceValues(func() (Client, error) {
		return s.config.Dial(Endpoint{Kind: kind, URL: srv.api, HTTP: newHTTPClient(srv, &s.config)})
	})
	return srv
}

// Repo returns the repository at a remote, without connecting. An error says
// why it cannot have pull requests, so ask before pushing.
func (s *Set) Repo(remote string) (*Repo, error) {
	a := parseAddress(remote)
	kind, place := s.kindOf(a)
	srv := s.servers[kind]
	switch {
	case a.host == "" && (srv == nil || srv.alias == nil):
		return nil, errors.New("a local remote has no pull requests; use --push, or name its forge with --forge and --forge-url")
	case kind == "":
		return nil, fmt.Errorf("%s is not a known forge; add --forge github, gitlab or gitea", a.host)
	case srv == nil:
		return nil, fmt.Errorf("the remotes are on several hosts, and %s is sent to one only; name that one with --forge %s --forge-url URL, or run once for each host",
			tokenNames(kind), kind)
	case !srv.web.sameServer(place) && (srv.alias == nil || !srv.alias.sameServer(place)):
		return nil, fmt.Errorf("%s is not the forge at %s, which %s is for; run once for each host", place.origin(), srv.web.origin(), tokenNames(kind))
	case srv.token == "":
		return nil, fmt.Errorf("there is no token for %s; set %s", srv.web.host, tokenNames(kind))
	}
	_, path := a.splitRepo(kind)
	if kind == GitLab && a.scheme != "" && srv.web.path != "" {
		path = strings.TrimPrefix(path, srv.web.path+"/")
	}
	if !strings.Contains(path, "/") {
		return nil, fmt.Errorf("%q is not the path of a repository, such as owner/name", path)
	}
	client, err := srv.client()
	if err != nil {
		return nil, err
	}
	return &Repo{client: client, server: srv, config: &s.config, path: path, overHTTP: a.scheme != ""}, nil
}
