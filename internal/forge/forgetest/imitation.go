package forgetest

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"wvbatch/internal/testutil"
)

// imitation is the model that [GitHub] and [GitLab] each show through their own API.
type imitation struct {
	*front
	t       testing.TB
	dialect dialect
	mux     *http.ServeMux
	git     string // the program
	dir     string
	hooks   string

	mu     sync.Mutex // guards all that can be reached from here
	repos  []*repository
	byPath map[string]*repository
	lastID int
}

// dialect is what differs between the forges, apart from their routes.
type dialect struct {
	kind string
	// pullRefs and pullPages come before a pull request's number.
	pullRefs, pullPages string
	// protectedRefusal and queuedRefusal are told to one who pushes to such a branch.
	// Without the latter, the push takes the pull request out of the queue.
	protectedRefusal, queuedRefusal string
	// closesEmpty closes a pull request when a push leaves it without commits.
	closesEmpty bool
	// pushStopsAutoMerge turns it off with each new commit.
	pushStopsAutoMerge bool
	// mergeIfDue goes on with a pull request that has auto-merge on.
	mergeIfDue func(*pull)
	// bodyOnly ignores the query of a request that is not a GET.
	bodyOnly bool

	unauthorized, noRoute, malformed answer
	missing, invalid                 func(parameter string) answer
}

func startImitation(t testing.TB, d dialect) *imitation {
	t.Helper()
	m := &imitation{
		t:       t,
		dialect: d,
		mux:     http.NewServeMux(),
		git:     testutil.Need(t, "git"),
		dir:     t.TempDir(),
		hooks:   t.TempDir(),
		byPath:  map[string]*repository{},
		lastID:  1000, // so that an ID cannot pass for a number
	}
	must(t, os.WriteFile(filepath.Join(m.hooks, "update"), []byte(updateHook), 0o755))
	m.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if match := gitRoute.FindStringSubmatch(r.URL.Path); match != nil {
			m.serveGit(w, r, match[1], match[2])
			return
		}
		t.Errorf("forgetest: %s has no route for %s %s", d.kind, r.Method, r.URL)
		d.noRoute.write(w)
	})
	m.front = openFront(t, m.mux)
	return m
}

// Kind implements [Forge].
func (m *imitation) Kind() string { return m.dialect.kind }

const tokenPrefix = "token-of-"

// Token implements [Forge].
func (m *imitation) Token(user string) string { return tokenPrefix + user }

func accountOf(token string) (string, bool) {
	user, ok := strings.CutPrefix(token, tokenPrefix)
	return user, ok && slices.Contains(accounts, user)
}

func accountID(user string) int { return slices.Index(accounts, user) + 1 }

func (m *imitation) nextID() int {
	m.lastID++
	return m.lastID
}

// timeOf is when the thing with that ID was made. No two share a second.
func timeOf(id int) string {
	return time.Date(2025, time.January, 1, 0, 0, id, 0, time.UTC).Format(time.RFC3339)
}

func checkURL(name string) string { return "https://ci.example.com/" + url.PathEscape(name) }

// find ignores case, as the forges do.
func (m *imitation) find(path string) *repository { return m.byPath[strings.ToLower(path)] }

func (m *imitation) findByID(id string) *repository {
	return first(m.repos, func(r *repository) bool { return strconv.Itoa(r.id) == id })
}

// ownedBy returns an owner's repositories, oldest first. The owner may not exist.
func (m *imitation) ownedBy(owner string, withSubgroups bool) (repos []*repository, exists bool) {
	owner = strings.ToLower(owner)
	repos = filter(m.repos, func(r *repository) bool { return strings.HasPrefix(strings.ToLower(r.path()), owner+"/") })
	exists = len(repos) > 0 || slices.Contains(accounts, owner)
	return filter(repos, func(r *repository) bool { return withSubgroups || strings.EqualFold(r.owner, owner) }), exists
}

// autoMerge follows all that may have met a rule.
func (m *imitation) autoMerge() {
	for _, r := range m.repos {
		for _, p := range r.pulls {
			if p.autoMerge != nil {
				m.dialect.mergeIfDue(p)
			}
		}
	}
}

func (m *imitation) addNetwork() *network {
	return newNetwork(m.t, filepath.Join(m.dir, strconv.Itoa(m.nextID())))
}

func (m *imitation) addRepo(path string, n *network, branches map[string]string) *repository {
	id := m.nextID()
	slash := strings.LastIndex(path, "/")
	r := &repository{
		forge:    m,
		id:       id,
		owner:    path[:slash],
		name:     path[slash+1:],
		dir:      filepath.Join(m.dir, strconv.Itoa(id)),
		network:  n,
		branches: map[string]string{},
		fresh:    map[string]bool{},
	}
	n.report(initBare(r.dir))
	for branch, commit := range branches {
		r.setBranch(branch, commit)
	}
	m.repos = append(m.repos, r)
	m.byPath[strings.ToLower(path)] = r
	return r
}

func (m *imitation) addFork(parent *repository, path string) *repository {
	fork := m.addRepo(path, parent.network, parent.branches)
	fork.parent = parent
	fork.copying = 2
	parent.forks = append(parent.forks, fork)
	return fork
}

// first returns the first item that matches, or nil.
func first[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

// filter returns the items that match, in a new slice.
func filter[T any](items []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matches(item) })
}

// each converts items. The result is never nil, which JSON would show as null.
func each[T, U any](items []T, convert func(T) U) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// union appends the names that set lacks.
func union(set []string, names ...string) []string {
	for _, name := range names {
		if !slices.Contains(set, name) {
			set = append(set, name)
		}
	}
	return set
}

// orNull turns a zero value into JSON's null.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
