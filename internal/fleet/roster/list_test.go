package roster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func named(list string) ([]Repository, error) {
	repositories, err := ParseList(list, "")
	giveNames(repositories, "gitea")
	return repositories, err
}

func TestNames(t *testing.T) {
	for list, want := range map[string]string{
		"https://h/a/api.git\ngit@h:a/web\nssh://git@h:22/a/.github/":  "api web .github",
		"https://h/a/api\nhttps://h/b/api\nhttps://h/b/web":            "a/api b/api web",
		"https://h/x/a/api\nhttps://h/y/a/api\nhttps://h/y/b/api":      "x/a/api y/a/api b/api",
		"https://one/a/api\nhttps://me:pw@two:8/a/api":                 "one/a/api two_8/a/api",
		"https://h/a/api\ngit@H:a/api.git\nhttps://t@h/a/api/":         "api",
		"https://h/a/API\nhttps://h/b/api":                             "a/API b/api",
		"https://h/a/api\nhttps://h/b/api\nhttps://h/c/a":              "a/api b/api c/a",
		"https://h/a/API\nhttps://h/a/api":                             "h/a/API-1 h/a/api-2",
		"https://h/a/%2e%2e/%2e%2e/x\nhttps://h/.wvbatch\nh:.git.git":  "x __wvbatch __git",
		"h:a/api\nh:a/api v/1\nh:a/api v-1\nh:a/web v/1":               "api h/a/api@v-1-1@v/1 h/a/api@v-1-2@v-1 web@v/1",
		"\ufeff# a list\r\n\r\n  h:a/api \t main # why\r\n\ufeffh:web": "api@main web",
	} {
		remotes, err := named(list)
		var names []string
		for _, remote := range remotes {
			names = append(names, strings.TrimSuffix(remote.Name+"@"+remote.Base, "@"))
		}
		if got := strings.Join(names, " "); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", list, got, err, want)
		}
	}
}

func TestLocalNames(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"twin", "twin.git"} {
		if err := os.Mkdir(filepath.Join(dir, name), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	url := "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")
	remotes, err := named(strings.Join([]string{
		filepath.Join(dir, "api", ".git"), url + "/api", url + "/my%20web.git", filepath.Join(dir, "twin"), url + "/twin.git",
	}, "\n"))
	var names []string
	for _, remote := range remotes {
		names = append(names, filepath.Base(remote.Name))
	}
	if got := strings.Join(names, ", "); got != "api, my web, twin-1, twin-2" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNamesNeverOverlap(t *testing.T) {
	part := rapid.SampledFrom([]string{"a", "A", "b", "a-1", "..", ".git", "a.git", "h"})
	rapid.Check(t, func(t *rapid.T) {
		var list strings.Builder
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(part, 0, 3), 1, 8).Draw(t, "paths") {
			fmt.Fprintf(&list, "https://h/%s\n", strings.Join(parts, "/"))
		}
		remotes, err := named(list.String())
		if err != nil {
			t.Fatal(err)
		}
		for i, one := range remotes {
			for j, other := range remotes {
				if !filepath.IsLocal(one.Name) || i != j && strings.HasPrefix(strings.ToLower(other.Name+"/"), strings.ToLower(one.Name+"/")) {
					t.Fatalf("%q and %q", one.Name, other.Name)
				}
			}
		}
	})
}

func TestPathsWithSpaces(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my repo #1")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	for line, base := range map[string]string{dir: "", dir + " next": "next", dir + " next # soon": "next", dir + " # mine": "", dir + " a=b": ""} {
		if got, err := named(line); err != nil || got[0].URL != dir || got[0].Base != base || got[0].Name != "my repo #1" {
			t.Errorf("%q: got %v, %v", line, got, err)
		}
	}
}

func TestBadLists(t *testing.T) {
	for list, want := range map[string]string{
		"h:a\nh:b main extra":              "line 2: it has more than two words",
		"h:a x=1\n\nh:a.git x=2":           "lines 1 and 3 give one repository different KEY=VALUE pairs",
		"h:a x=http://you:only-here@h":     "the value of x has a password",
		"h:a x=1 main":                     "put the base branch before them",
		`h:a x="1 2`:                       "a value with spaces in quotes",
		"h:a a-b=1 A_B=2":                  "the key A_B twice",
		"h:a https://me:s3cret@h/b":        "line 1: its second word is not the name of a branch",
		"https://me:open sesame@h/b":       "a space in a password",
		"h:a\nme:s3cret@h.test/b":          "line 2: it seems to have a password",
		`[{"url":"https://h/a"}]`:          "looks like JSON",
		"h\x00:\x00a\x00":                  "not text",
		"https://h/a --upload-pack=reboot": "is not the name of a branch",
	} {
		if _, err := named(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", list, err, want)
		}
	}
}
func TestLinesAreReadAndWrittenAlike(t *testing.T) {
	for line, want := range map[string]string{
		"h:a team=x":                             "h:a team=x",
		"h:a\tmain \t b=2  a=1=# # c=3":          "h:a main a=1=# b=2",
		"h:a x=ssh://git@h/b y=a@h":              "h:a x=ssh://git@h/b y=a@h",
		"h:a # x=1":                              "h:a",
		`h:a a="x #1" b='"y" z' c= d=it's e="'"`: `h:a a="x #1" b='"y" z' c= d=it's e="'"`,
		"h:a refs/heads/a=b c=d":                 "h:a refs/heads/a=b c=d",
		"https://me:pw1234@h/a?x=1":              "https://h/a?x=1",
	} {
		for range 2 {
			got, err := named(line)
			if err != nil || got[0].Line() != want {
				t.Fatalf("%q: got %v, %v; want %q", line, got, err, want)
			}
			line = want
		}
	}
}

func TestFilters(t *testing.T) {
	all, err := named("https://h/gitea/acme/API\ngit@h:other/api.git\nhttps://h/acme/sub/web\nh:acme/db\nh:acme/db v1")
	if err != nil {
		t.Fatal(err)
	}
	for glob, want := range map[string]string{
		"api": "acme/API other/api", "Acme/api.git": "acme/API", "acme/*": "acme/API acme/sub/web acme/db acme/db",
		"sub/web": "acme/sub/web", "db@v1": "acme/db", "w*": "acme/sub/web", "a*": "acme/API other/api", "acme": "", "acme/a*": "acme/API",
	} {
		var got []string
		for _, r := range all {
			isTaken := Filter{Only: []string{glob}}.Takes(r)
			if isTaken {
				got = append(got, r.Path)
			}
			if isTaken == (Filter{Skip: []string{glob}}).Takes(r) {
				t.Errorf("--only and --skip %s agree on %s", glob, r.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", glob, got, want)
		}
	}
}

func TestAShownURLHasNoLogin(t *testing.T) {
	for line, want := range map[string]string{
		"https://ana:made-up-word@host.test/r":                               "https://***@host.test/r",
		"ssh://ana:made-up-word@host.test/r":                                 "ssh://***@host.test/r",
		"https://madeup0123456789abcdef@proxy.test/https://u:pw@host.test/r": "https://***@proxy.test/https://***@host.test/r",
	} {
		listed, err := ParseList(line, "")
		if err != nil {
			t.Fatal(err)
		}
		if got := listed[0].ShownURL(); got != want {
			t.Errorf("%s is shown as %s, want %s", line, got, want)
		}
	}
}
