package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
)

// GitHub imitates GitHub Enterprise Server.
type GitHub struct {
	*imitation
	settings map[*repository]GitHubSettings
	checks   map[commitKey]*commitChecks
	points   int
}

var _ Forge = (*GitHub)(nil)

// GitHubSettings are the ways in which repositories differ, beyond their [Rules].
type GitHubSettings struct {
	// LinearHistory forbids merge commits on main.
	LinearHistory bool
	// MergeQueue makes pull requests into main go through a queue.
	MergeQueue bool
	// AsRuleset shows the rules as a ruleset, and not as classic protection.
	AsRuleset bool
	// AdminSeesClean hides unmet rules from Owner, who may bypass them.
	AdminSeesClean bool
	// OpenConversations gives each pull request one that must be resolved.
	OpenConversations bool
	// NoAutoMerge leaves auto-merge forbidden, as it is in a new repository.
	NoAutoMerge bool
	// ChecksForbidden answers as to a fine-grained token, which cannot read check runs.
	ChecksForbidden bool
}

var githubNotFound = refusal(http.StatusNotFound, "Not Found")

// StartGitHub runs a server until the test ends.
func StartGitHub(t testing.TB) *GitHub {
	t.Helper()
	g := &GitHub{
		settings: map[*repository]GitHubSettings{},
		checks:   map[commitKey]*commitChecks{},
	}
	g.imitation = startImitation(t, dialect{
		kind:             "github",
		pullRefs:         "refs/pull/",
		pullPages:        "/pull/",
		protectedRefusal: "error: GH006: Protected branch update failed. Changes must be made through a pull request.",
		queuedRefusal:    "error: GH006: Protected branch update failed. Branches that are queued for merging cannot be updated.",
		closesEmpty:      true,
		mergeIfDue:       g.mergeIfDue,
		bodyOnly:         true,
		unauthorized:     refusal(http.StatusUnauthorized, "Bad credentials"),
		noRoute:          githubNotFound,
		malformed:        refusal(http.StatusBadRequest, "Problems parsing JSON"),
		missing: func(name string) answer {
			return unprocessable(fmt.Sprintf("Invalid request.\n\n%q wasn't supplied.", name))
		},
		invalid: func(name string) answer {
			return unprocessable(fmt.Sprintf("Invalid request.\n\nFor 'properties/%s', the value is not valid.", name))
		},
	})
	g.addRepoRoutes()
	g.addPullRoutes()
	g.route("POST /api/graphql", parameters{"query": required(aString), "operationName": aString, "variables": anObject}, g.graphQL)
	return g
}

// Configure replaces the settings of a repository.
func (g *GitHub) Configure(t testing.TB, repo string, settings GitHubSettings) {
	t.Helper()
	g.withRepo(t, repo, func(r *repository) { g.settings[r] = settings })
}

// RunQueue merges what is in the merge queue.
func (g *GitHub) RunQueue(t testing.TB, repo string) {
	t.Helper()
	g.runQueue(t, repo)
}

// Points returns what all GraphQL queries so far have taken from the rate limit.
func (g *GitHub) Points() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.points
}

// Crowd makes the repositories "crowd/r0" to "crowd/r<n-1>", each with a pull request
// by Owner from "change" into "main" that is known to be mergeable. It returns those.
func (g *GitHub) Crowd(t testing.TB, n int) []Pull {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.find("crowd/r0") != nil {
		t.Fatal("there is a crowd already")
	}
	shared := g.addNetwork()
	base := shared.commitFiles("", map[string]string{"file": "old\n"})
	head := shared.commitFiles(base, map[string]string{"file": "new\n"})
	pulls := make([]Pull, n)
	for i := range pulls {
		r := g.addRepo(fmt.Sprintf("crowd/r%d", i), shared, map[string]string{mainBranch: base, "change": head})
		p := r.addPull(Owner, r, "change", mainBranch)
		p.title = "Change"
		p.checked = true
		pulls[i] = p.view()
	}
	return pulls
}

func (g *GitHub) usesQueue(p *pull) bool {
	return p.base == mainBranch && g.settings[p.repo].MergeQueue
}

// mergeIfDue waits for no check that is not required.
func (g *GitHub) mergeIfDue(p *pull) {
	if !p.draft && g.unmetRule(p) == "" && !p.conflicts() {
		p.carryOutAutoMerge(g.usesQueue(p))
	}
}

// reviewDecision is empty unless a review is required.
func reviewDecision(p *pull) string {
	switch {
	case p.rules().Approvals == 0:
		return ""
	case p.changesRequested():
		return "CHANGES_REQUESTED"
	case p.lacksApprovals():
		return "REVIEW_REQUIRED"
	}
	return "APPROVED"
}

// unmetRule says why branch protection stops a merge, if it does.
func (g *GitHub) unmetRule(p *pull) string {
	rules := p.rules()
	if !slices.Contains([]string{"", "APPROVED"}, reviewDecision(p)) {
		return fmt.Sprintf("At least %d approving review is required by reviewers with write access.", rules.Approvals)
	}
	for _, name := range rules.Checks {
		if !g.checksOf(p.repo, p.head()).passed(name) {
			return fmt.Sprintf("Required status check %q is expected.", name)
		}
	}
	if rules.UpToDate && p.isBehind() {
		return "Head branch is out of date."
	}
	if g.settings[p.repo].OpenConversations {
		return "All comments must be resolved."
	}
	return ""
}
