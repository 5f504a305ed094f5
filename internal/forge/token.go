package forge

import (
	"strings"

	"wvbatch/internal/git"
)

func tokenVariables(kind Kind) []string {
	switch kind {
	case GitHub:
		return []string{"GH_TOKEN", "GITHUB_TOKEN"}
	case GitLab:
		return []string{"GITLAB_TOKEN"}
	}
	return []string{"GITEA_TOKEN"}
}

func tokenNames(kind Kind) string { return strings.Join(tokenVariables(kind), " or ") }

// GitCredential returns the token of a remote's forge for git over HTTP, where the
// user has no credentials of their own. It returns nil if there is no token.
func (s *Set) GitCredential(remote string) *git.Credential {
	kind, _ := s.kindOf(parseAddress(remote))
	srv := s.servers[kind]
	if srv == nil || srv.token == "" {
		return nil
	}
	user := "x-access-token"
	if kind == GitLab {
		user = "oauth2"
	}
	return &git.Credential{Origin: srv.web.origin(), User: user, Password: srv.token, IsFallback: true}
}
