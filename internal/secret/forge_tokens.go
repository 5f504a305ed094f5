package secret

import (
	"slices"
	"sync"
)

// ForgeTokens names the environment variables that may hold the token for one kind of forge.
type ForgeTokens struct {
	// Read are those that wvbatch reads, the preferred one first.
	Read []string
	// ReadForOwnHost come before them for a server that someone hosts for themselves.
	ReadForOwnHost []string
	// ofOtherTools are read by such tools as glab and tea, and are just as secret.
	ofOtherTools []string
}

// forgeTokens are by the value of --forge.
var forgeTokens = map[string]ForgeTokens{
	"github": {
		Read:           []string{"GH_TOKEN", "GITHUB_TOKEN"},
		ReadForOwnHost: []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"},
		ofOtherTools:   []string{"GITHUB_PERSONAL_ACCESS_TOKEN"},
	},
	"gitlab": {
		Read:         []string{"GITLAB_TOKEN"},
		ofOtherTools: []string{"GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN", "JOB_TOKEN"},
	},
	"gitea": {
		Read:         []string{"GITEA_TOKEN"},
		ofOtherTools: []string{"GITEA_ACCESS_TOKEN", "GITEA_SERVER_TOKEN", "GITEA_SERVER_PASSWORD", "FORGEJO_TOKEN", "FORGEJO_ACCESS_TOKEN"},
	},
}

// TokensOf returns the variables for a value of --forge.
func TokensOf(kind string) ForgeTokens { return forgeTokens[kind] }

// IsForgeToken reports whether a variable is one that a user's command must not get.
func IsForgeToken(name string) bool { return slices.Contains(forgeTokenNames(), name) }

var forgeTokenNames = sync.OnceValue(func() (names []string) {
	for _, tokens := range forgeTokens {
		names = slices.Concat(names, tokens.Read, tokens.ReadForOwnHost, tokens.ofOtherTools)
	}
	return names
})
