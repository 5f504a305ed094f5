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
	credential := srv.credential()
	credential.IsFallback = true
	return credential
}

func (s *server) credential() *git.Credential {
	user := "x-access-token"
	if s.kind == GitLab {
		user = "oauth2"
	}
	return &git.Credential{Origin: s.web.origin(), User: user, Password: s.token}
}
