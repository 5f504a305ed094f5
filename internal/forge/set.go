package forge

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"
)

// Config is what the user said about forges.
type Config struct {
	Known []*Descriptor
	Kind  string // --forge
	URL   string // --forge-url
	// Owners are the values of --org. With any, there is a forge for [Set.List].
	Owners []string
	// Shards is the number of processes that write with the same token, if there are several.
	Shards int
	// Notice is told about each wait for a forge, and why the work with one stops. It may be nil.
	Notice func(message string)

	// These are for tests, and default to the process's own.
	Getenv    func(string) string
	Transport http.RoundTripper
	After     func(time.Duration) <-chan time.Time
}

// Set is the forges of one run. It is safe for concurrent use.
//
// A token goes to one server: the one that Config.URL names, or else the only one among
// the run's remotes and owners that it could be for. If there are several, it goes to none of them.
type Set struct {
	config       Config
	chosenKind   *Descriptor // by --forge, or nil
	namedAddress *address    // by --forge-url, or nil
	ownersSite   forgeSite   // where the owners are, if there are any
	// These are by the variable that has the token.
	servers      map[string]*server
	sitesByToken map[string][]forgeSite
}

// forgeSite is where a remote's forge is. Its Descriptor is nil if the kind is not known.
type forgeSite struct {
	*Descriptor
	address
	isPublic bool
	variable string
}

type server struct {
	*Descriptor
	web   address
	api   string
	alias *address // where the remotes are, if not at web
	// variable has the token.
	variable, token string
	client          Client
	stop            atomic.Pointer[stoppedError]

	mu sync.Mutex
	// listed has what listings gave, by path in lower case.
	listed map[string]*Repository
}

func (s *server) serves(remote address) bool {
	return s.web.sameServer(remote) || s.alias != nil && s.alias.sameServer(remote)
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
	s := &Set{config: config, servers: map[string]*server{}, sitesByToken: map[string][]forgeSite{}}
	if err := s.readFlags(); err != nil {
		return nil, err
	}
	for _, remote := range remotes {
		s.addSite(s.siteOf(parseAddress(remote)))
	}
	if err := s.findOwnersSite(); err != nil {
		return nil, err
	}
	for variable, places := range s.sitesByToken {
		if len(places) == 1 {
			s.servers[variable] = s.newServer(places[0].Descriptor, places[0].address, variable)
		}
	}
	if s.namedAddress != nil {
		s.addNamedServer()
	}
	return s, nil
}

func (s *Set) readFlags() error {
	if i := slices.IndexFunc(s.config.Known, func(d *Descriptor) bool { return d.Kind == s.config.Kind }); i >= 0 {
		s.chosenKind = s.config.Known[i]
	} else if s.config.Kind != "" {
		return fmt.Errorf("--forge is %s, not %q", s.kinds(), s.config.Kind)
	}
	if s.config.URL == "" {
		return nil
	}
	if s.chosenKind == nil {
		return errors.New("--forge-url needs --forge " + s.kinds())
	}
	given := parseAddress(s.config.URL)
	if given.scheme == "" || given.host == "" {
		return errors.New("--forge-url must be an address such as https://git.example.com")
	}
	s.namedAddress = &given
	return nil
}

func (s *Set) kinds() string { return english.WordSeries(Kinds(s.config.Known), "or") }

// Kinds returns the values of --forge.
func Kinds(known []*Descriptor) []string {
	return Names(known, func(d *Descriptor) string { return d.Kind })
}

func (s *Set) siteOf(remote address) forgeSite {
	for _, d := range s.config.Known {
		if web, isPublic := d.publicAddress(remote); isPublic {
			return forgeSite{d, web, true, s.tokenVariable(d, web.host)}
		}
	}
	if s.chosenKind == nil {
		return forgeSite{address: remote}
	}
	return forgeSite{s.chosenKind, remote, false, s.tokenVariable(s.chosenKind, cmp.Or(s.namedAddress, &remote).host)}
}

// addSite adds a remote's server to those that could own a token.
func (s *Set) addSite(p forgeSite) {
	isOnNoServer := p.host == "" && s.namedAddress == nil
	if p.Descriptor == nil || isOnNoServer {
		return
	}
	p.path, _ = p.splitRepo(p.NestsGroups)
	if p.scheme == "" {
		p.path = ""
	}
	rivals := s.sitesByToken[p.variable]
	switch i := slices.IndexFunc(rivals, func(other forgeSite) bool { return p.sameServer(other.address) }); {
	case i < 0:
		s.sitesByToken[p.variable] = append(rivals, p)
	case rivals[i].scheme == "":
		rivals[i] = p
	}
}

func (s *Set) addNamedServer() {
	variable := s.tokenVariable(s.chosenKind, s.namedAddress.host)
	named := s.newServer(s.chosenKind, *s.namedAddress, variable)
	if places := s.sitesByToken[variable]; len(places) == 1 && !places[0].isPublic {
		named.alias = &places[0].address
	}
	s.servers[variable] = named
}

func (s *Set) newServer(d *Descriptor, given address, variable string) *server {
	srv := &server{Descriptor: d, variable: variable, token: s.token(variable), listed: map[string]*Repository{}}
	srv.web, srv.api = d.webAndAPIAddress(given)
	srv.client = d.NewClient(&API{Root: srv.api, http: newHTTPClient(srv, &s.config)})
	return srv
}

// Repo returns the repository at a remote, without connecting. An error says
// why it cannot have pull requests, so ask before pushing.
func (s *Set) Repo(remote string) (*Repo, error) {
	a := parseAddress(remote)
	p := s.siteOf(a)
	srv := s.servers[p.variable]
	hasAlias := srv != nil && srv.alias != nil
	switch {
	case a.host == "" && !hasAlias:
		return nil, errors.New("a local remote has no pull requests; only push to it, without --pull-request or that key, or name its forge with --forge and --forge-url")
	case p.Descriptor == nil:
		return nil, fmt.Errorf("%s is not a known forge; add --forge %s", a.host, s.kinds())
	case srv == nil:
		return nil, p.ambiguousTokenError()
	case !srv.serves(p.address):
		return nil, fmt.Errorf("%s is not the forge at %s, which %s is for; run once for each host", p.origin(), srv.web.origin(), p.variable)
	case srv.token == "":
		return nil, srv.lacksToken()
	}
	_, path := a.splitRepo(p.NestsGroups)
	if p.NestsGroups && a.scheme != "" && srv.web.path != "" {
		path = strings.TrimPrefix(path, srv.web.path+"/")
	}
	if !strings.Contains(path, "/") {
		return nil, fmt.Errorf("%q is not the path of a repository, such as owner/name", path)
	}
	repo := s.repoOn(srv, path)
	repo.overHTTP = a.scheme != ""
	return repo, nil
}

func (s *Set) repoOn(srv *server, path string) *Repo {
	return &Repo{client: srv.client, server: srv, config: &s.config, path: path}
}

// PathPrefix returns the path of the web address that --forge-url gives, without outer slashes.
func (s *Set) PathPrefix() string {
	if s.namedAddress == nil {
		return ""
	}
	web, _ := s.chosenKind.webAndAPIAddress(*s.namedAddress)
	return web.path
}
