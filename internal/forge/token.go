package forge

import (
	"slices"
	"strings"

	"wvbatch/internal/git"
)

// tokenVariables are those that a host's token may come from, the preferred one first.
func (d *Descriptor) tokenVariables(host string) []string {
	if d.isCloud(host) {
		return d.Tokens
	}
	return slices.Concat(d.OwnHostTokens, d.Tokens)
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
	srv := s.servers[s.placeOf(parseAddress(remote)).variable]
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
