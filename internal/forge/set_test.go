package forge

import (
	"cmp"
	"strings"
	"testing"

	"wvbatch/internal/git"
	"wvbatch/internal/secret"
)

func tokens(name string) string { return "secret-" + name }

// No test here connects: the dialer only notes the address.
func TestEachRemoteFindsItsForge(t *testing.T) {
	for _, c := range []struct {
		kind    Kind
		url     string
		remotes string // the first is asked for
		want    string // the API and the path, or part of the error
		git     string // the origin that git may give the token to
	}{
		{"", "", "https://github.com/o/r", "https://api.github.com/ o/r", "https://github.com"},
		{"", "", "git@GitHub.com:o/r.git https://gitlab.com/o/r", "https://api.github.com/ o/r", "https://github.com"},
		{"", "", "ssh://git@ssh.github.com:443/o/r.git", "https://api.github.com/ o/r", "https://github.com"},
		{"", "", "http://me:pw@github.com/o/r.git/", "https://api.github.com/ o/r", "https://github.com"},
		{"", "", "https://gitlab.com/g/sub/r.git", "https://gitlab.com/api/v4/ g/sub/r", "https://gitlab.com"},
		{"", "", "https://codeberg.org/o/r", "https://codeberg.org/api/v1/ o/r", "https://codeberg.org"},
		{Gitea, "", "https://github.com/o/r https://git.test/o/r", "https://api.github.com/ o/r", "https://github.com"},
		{GitHub, "", "git@git.test:o/r", "https://git.test/api/v3/ o/r", "https://git.test"},
		{GitHub, "", "https://acme.ghe.com/o/r", "https://api.acme.ghe.com/ o/r", "https://acme.ghe.com"},
		{GitHub, "https://git.test/api/v3/", "https://git.test/o/r https://github.com/o/r", "https://git.test/api/v3/ o/r", "https://git.test"},
		{GitHub, "https://api.github.com", "https://github.com/o/r", "https://api.github.com/ o/r", "https://github.com"},
		{Gitea, "", "ssh://git@git.test:22/o/r http://git.test:3000/tea/o/s", "http://git.test:3000/tea/api/v1/ o/r", "http://git.test:3000"},
		{Gitea, "", "http://[::1]:3000/o/r", "http://[::1]:3000/api/v1/ o/r", "http://[::1]:3000"},
		{GitLab, "https://git.test/lab", "https://git.test:443/lab/g/s/r", "https://git.test/lab/api/v4/ g/s/r", "https://git.test"},
		{GitLab, "https://git.test", "git@ssh.test:g/s/r", "https://git.test/api/v4/ g/s/r", "https://git.test"},
		{Gitea, "https://git.test", "/mirrors/o/r.git", "https://git.test/api/v1/ o/r", "https://git.test"},

		{"", "", "https://git.test/o/r", "add --forge", ""},
		{"", "", "https://github.com.git.test/o/r", "add --forge", ""},
		{"", "", "https://github.com@git.test/o/r", "add --forge", ""},
		{"", "", "https://github.com:8443/o/r", "add --forge", ""},
		{"", "", "file:///srv/o/r.git", "a local remote", ""},
		{"", "", "https://github.com/o", "not the path of a repository", "https://github.com"},
		{"", "", "https://codeberg.org/o/r https://gitea.com/o/r", "several hosts", ""},
		{GitHub, "", "https://github.com/o/r https://git.test/o/r", "several hosts", ""},
		{Gitea, "", "http://git.test:1/o/r http://git.test:2/o/r", "several hosts", ""},
		{Gitea, "", "https://git.test/o/r /mirrors/o/r.git", "https://git.test/api/v1/ o/r", "https://git.test"},
		{GitHub, "https://git.test", "https://github.com/o/r https://git.test/o/r", "is not the forge", "https://git.test"},
		{GitHub, "https://git.test", "https://github.com/o/r", "is not the forge", "https://git.test"},
	} {
		var api string
		remotes := strings.Fields(c.remotes)
		set, err := New(Config{Kind: c.kind, URL: c.url, Getenv: tokens, Dial: func(e Endpoint) (Client, error) { api = e.URL; return nil, nil }}, remotes)
		if err != nil {
			t.Fatal(err)
		}
		if repo, err := set.Repo(remotes[0]); err != nil && !strings.Contains(err.Error(), c.want) || err == nil && api+" "+repo.path != c.want {
			t.Errorf("%v: got %s %+v, %v", c, api, repo, err)
		}
		if got := cmp.Or(set.GitCredential(remotes[0]), &git.Credential{}); got.Origin != c.git {
			t.Errorf("%v: git gets %+v", c, got)
		}
	}
}

func TestNoCommandGetsAToken(t *testing.T) {
	for _, kind := range Kinds() {
		for _, name := range tokenVariables(kind) {
			if !secret.IsForgeToken(name) {
				t.Errorf("%s is not known as a forge's token", name)
			}
		}
	}
}

func TestWrongFlags(t *testing.T) {
	for _, config := range []Config{{Kind: "bitbucket"}, {URL: "https://git.test"}, {Kind: Gitea, URL: "git.test"}} {
		if _, err := New(config, nil); err == nil {
			t.Errorf("%+v was accepted", config)
		}
	}
}

func TestAMissingTokenIsNamed(t *testing.T) {
	const remote = "https://github.com/o/r"
	set, _ := New(Config{Getenv: func(string) string { return "" }}, []string{remote})
	if _, err := set.Repo(remote); err == nil || !strings.Contains(err.Error(), "set GH_TOKEN or GITHUB_TOKEN") {
		t.Errorf("got %v", err)
	}
}
