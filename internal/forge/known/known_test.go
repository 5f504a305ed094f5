package known

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"

	"wvbatch/internal/forge"
	"wvbatch/internal/forge/forgetest"
	"wvbatch/internal/git"
	"wvbatch/internal/secret"
)

// tokens sets all variables but those for GitHub Enterprise.
func tokens(name string) string {
	if strings.Contains(name, "ENTERPRISE") {
		return ""
	}
	return "secret-" + name
}

// nowhere notes each request, and makes no connection.
type nowhere []string

func (n *nowhere) RoundTrip(req *http.Request) (*http.Response, error) {
	*n = append(*n, req.URL.Scheme+"://"+req.URL.Host+req.URL.Path+" "+req.Header.Get("Authorization"))
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"full_name":"o/r"}`)), Request: req}, nil
}

// firstRequests returns those for finding a pull request of a remote, or else the error.
func firstRequests(t *testing.T, config forge.Config, remotes ...string) (*forge.Set, string) {
	var sent nowhere
	config.Known, config.Transport = Forges(), &sent
	set, err := forge.New(config, remotes)
	if err != nil {
		t.Fatal(err)
	}
	repo, err := set.Repo(remotes[0])
	if err != nil {
		return set, err.Error()
	}
	_, _ = repo.Find(t.Context(), forge.Head{Branch: "b"}, "main")
	return set, strings.Join(sent, "\n")
}

func TestEachRemoteFindsItsForge(t *testing.T) {
	for _, c := range []struct {
		kind    string
		url     string
		remotes string // the first is asked for
		want    string // part of the requests, or of the error
		git     string // the origin that git may give the token to
	}{
		{"", "", "https://github.com/o/r", "https://api.github.com/repos/o/r ", "https://github.com"},
		{"", "", "git@GitHub.com:o/r.git https://gitlab.com/o/r", "https://api.github.com/repos/o/r ", "https://github.com"},
		{"", "", "ssh://git@ssh.github.com:443/o/r.git", "https://api.github.com/repos/o/r ", "https://github.com"},
		{"", "", "http://me:pw@github.com/o/r.git/", "https://api.github.com/repos/o/r ", "https://github.com"},
		{"", "", "https://gitlab.com/g/sub/r.git", "https://gitlab.com/api/v4/projects/g/sub/r", "https://gitlab.com"},
		{"", "", "https://codeberg.org/o/r", "https://codeberg.org/api/v1/repos/o/r ", "https://codeberg.org"},
		{"gitea", "", "https://github.com/o/r https://git.test/o/r", "https://api.github.com/repos/o/r ", "https://github.com"},
		{"github", "", "git@git.test:o/r", "https://git.test/api/v3/repos/o/r ", "https://git.test"},
		{"github", "", "https://acme.ghe.com/o/r", "https://api.acme.ghe.com/repos/o/r ", "https://acme.ghe.com"},
		{"github", "https://git.test/api/v3/", "https://git.test/o/r https://github.com/o/r", "https://git.test/api/v3/repos/o/r ", "https://git.test"},
		{"github", "https://api.github.com", "https://github.com/o/r", "https://api.github.com/repos/o/r ", "https://github.com"},
		{"gitea", "", "ssh://git@git.test:22/o/r http://git.test:3000/tea/o/s", "http://git.test:3000/tea/api/v1/repos/o/r ", "http://git.test:3000"},
		{"gitea", "", "http://[::1]:3000/o/r", "http://[::1]:3000/api/v1/repos/o/r ", "http://[::1]:3000"},
		{"gitlab", "https://git.test/lab", "https://git.test:443/lab/g/s/r", "https://git.test/lab/api/v4/projects/g/s/r", "https://git.test"},
		{"gitlab", "https://git.test", "git@ssh.test:g/s/r", "https://git.test/api/v4/projects/g/s/r", "https://git.test"},
		{"gitea", "https://git.test", "/mirrors/o/r.git", "https://git.test/api/v1/repos/o/r ", "https://git.test"},

		{"", "", "https://git.test/o/r", "add --forge", ""},
		{"", "", "https://github.com.git.test/o/r", "add --forge", ""},
		{"", "", "https://github.com@git.test/o/r", "add --forge", ""},
		{"", "", "https://github.com:8443/o/r", "add --forge", ""},
		{"", "", "file:///srv/o/r.git", "a local remote", ""},
		{"", "", "https://github.com/o", "not the path of a repository", "https://github.com"},
		{"", "", "https://codeberg.org/o/r https://gitea.com/o/r", "several hosts", ""},
		{"github", "", "https://github.com/o/r https://git.test/o/r", "several hosts", ""},
		{"gitea", "", "http://git.test:1/o/r http://git.test:2/o/r", "several hosts", ""},
		{"gitea", "", "https://git.test/o/r /mirrors/o/r.git", "https://git.test/api/v1/repos/o/r ", "https://git.test"},
		{"github", "https://git.test", "https://github.com/o/r https://git.test/o/r", "is not the forge", "https://git.test"},
		{"github", "https://git.test", "https://github.com/o/r", "is not the forge", "https://git.test"},
	} {
		remotes := strings.Fields(c.remotes)
		set, got := firstRequests(t, forge.Config{Kind: c.kind, URL: c.url, Getenv: tokens}, remotes...)
		if !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s", c, got)
		}
		if got := cmp.Or(set.GitCredential(remotes[0]), &git.Credential{}); got.Origin != c.git {
			t.Errorf("%v: git gets %+v", c, got)
		}
	}
}

func TestGitHubsTokensAndItsGraphQLAddress(t *testing.T) {
	all := forge.Config{Kind: "github", Getenv: func(name string) string { return name }}
	const cloud, residency, own = "https://github.com/o/r", "https://acme.ghe.com/o/r", "https://git.test/o/r"
	for want, remotes := range map[string][]string{
		"https://api.github.com/graphql Bearer GH_TOKEN":          {cloud, own},
		"https://api.acme.ghe.com/graphql Bearer GH_TOKEN":        {residency},
		"https://git.test/api/graphql Bearer GH_ENTERPRISE_TOKEN": {own, cloud},
	} {
		if _, got := firstRequests(t, all, remotes...); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %s", remotes, got)
		}
	}
	onlyEnterprise := forge.Config{Getenv: func(name string) string { return map[string]string{"GH_ENTERPRISE_TOKEN": "x"}[name] }}
	if _, got := firstRequests(t, onlyEnterprise, cloud); !strings.HasSuffix(got, "set GH_TOKEN or GITHUB_TOKEN") {
		t.Errorf("got %s", got)
	}
}

func TestEachForgeHasATokenAndATestServer(t *testing.T) {
	for _, d := range Forges() {
		if len(secret.TokensOf(d.Kind).Read) == 0 {
			t.Errorf("package secret names no token for %s", d.Kind)
		}
		if forgetest.Starters()[d.Kind] == nil {
			t.Errorf("package forgetest has no server for %s", d.Kind)
		}
	}
}

func TestWrongFlags(t *testing.T) {
	for _, config := range []forge.Config{{Kind: "svn"}, {URL: "https://git.test"}, {Kind: "gitea", URL: "git.test"}, {Kind: "gitea", Owners: []string{"o"}}} {
		config.Known = Forges()
		if _, err := forge.New(config, nil); err == nil {
			t.Errorf("%+v was accepted", config)
		}
	}
}
