package known

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"wvbatch/internal/forge"
	"wvbatch/internal/forge/forgetest"
)

func (c *trial) list(set *forge.Set, owner string) (byPath map[string]forge.Listed, paths []string) {
	c.Helper()
	all, err := set.List(c.Context(), owner)
	c.must(err)
	byPath = map[string]forge.Listed{}
	for _, listed := range all {
		byPath[listed.Path] = listed
		paths = append(paths, listed.Path)
	}
	return byPath, paths
}

func listing(c *trial) {
	for _, path := range []string{"listing/old", "listing/go", "listing/empty", "listing-too/api", "colleague/own"} {
		c.server.CreateRepo(c, path, nil)
	}
	c.create()
	c.server.Describe(c, "listing/old", forgetest.Traits{Archived: true})
	c.server.Describe(c, "listing/go", forgetest.Traits{Topics: []string{"cli", "go"}})
	c.push("new", "fix")
	c.open(proposal("fix"))
	want := []string{"listing/api", "listing/empty", "listing/go", "listing/old"}
	if c.server.Kind() == "gitlab" {
		c.server.CreateRepo(c, "listing/sub/deep", nil)
		want = append(want, "listing/sub/deep")
		_, paths := c.list(c.set, "listing/sub")
		c.equal("the subgroup", paths, want[4:])
	}

	guest := c.setOf(forgetest.Guest)
	repos, paths := c.list(guest, "Listing")
	c.equal("the paths", paths, want)
	c.equal("the topics", repos["listing/go"].Topics, []string{"cli", "go"})
	c.equal("archived", repos["listing/old"].IsArchived, true)
	c.equal("empty", repos["listing/empty"].IsEmpty, true)
	c.equal("without a pull request", repos["listing/go"].MayHaveOpenPull, c.server.Kind() == "gitlab")
	api := repos[c.path]
	api.Topics = nil
	c.equal("a plain one", api, forge.Listed{URL: c.server.URL() + "/listing/api.git", Path: c.path, MayHaveOpenPull: true})
	c.equal("git's token", guest.GitCredential(api.URL).Origin, c.server.URL())

	repo, err := guest.Repo(api.URL)
	c.must(err)
	c.requests.Store(0)
	branch, err := repo.DefaultBranch(c.Context())
	c.must(err)
	c.equal("the default branch", branch, "main")
	_, err = repo.Find(c.Context(), forge.Head{Branch: "fix"}, "main")
	c.must(err)
	c.equal("the requests to find", c.requests.Load(), int64(1))
	c.list(c.set, c.owner)
	canPush, err := c.repoAt(c.set, c.path).CanPush(c.Context())
	c.must(err)
	c.equal("the rights, which no listing tells", canPush, true)

	fork, err := c.repoAt(c.setOf(forgetest.Colleague), c.path).Fork(c.Context())
	c.must(err)
	repos, paths = c.list(c.setOf(forgetest.Colleague), forgetest.Colleague)
	c.equal("a user's own", paths, []string{fork.Path, "colleague/own"})
	c.equal("a fork", repos[fork.Path].IsFork, true)
	for _, unknown := range []string{"nobody", "search", "listing/api"} {
		_, err = c.set.List(c.Context(), unknown)
		c.fails(err, "cannot list the repositories of "+unknown+": there is no such organisation")
	}
}

func finding(c *trial) {
	c.create()
	c.push("new", "fix", "other", "moved")
	c.git("push", "origin", "main:refs/heads/release")
	c.open(proposal("fix"))
	c.server.Open(c, c.path, "other", "main", "Theirs")
	c.server.Close(c, c.path, 2)
	moved := proposal("moved")
	moved.Base = "release"
	c.open(moved)

	shared := c.repoAt(c.set, c.path)
	var searches []forge.Search
	for _, branch := range []string{"fix", "other", "moved", "none"} {
		searches = append(searches, forge.Search{Repo: shared, Head: forge.Head{Branch: branch}, Base: "main"})
	}
	searches = append(searches, forge.Search{Repo: c.repoAt(c.set, "finding/gone"), Head: forge.Head{Branch: "fix"}, Base: "main"})
	got := make([]string, len(searches))
	forge.FindAll(c.Context(), searches, func(i int, found forge.Found, err error) {
		switch {
		case err != nil:
			got[i] += "failed"
		case found.IntoBase != nil:
			got[i] += fmt.Sprint(found.IntoBase.State, " ", found.IntoBase.IsMarked())
		case found.Moved != nil:
			got[i] += found.Moved.Base
		default:
			got[i] += "none"
		}
	})
	c.equal("what was found", got, []string{"open true", "closed false", "release", "none", "failed"})
}

func TestGitHubFindsACrowdInBatches(t *testing.T) {
	const size = 10 * forge.BatchSize
	github := forgetest.StartGitHub(t)
	github.Crowd(t, size)
	c := newTrial(t, github, "crowd")
	// This one has more pull requests than a batch shows.
	const latest = 25
	for number := 1; number < latest; number++ {
		github.Close(t, "crowd/r0", number)
		github.Open(t, "crowd/r0", "change", "main", "Again")
	}
	_, paths := c.list(c.set, c.owner)
	var searches []forge.Search
	for _, path := range paths {
		searches = append(searches, forge.Search{Repo: c.repoAt(c.set, path), Head: forge.Head{Branch: "change"}, Base: "main"})
	}
	sum := 0
	forge.FindAll(t.Context(), searches, func(_ int, found forge.Found, err error) {
		c.must(err)
		sum += found.IntoBase.Number
	})
	c.equal("the sum of the numbers", sum, size-1+latest)
	c.equal("the requests", c.requests.Load(), int64(size/50+size/forge.BatchSize+2))
}

func TestWhereOwnersAreLookedFor(t *testing.T) {
	none := func(string) string { return "" }
	named := func(name string) string { return name }
	for _, c := range []struct {
		kind, url, remotes string
		getenv             func(string) string
		want               string // the start of the first request, or the end of the error
	}{
		{"", "", "", tokens, "https://api.github.com/graphql Bearer secret-GH_TOKEN"},
		{"", "", "git@github.com:o/r https://git.test/o/r", tokens, "https://api.github.com/graphql"},
		{"github", "", "https://git.test/o/r", named, "https://api.github.com/graphql Bearer GH_TOKEN"},
		{"github", "https://git.test", "https://github.com/o/r", named, "https://git.test/api/graphql Bearer GH_ENTERPRISE_TOKEN"},
		{"gitlab", "", "", tokens, "https://gitlab.com/api/v4/groups/o/projects"},
		{"gitea", "https://git.test/tea", "", tokens, "https://git.test/tea/api/v1/users/o"},

		{"github", "", "https://git.test/o/r", tokens, "or run once for each host"},
		{"gitlab", "", "https://git.test/o/r", tokens, "or run once for each host"},
		{"", "", "", none, "set GH_TOKEN or GITHUB_TOKEN, or name another forge with --forge and --forge-url"},
		{"gitea", "https://git.test", "", none, "there is no token for git.test; set GITEA_TOKEN"},
	} {
		var sent nowhere
		config := forge.Config{Known: Forges(), Kind: c.kind, URL: c.url, Owners: []string{"o"}, Getenv: c.getenv, Transport: &sent}
		set, err := forge.New(config, strings.Fields(c.remotes))
		if err != nil {
			t.Fatal(err)
		}
		_, err = set.List(t.Context(), "o")
		wasAsked := len(sent) > 0 && strings.HasPrefix(sent[0], c.want)
		wasRefused := len(sent) == 0 && strings.HasSuffix(err.Error(), c.want)
		if !wasAsked && !wasRefused || errors.Is(err, forge.ErrNoToken) != (c.getenv("GH_TOKEN") == "") {
			t.Errorf("%v: got %v after %s", c, err, sent)
		}
	}
}

// oldGitea describes a repository without its topics.
type oldGitea struct{}

func (oldGitea) RoundTrip(req *http.Request) (*http.Response, error) {
	reply := `{"id":1,"data":[],"topics":["go"]}`
	if req.URL.Query().Get("page") == "1" {
		reply = `{"data":[{"full_name":"o/r"},{"full_name":"o/none","topics":null},{"full_name":"o/r"}]}`
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(reply)), Request: req}, nil
}

func TestAnOlderGiteaIsAskedForTopics(t *testing.T) {
	config := forge.Config{Known: Forges(), Kind: "gitea", URL: "https://git.test/tea", Owners: []string{"o"}, Getenv: tokens, Transport: oldGitea{}}
	set, _ := forge.New(config, nil)
	all, err := set.List(t.Context(), "o")
	if err != nil || len(all) != 2 || all[0].Topics != nil || len(all[1].Topics) != 1 || all[1].URL != "https://git.test/tea/o/r.git" {
		t.Errorf("got %+v, %v", all, err)
	}
}

func TestThePathPrefixIsTheWebAddresses(t *testing.T) {
	for url, want := range map[string]string{"": "", "https://git.test/": "", "https://git.test/a/tea/": "a/tea", "https://git.test/tea/api/v1": "tea"} {
		set, err := forge.New(forge.Config{Known: Forges(), Kind: "gitea", URL: url}, nil)
		if err != nil || set.PathPrefix() != want {
			t.Errorf("%s: got %q, %v", url, set.PathPrefix(), err)
		}
	}
}

func TestARepositoryWithoutAToken(t *testing.T) {
	const remote = "https://github.com/o/r"
	set, _ := forge.New(forge.Config{Known: Forges(), Getenv: func(string) string { return "" }}, []string{remote})
	if _, err := set.Repo(remote); !errors.Is(err, forge.ErrNoToken) {
		t.Errorf("got %v", err)
	}
}
