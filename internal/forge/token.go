package forge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/git"
	"wvbatch/internal/secret"
)

// ErrNoToken says that no variable has a token for a forge.
var ErrNoToken = errors.New("there is no token")

func (s *server) lacksToken() error {
	return fmt.Errorf("%w for %s; set %s", ErrNoToken, s.web.host, s.variable)
}

// ambiguousTokenError is the error for a site whose token could also be another's.
func (site forgeSite) ambiguousTokenError() error {
	return fmt.Errorf("the remotes are on several hosts, and %s is sent to one only; name that one with --forge %s --forge-url URL, or run once for each host",
		site.variable, site.Kind)
}

// tokenVariables are those that a host's token may come from, the preferred one first.
func (d *Descriptor) tokenVariables(host string) []string {
	tokens := secret.TokensOf(d.Kind)
	if d.isCloud(host) {
		return tokens.Read
	}
	return slices.Concat(tokens.ReadForOwnHost, tokens.Read)
}

// tokenVariable returns the one of them that is set, or else all their names, for a message.
func (s *Set) tokenVariable(d *Descriptor, host string) string {
	for _, name := range d.tokenVariables(host) {
		if s.token(name) != "" {
			return name
		}
	}
	return strings.Join(d.tokenVariables(host), " or ")
}

func (s *Set) token(variable string) string { return strings.TrimSpace(s.config.Getenv(variable)) }

// GitCredential returns the token of a remote's forge for git over HTTP, where the
// user has no credentials of their own. It returns nil if there is no token.
func (s *Set) GitCredential(remote string) *git.Credential {
	srv := s.servers[s.siteOf(parseAddress(remote)).variable]
	if srv == nil || srv.token == "" {
		return nil
	}
	credential := srv.credential()
	credential.IsFallback = true
	return credential
}

func (s *server) credential() *git.Credential {
	return &git.Credential{Origin: s.web.origin(), User: s.GitUser, Password: s.token}
}
