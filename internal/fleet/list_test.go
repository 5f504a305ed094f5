package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wvbatch/internal/testutil"
)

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
		"\ufeff# a list\r\n\r\n  h:a/api \t main # why\r\n\ufeffh:web": "api@main web",
	} {
		remotes, err := ParseList(list)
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
	remotes, err := ParseList(strings.Join([]string{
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
		remotes, err := ParseList(list.String())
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
	for line, base := range map[string]string{dir: "", dir + " next": "next", dir + " next # soon": "next", dir + " # mine": ""} {
		if got, err := ParseList(line); err != nil || got[0] != (Repository{URL: dir, Base: base, Name: "my repo #1"}) {
			t.Errorf("%q: got %v, %v", line, got, err)
		}
	}
}

func TestBadLists(t *testing.T) {
	for list, want := range map[string]string{
		"# nothing\n":                      "names no repository",
		"h:a\nh:b main extra":              "line 2: it has more than two words",
		"h:a main\n\nh:a.git next":         "lines 1 and 3 give one repository different base branches",
		"h:a https://me:s3cret@h/b":        "line 1: its second word is not the name of a branch",
		"https://me:open sesame@h/b":       "a space in a password",
		"h:a\nme:s3cret@h.test/b":          "line 2: it seems to have a password",
		`[{"url":"https://h/a"}]`:          "looks like JSON",
		"h\x00:\x00a\x00":                  "not text",
		"https://h/a --upload-pack=reboot": "is not the name of a branch",
	} {
		if _, err := ParseList(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", list, err, want)
		}
	}
}

func TestValidBranchAgreesWithGit(t *testing.T) {
	for _, name := range []string{"main", "a/b", "é", "a@b", "", "-x", "HEAD", "a..b", "a/", "/a", "a//b", ".a", "a/.b", "a.", "a.lock/b", "a b", "a:b", "a@{1}", "a*", `a\b`} {
		cmd := exec.Command(testutil.Need(t, "git"), "check-ref-format", "--branch", name)
		cmd.Dir = t.TempDir()
		if want := cmd.Run() == nil; validBranch(name) != want {
			t.Errorf("%q: git says %v", name, want)
		}
	}
}
