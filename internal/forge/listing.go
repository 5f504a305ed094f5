package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Listed is one of an owner's repositories.
type Listed struct {
	// URL is for git, over HTTP.
	URL, Path string
	Topics    []string

	IsArchived, IsEmpty, IsMirror, IsFork bool
	// MayHaveOpenPull is false only where the listing shows that there is none.
	MayHaveOpenPull bool
}

// Owned is a repository as a [Client] lists it, which leaves the URL empty.
type Owned struct {
	Listed
	ID            int64
	DefaultBranch string
}

// findOwnersSite chooses the forge of the owners. A default one competes for its token as a remote does.
func (s *Set) findOwnersSite() error {
	if len(s.config.Owners) == 0 {
		return nil
	}
	if s.namedAddress != nil {
		s.ownersSite = forgeSite{Descriptor: s.chosenKind, variable: s.tokenVariable(s.chosenKind, s.namedAddress.host)}
		return nil
	}
	d := s.chosenKind
	if d == nil {
		d = s.config.Known[0]
	}
	if d.DefaultHost == "" {
		return fmt.Errorf("--org with --forge %s needs --forge-url, such as https://git.example.com", d.Kind)
	}
	s.ownersSite = s.siteOf(address{scheme: "https", host: d.DefaultHost})
	s.addSite(s.ownersSite)
	return nil
}

func (s *Set) ownersServer() (*server, error) {
	srv := s.servers[s.ownersSite.variable]
	switch {
	case s.ownersSite.Descriptor == nil:
		return nil, errors.New("no forge was set up to list repositories")
	case srv == nil:
		return nil, s.ownersSite.ambiguousTokenError()
	case srv.token != "":
		return srv, nil
	case s.namedAddress == nil:
		return nil, fmt.Errorf("%w, or name another forge with --forge and --forge-url", srv.lacksToken())
	}
	return nil, srv.lacksToken()
}

// List returns the repositories of an organisation, of a user, or of a group and its
// subgroups, sorted by path. The set must have been made with [Config.Owners].
func (s *Set) List(ctx context.Context, owner string) ([]Listed, error) {
	srv, err := s.ownersServer()
	if err != nil {
		return nil, err
	}
	owner = strings.Trim(owner, "/")
	owned, err := srv.client.Owned(ctx, owner)
	if HasStatus(err, http.StatusNotFound) {
		err = &APIError{Status: http.StatusNotFound, Message: "there is no such organisation, group or user"}
	}
	if err != nil {
		return nil, s.repoOn(srv, owner).explain("list the repositories of "+owner, err)
	}
	all := make([]Listed, len(owned))
	for i, repo := range owned {
		all[i] = repo.Listed
		all[i].URL = srv.cloneURL(repo.Path)
		srv.addListed(&Repository{ID: repo.ID, Path: repo.Path, DefaultBranch: repo.DefaultBranch})
	}
	slices.SortFunc(all, func(a, b Listed) int { return strings.Compare(a.Path, b.Path) })
	// One that moves in while the pages are read can push another onto a second page.
	return slices.CompactFunc(all, func(a, b Listed) bool { return a.Path == b.Path }), nil
}

func (s *server) addListed(repo *Repository) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed[strings.ToLower(repo.Path)] = repo
}

// findListed returns nil if no listing had the path.
func (s *server) findListed(path string) *Repository {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listed[strings.ToLower(path)]
}
