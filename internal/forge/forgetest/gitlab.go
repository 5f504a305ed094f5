package forgetest

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// GitLab imitates GitLab Premium. Owner is an Owner of each group, Colleague
// a Developer who may merge into main, and Guest a Reporter.
type GitLab struct {
	*imitation
	settings  map[*repository]GitLabSettings
	pipelines []*pipeline
}

var _ Forge = (*GitLab)(nil)

// GitLabSettings are the ways in which projects differ, beyond their [Rules].
type GitLabSettings struct {
	// MergeTrains turns on the train. A plain merge goes past it.
	MergeTrains bool
	// MergedResults runs a merge request's pipeline on a merge of its head and base.
	MergedResults bool
	// Squashes marks each new merge request to be squashed.
	Squashes bool
	// LateBranches refuses the first merge request from a branch that was just pushed.
	LateBranches bool
}

var (
	gitlabUnauthorized = refusal(http.StatusUnauthorized, "401 Unauthorized")
	gitlabForbidden    = refusal(http.StatusForbidden, "403 Forbidden")

	// aFlag may come in the query, where all is text.
	aFlag = oneOf("true", "false")
)

func gitlabNotFound(what string) answer {
	return refusal(http.StatusNotFound, "404 "+what+" Not Found")
}

// badParameter has another shape than the refusals that come from the application.
func badParameter(problem string) answer {
	return answer{http.StatusBadRequest, object{"error": problem}}
}

// StartGitLab runs a server until the test ends.
func StartGitLab(t testing.TB) *GitLab {
	t.Helper()
	g := &GitLab{settings: map[*repository]GitLabSettings{}}
	g.imitation = startImitation(t, dialect{
		kind:               "gitlab",
		pullRefs:           "refs/merge-requests/",
		pullPages:          "/-/merge_requests/",
		protectedRefusal:   "GitLab: You are not allowed to push code to protected branches on this project.",
		pushStopsAutoMerge: true,
		mergeIfDue:         g.mergeIfDue,
		unauthorized:       gitlabUnauthorized,
		noRoute:            answer{http.StatusNotFound, object{"error": "404 Not Found"}},
		malformed:          badParameter("The body is not JSON, or is not declared to be"),
		missing:            func(name string) answer { return badParameter(name + " is missing") },
		invalid:            func(name string) answer { return badParameter(name + " is invalid") },
	})
	g.addProjectRoutes()
	g.addMergeRequestRoutes()
	g.addMergingRoutes()
	g.addNoteRoutes()
	g.addPipelineRoutes()
	return g
}

// Configure replaces the settings of a project.
func (g *GitLab) Configure(t testing.TB, repo string, settings GitLabSettings) {
	t.Helper()
	g.withRepo(t, repo, func(r *repository) { g.settings[r] = settings })
}

// RunTrain merges what is on the merge train.
func (g *GitLab) RunTrain(t testing.TB, repo string) {
	t.Helper()
	g.runQueue(t, repo)
}

// list answers with one page of items.
func (g *GitLab) list(c *call, items []any) answer {
	page := c.page(items)
	address := g.url + c.URL.EscapedPath()
	var links []string
	var previous, next string
	if page.number > 1 {
		previous = strconv.Itoa(page.number - 1)
		links = append(links, c.link(address, "prev", page.number-1))
	}
	if page.number < page.last {
		next = strconv.Itoa(page.number + 1)
		links = append(links, c.link(address, "next", page.number+1))
	}
	links = append(links, c.link(address, "first", 1), c.link(address, "last", page.last))
	c.replyHeader.Set("Link", strings.Join(links, ", "))
	c.replyHeader.Set("X-Page", strconv.Itoa(page.number))
	c.replyHeader.Set("X-Per-Page", strconv.Itoa(page.size))
	c.replyHeader.Set("X-Prev-Page", previous)
	c.replyHeader.Set("X-Next-Page", next)
	c.replyHeader.Set("X-Total", strconv.Itoa(len(items)))
	c.replyHeader.Set("X-Total-Pages", strconv.Itoa(page.last))
	return success(page.items)
}

// commaList reads a list that may also be one string with commas.
func commaList(c *call, name string) []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(c.list(name), ","), ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
