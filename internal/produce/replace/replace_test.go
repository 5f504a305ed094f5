package replace

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"wvbatch/internal/produce"
	pt "wvbatch/internal/produce/producetest"
	"wvbatch/plan"
)

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]Options{
		"is empty":        {},
		"must be UTF-8":   {Pattern: "a", With: "\xff"},
		"missing closing": {Pattern: "(", Regex: true},
		`no group "1x"`:   {Pattern: "(a)", With: "$1x", Regex: true},
		`no group "2"`:    {Pattern: "(a)", With: "${2}", Regex: true},
		`has \d, but`:     {Pattern: "a", With: `\d`, Escapes: true},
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
	pt.Expect(t, found(t, dir, Options{Include: []string{"{src/vendor,none}/*.go"}}), "src/vendor/c.go")
	pt.Expect(t, found(t, dir, Options{Include: []string{"./src"}}), "src/b.go", "src/vendor/c.go")
}

func TestOutsideGitNeedsNoGit(t *testing.T) {
	t.Setenv("PATH", "")
	dir := pt.Tree(t, pt.Files{
		".hidden": "x", "binary": "x\x00", "latin": "x\xe9", "other": "\xe9", "wide": "\xff\xfex\x00", ".git/x": "x", "d/.weavatrix/x": "x",
	}).Dir()
	if runtime.GOOS != "windows" {
		pt.Must(t, os.Symlink(".hidden", filepath.Join(dir, "link")))
	}
	pt.Expect(t, found(t, dir, Options{}), ".hidden", `latin @0 "x">"y"`, `wide @2 "x\x00">"y\x00"`)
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
	pt.Expect(t, found(t, repo, Options{}), "error: this needs git...")
}

func TestVersionControlsOwnFilesAreLeftAlone(t *testing.T) {
	pt.IsolateGit(t)
	dir := pt.Tree(t, pt.Files{
		"a": "x", ".hg/hgrc": "x", "d/.svn/pristine/a": "x", "d/CVS/Entries": "x", "d/CVS/Repository": "x", "CVS/a": "x", "doc/HEAD": "x",
		"bare/HEAD": "x", "bare/objects/a": "x", "bare/refs/a": "x", "bare/hooks/a": "x",
	}).Dir()
	pt.Expect(t, found(t, dir, Options{}), "a", "CVS/a", "doc/HEAD")
	pt.Expect(t, found(t, filepath.Join(dir, "bare"), Options{}), "error: the root is a bare repository...")
	pt.Git(t, dir, "init", "--quiet")
	pt.Expect(t, found(t, dir, Options{}), "a", "CVS/a", "doc/HEAD")
}

func TestASubmoduleThatIsNotCheckedOut(t *testing.T) {
	pt.IsolateGit(t)
	dir := pt.Tree(t, pt.Files{"src/a": "x"}).Dir()
	pt.Commit(t, dir)
	pt.Git(t, dir, "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",lib/module")
	const doubt = "doubt lib/module: not searched: the submodule is not checked out..."
	pt.Expect(t, found(t, dir, Options{}), "src/a", doubt)
	pt.Must(t, os.MkdirAll(filepath.Join(dir, "lib/module"), 0o777))
	pt.Expect(t, found(t, dir, Options{Include: []string{"a"}}), "src/a", doubt)
	pt.Expect(t, found(t, dir, Options{Include: []string{"src/*"}}), "src/a")
	pt.Expect(t, found(t, dir, Options{Exclude: []string{"lib"}}), "src/a")
	pt.Expect(t, found(t, dir, Options{SkipSubmodules: true}), "src/a")
}

func TestAPlanThatIsCountedFirstIsTheSame(t *testing.T) {
	dir := pt.Tree(t, pt.Files{"a": "x x", "b": "x\xe9 x", "c": "none", "d": "x", "e": "x x x"}).Dir()
	search, err := New(Options{Pattern: "x", With: "y"})
	pt.Must(t, err)
	want := pt.Describe(search.Draft(t.Context(), pt.Open(t, dir)))
	for search.affordableEdits = range int64(8) {
		if got := pt.Describe(search.Draft(t.Context(), pt.Open(t, dir))); got != want {
			t.Errorf("counting from %d edits on gives\n%s\nand not\n%s", search.affordableEdits, got, want)
		}
	}
}

func TestASearchEndsAtALimit(t *testing.T) {
	dir := pt.Tree(t, pt.Files{"a": "x x y", "b": "x x x y"}).Dir()
	for _, c := range []struct {
		limit plan.Limit
		// enough is just what the plan needs, or at least what is known before it is built.
		enough int64
		says   string
	}{
		{plan.MaxFileEdits, 3, `"b" would have too many edits`},
		{plan.MaxPlanEdits, 5, "the plan would have too many edits"},
		{plan.MaxOperations, 2, "too many operations"},
		{plan.MaxRecordBytes, 5 * 90, "too long"},
	} {
		for _, options := range []Options{{Pattern: "x", With: "y"}, {Pattern: "[xy]", With: "y", Regex: true}} {
			search, err := New(options)
			pt.Must(t, err)
			draft := func(value int64) error {
				var limits plan.Limits
				pt.Must(t, limits.Set(c.limit, value))
				tree, err := produce.Open(dir, produce.Options{Limits: limits})
				pt.Must(t, err)
				defer tree.Close()
				_, err = search.Draft(t.Context(), tree)
				return err
			}
			pt.Must(t, draft(c.enough))
			if err := draft(c.enough - 1); !errors.Is(err, plan.ErrPlanTooLarge) || !strings.Contains(err.Error(), c.says) {
				t.Errorf("%s with %s=%d gives %v", options.Pattern, c.limit, c.enough-1, err)
			}
		}
	}
}

func TestOnlyEditsThatWouldBeMadeCountTowardALimit(t *testing.T) {
	var limits plan.Limits
	pt.Must(t, limits.Set(plan.MaxFileEdits, 5))
	search, err := New(Options{Pattern: "x", With: "\u00e9"})
	pt.Must(t, err)
	padding := strings.Repeat(" ", largeFile)
	for text, passesLimit := range map[string]bool{"x x x x x" + padding: false, "x x x x x x" + padding: true, "x x x x x x \xe9" + padding: false} {
		tree, err := produce.Open(pt.Tree(t, pt.Files{"a": "x", "b": text}).Dir(), produce.Options{Limits: limits})
		pt.Must(t, err)
		draft, err := search.Draft(t.Context(), tree)
		if err == nil {
			_, err = draft.Finish(true)
		}
		tree.Close()
		if errors.Is(err, plan.ErrPlanTooLarge) != passesLimit || err != nil && !passesLimit {
			t.Errorf("%.14q gives %v", text, err)
		}
	}
}
