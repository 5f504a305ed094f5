// Package forgetest runs forges on loopback, for tests: a real Gitea, and
// imitations of GitHub and GitLab. All three serve git and their API.
//
// Each has three accounts. [Owner] administers the organisations, [Colleague] may
// push to their repositories, and [Guest] may only read them.
package forgetest

import (
	"net/http"
	"testing"
	"time"

	"wvbatch/internal/forge/forgetest/giteaserver"
)

// The accounts.
const (
	Owner     = giteaserver.Administrator
	Colleague = "colleague"
	Guest     = "guest"
)

// Forge is a running forge, and what people do on it. A repo is a path such as
// "acme/api". Tests that run in parallel may share one, each with its own repos.
type Forge interface {
	// Kind is the value for --forge.
	Kind() string
	// URL is like "http://127.0.0.1:3000".
	URL() string
	// Token returns an account's token. It is also the password for git, with any user name.
	Token(user string) string
	// Intercept puts a handler before the forge, until the test ends. It gets each
	// request, of git or for the API, that wvbatch may have sent, and passes it to next.
	Intercept(t testing.TB, handle func(w http.ResponseWriter, r *http.Request, next http.Handler))

	// CreateRepo makes a private repository whose branch main holds files, and returns its
	// URL for git. Its owner is an account, or else an organisation, which is made on
	// first use with a team "devs" that holds Colleague. With no files it has no branch.
	CreateRepo(t testing.TB, repo string, files map[string]string) string
	// Describe replaces the traits of a repository.
	Describe(t testing.TB, repo string, as Traits)
	// Protect sets the rules of the branch main.
	Protect(t testing.TB, repo string, rules Rules)
	// Settle waits until the forge has noticed all pushes to repo, has looked for conflicts,
	// and has merged what auto-merge was waiting for.
	Settle(t testing.TB, repo string)
	// Check reports a check of a commit as "pending", "success" or "failure", with a link.
	Check(t testing.TB, repo, commit, name, state string)

	// Pulls returns the pull requests, oldest first.
	Pulls(t testing.TB, repo string) []Pull

	// Colleague does the following.

	// Open opens a pull request, and returns its number.
	Open(t testing.TB, repo, branch, base, title string) int
	// Edit sets those of the title, body and base that are not empty.
	Edit(t testing.TB, repo string, number int, to Pull)
	Close(t testing.TB, repo string, number int)
	Reopen(t testing.TB, repo string, number int)
	Approve(t testing.TB, repo string, number int)
	RequestChanges(t testing.TB, repo string, number int)
	// UpdateBranch presses that button, with the style "merge" or "rebase".
	UpdateBranch(t testing.TB, repo string, number int, style string)
	// Merge merges with the style "merge", "squash" or "rebase", and keeps the branch.
	Merge(t testing.TB, repo string, number int, style string)
	// AutoMerge turns auto-merge on. If the rules are met already, that merges.
	AutoMerge(t testing.TB, repo string, number int)
}

// Starters has, by its kind, the function that starts each forge.
func Starters() map[string]func(testing.TB) Forge {
	return map[string]func(testing.TB) Forge{
		"github": func(t testing.TB) Forge { return StartGitHub(t) },
		"gitlab": func(t testing.TB) Forge { return StartGitLab(t) },
		"gitea":  func(t testing.TB) Forge { return StartGitea(t) },
	}
}

// AwaitAutoMerge reports a passed check of the first pull request until that is merged. Gitea
// looks at one only after such an event, and drops an event that comes while it is busy.
func AwaitAutoMerge(t testing.TB, f Forge, repo, check string) {
	t.Helper()
	for range 20 {
		f.Settle(t, repo)
		pull := f.Pulls(t, repo)[0]
		if pull.State != stateOpen {
			return
		}
		time.Sleep(500 * time.Millisecond)
		f.Check(t, repo, pull.Commit, check, "success")
	}
	t.Fatal("auto-merge did not merge")
}

// Traits are what a listing tells of a repository.
type Traits struct {
	Topics   []string
	Archived bool
}

// Rules are what a branch asks of a pull request.
type Rules struct {
	Approvals int
	// Checks names those that must have passed.
	Checks []string
	// UpToDate asks for a branch that has the base's last commit.
	UpToDate bool
}

// Pull is a pull request as a person sees it.
type Pull struct {
	Number int
	URL    string
	// State is "open", "merged" or "closed".
	State string
	// Title lacks the prefix that marks a draft.
	Title, Body string
	Draft       bool
	// HeadRepo is the repository that has Branch.
	HeadRepo, Branch, Base string
	// Commit is the tip of Branch, or what that was when the pull request was merged or closed.
	Commit string
	Labels []string
	// Reviewers are the accounts and teams that were asked, a team as "acme/devs".
	Reviewers []string
	Assignees []string
	// Comments are those of people and programs, and not the forge's own notes.
	Comments []string
}

// The values of [Pull.State].
const (
	stateOpen   = "open"
	stateMerged = "merged"
	stateClosed = "closed"
)

// mainBranch is every repository's default branch.
const mainBranch = "main"

var accounts = []string{Owner, Colleague, Guest}

// object is a JSON object.
type object = map[string]any

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
