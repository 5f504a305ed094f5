package replace

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wvbatch/internal/produce"
	pt "wvbatch/internal/produce/producetest"
)

func TestSearches(t *testing.T) {
	for _, c := range []struct {
		Options
		text, want string
	}{
		{Options{Pattern: "a.", With: "$1"}, "a.a.ab", "$1$1ab"},
		{Options{Pattern: "err", With: "x", Word: true}, "err errs _err éerr err\u0301 😀err(err)", "x errs _err éerr err\u0301 😀x(x)"},
		{Options{Pattern: "a a", With: "x", Word: true}, "ba a a", "ba x"},
		{Options{Pattern: `(\w+)\.(?P<call>\w+)`, With: "${call}($1)$$", Regex: true}, "a.b c.d", "b(a)$ d(c)$"},
		{Options{Pattern: `(a|ab)(c)?`, With: "<$1$2>", Regex: true, Word: true}, "ab a éa ac", "<ab> <a> éa <ac>"},
		{Options{Pattern: `^`, With: "> ", Regex: true}, "a\nb\n", "> a\n> b\n"},
		{Options{Pattern: `$`, With: ";", Regex: true}, "a\nb", "a;\nb;"},
		{Options{Pattern: `\z`, With: "c\n", Regex: true}, "a\n", "a\nc\n"},
		{Options{Pattern: `\Aa`, With: "x", Regex: true, Word: true}, "a a\na", "x a\na"},
		{Options{Pattern: `b*`, With: "x", Regex: true, Word: true}, "a  b", "a x x"},
	} {
		search, err := New(c.Options)
		pt.Must(t, err)
		if got := produce.Edited([]byte(c.text), search.find([]byte(c.text))); got != c.want {
			t.Errorf("%+v on %q gave %q, want %q", c.Options, c.text, got, c.want)
		}
	}
}

func TestLiteralAndRegexAgree(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "a", "é", "-", " ", "\n", "😀", "_"})
	rapid.Check(t, func(t *rapid.T) {
		pattern := strings.Join(rapid.SliceOfN(piece, 1, 3).Draw(t, "pattern"), "")
		text, word := []byte(strings.Join(rapid.SliceOf(piece).Draw(t, "text"), "")), rapid.Bool().Draw(t, "word")
		find, err := findRegexp(regexp.QuoteMeta(pattern), "x", word)
		if err != nil {
			t.Fatal(err)
		}
		if literal, regex := findLiteral(pattern, "x", word)(text), find(text); !slices.Equal(literal, regex) {
			t.Fatalf("literal %v, regex %v", literal, regex)
		}
	})
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]Options{
		"is empty":        {},
		"must be UTF-8":   {Pattern: "a", With: "\xff"},
		"missing closing": {Pattern: "(", Regex: true},
		`no group "1x"`:   {Pattern: "(a)", With: "$1x", Regex: true},
		`no group "2"`:    {Pattern: "(a)", With: "${2}", Regex: true},
		"is not a glob":   {Pattern: "a", Exclude: []string{"["}},
	} {
		if _, err := New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %s", options, err, want)
		}
	}
}

// found lists the files in which a search for x plans an edit, and its notes.
func found(t *testing.T, dir string, options Options) string {
	options.Pattern, options.With = "x", "y"
	search, err := New(options)
	pt.Must(t, err)
	description := pt.Describe(search.Draft(t.Context(), pt.Open(t, dir)))
	return strings.NewReplacer("modify ", "", ` 1:0-1:1 "x">"y"`, "").Replace(description)
}

func TestGlobs(t *testing.T) {
	dir := pt.Tree(t, pt.Files{"a.go": "x", "a.txt": "x", "src/b.go": "x", "src/vendor/c.go": "x", "vendor/d.go": "x"}).Dir()
	pt.Expect(t, found(t, dir, Options{Include: []string{"*.go"}, Exclude: []string{"vendor"}}), "a.go", "src/b.go")
	pt.Expect(t, found(t, dir, Options{Include: []string{"**/*.go"}, Exclude: []string{"./vendor/"}}), "a.go", "src/b.go", "src/vendor/c.go")
	pt.Expect(t, found(t, dir, Options{Include: []string{"src/*.go", "*.{txt,md}"}}), "a.txt", "src/b.go")
}

func TestOutsideGitNeedsNoGit(t *testing.T) {
	t.Setenv("PATH", "")
	dir := pt.Tree(t, pt.Files{
		".hidden": "x", "binary": "x\x00", "latin": "x\xe9", "other": "\xe9", "wide": "\xff\xfex\x00", ".git/x": "x", "d/.weavatrix/x": "x",
	}).Dir()
	if runtime.GOOS != "windows" {
		pt.Must(t, os.Symlink(".hidden", filepath.Join(dir, "link")))
	}
	pt.Expect(t, found(t, dir, Options{}), ".hidden", "omit latin:1:1: the file is not UTF-8...", "omit wide:1:1: the file is UTF-16...")
}

func TestGitDecidesWhatIsIgnored(t *testing.T) {
	pt.IsolateGit(t)
	base := pt.Tree(t, pt.Files{"repo/tracked.log": "x", "repo/gone": "x", "repo/d/a": "x", "repo/module/a": "x", "repo/sparse": "x"}).Dir()
	repo := filepath.Join(base, "repo")
	pt.Commit(t, filepath.Join(repo, "module"))
	pt.Commit(t, repo)
	pt.Git(t, repo, "update-index", "--skip-worktree", "sparse")
	pt.Must(t, os.Remove(filepath.Join(repo, "gone")))
	pt.Must(t, os.Remove(filepath.Join(repo, "sparse")))
	pt.Write(t, repo, pt.Files{
		".gitignore": "*.log\nout/\n", "d/new.log": "x", "new": "x", "out/a": "x", ".weavatrix/a": "x",
		"nested/.gitignore": "b\n", "nested/a": "x", "nested/b": "x",
	})
	pt.Git(t, filepath.Join(repo, "nested"), "init", "--quiet")

	pt.Expect(t, found(t, base, Options{}), "repo/d/a", "repo/module/a", "repo/nested/a", "repo/new", "repo/tracked.log",
		"doubt repo: not searched: the sparse checkout lacks 1 of its files")
	pt.Expect(t, found(t, filepath.Join(repo, "d"), Options{}), "a")
	// A root that is named is wanted, whatever the checkout around it says.
	pt.Expect(t, found(t, filepath.Join(repo, "out"), Options{}), "a")

	t.Setenv("PATH", "")
	pt.Expect(t, found(t, repo, Options{}), "error: reading a git checkout needs git...")
}
