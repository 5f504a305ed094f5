//go:build unix

package checkout

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wvbatch/internal/produce"
	pt "wvbatch/internal/produce/producetest"
)

type repo struct {
	*testing.T
	dir string
}

func committed(t *testing.T, files pt.Files) repo {
	pt.IsolateGit(t)
	r := repo{t, pt.Tree(t, files).Dir()}
	pt.Commit(t, r.dir)
	return r
}

func (r repo) in(path string) string { return filepath.Join(r.dir, path) }
func (r repo) git(args ...string)    { pt.Git(r, r.dir, args...) }
func (r repo) write(files pt.Files)  { pt.Write(r, r.dir, files) }

func (r repo) remove(paths ...string) {
	for _, path := range paths {
		pt.Must(r, os.Remove(r.in(path)))
	}
}

// plan also checks that nothing was written, in .git or elsewhere.
func (r repo) plan(root, revision string) string {
	defer pt.Watch(r, r.dir)()
	return pt.Describe(Draft(r.Context(), pt.Open(r, r.in(root)), revision))
}

func TestEveryKindOfChange(t *testing.T) {
	r := committed(t, pt.Files{
		".gitignore": "*.log\n", "staged": "a b\n", "unstaged": "a b\n", "reverted": "a\n", "touched": "a\n", "uncached": "a\n", "gone": "z\n",
		"image": "\x00\xff", "old.go": "package old\n\nfunc Long() {}\n", "x/__init__.py": "", "x/empty": "",
	})
	r.write(pt.Files{"staged": "a c\n", "reverted": "b\n", "fleeting": "f"})
	r.git("add", "--all")
	r.git("rm", "--quiet", "--cached", "uncached")
	r.remove("gone", "image", "old.go", "fleeting", "x/__init__.py", "x/empty")
	r.write(pt.Files{
		"unstaged": "c b\n", "reverted": "a\n", "é new": "n", "x.log": "", ".weavatrix/state": "",
		"d/moved": "\x00\xff", "d/new.go": "package d\n\nfunc Long() {}\n", "y/empty": "", "z/__init__.py": "",
	})
	pt.Must(t, os.Chtimes(r.in("touched"), time.Time{}, time.Unix(1e9, 0)))
	pt.Expect(t, r.plan(".", "HEAD"), "delete gone", "rename image d/moved", `rename old.go d/new.go 1:8-1:11 "old">"d"`,
		`modify staged 1:2-1:3 "b">"c"`, `modify unstaged 1:0-1:1 "a">"c"`, "rename x/__init__.py z/__init__.py", "rename x/empty y/empty", `create é new "n"`)
}

func TestBaseAndSubdirectory(t *testing.T) {
	r := committed(t, pt.Files{".gitignore": "out\n", "top": "a", "sub/f": "a", "out/f": ""})
	r.write(pt.Files{"top": "b", "sub/f": "b"})
	pt.Commit(t, r.dir)
	t.Setenv("GIT_DIR", t.TempDir())
	pt.Expect(t, r.plan("sub", "HEAD~"), `modify f 1:0-1:1 "a">"b"`)
	pt.Expect(t, r.plan(".", "HEAD"), "error: nothing to change")
	pt.Expect(t, r.plan(".", "--help"), `error: the repository has no commit "--help"...`)
	pt.Expect(t, r.plan("out", "HEAD"), "error: the root is not in a git checkout...")
}

func TestLineEndsAreThoseOfACleanCheckout(t *testing.T) {
	r := committed(t, pt.Files{".gitattributes": "unix eol=lf\n", "d/dos": "a\nb\n", "d/unix": "a\n", "d/formatted": "a\n"})
	r.git("config", "core.autocrlf", "true")
	r.write(pt.Files{".gitattributes": "", "d/dos": "a\r\nc\r\n", "d/unix": "b\n"})
	pt.Must(t, os.Chtimes(r.in("d/formatted"), time.Time{}, time.Unix(1e9, 0)))
	pt.Expect(t, r.plan("d", "HEAD"), `modify dos 2:0-2:1 "b">"c"`, `modify unix 1:0-1:1 "a">"b"`)
}

func TestChangesBeyondTheWeavatrixFormat(t *testing.T) {
	r := committed(t, pt.Files{"script": "a\n", "latin": "\xe9 a\n", "swapped": "a\n", "kept": pt.Link("script"), "latest": pt.Link("v1"), "dir/f": "f"})
	pt.Replace(t, r.dir, pt.Files{
		"script": pt.Script("a\n"), "latin": "\xe9 b\n", "swapped": pt.Link("script"), "kept": pt.Link("script"), "latest": pt.Link("v2"), "dir": pt.Link("/"),
		"tool": pt.Script("#!\n"), "image": "\xff", "nested/f": "",
	})
	pt.Commit(t, r.in("nested"))
	const nested = "refuse nested: a plan cannot change a submodule..."
	pt.Expect(t, r.plan(".", "HEAD"), `create dir "/" link`, "delete dir/f", `create image "\xff"`, `modify latest "v2" link`, `modify latin @2 "a">"b"`,
		"modify script +x", "delete swapped", `create swapped "script" link`, `create tool "#!\n" executable`, nested)

	tree := pt.OpenWith(t, r.dir, produce.Options{WeavatrixOnly: true})
	pt.Expect(t, pt.Describe(Draft(t.Context(), tree, "HEAD")), `create tool "#!\n" executable`,
		"refuse dir: it is a symbolic link, which the Weavatrix format cannot hold...", "refuse dir/f: it belongs with...",
		"refuse image: its contents are not UTF-8...", "refuse latest: it is a symbolic link...", "refuse latin:1:3: its contents are not UTF-8...",
		nested, "refuse script: its mode changes...", "refuse swapped: it is a symbolic link...")
}

func TestNoCommitYet(t *testing.T) {
	pt.IsolateGit(t)
	r := repo{t, pt.Tree(t, pt.Files{"staged": "a", "untracked": "b"}).Dir()}
	r.git("init", "--quiet")
	r.git("add", "staged")
	pt.Expect(t, r.plan(".", "HEAD"), `create staged "a"`, `create untracked "b"`)
	pt.Expect(t, r.plan(".", "main"), `error: the repository has no commit "main"...`)
}

func TestSparseAndPartialClones(t *testing.T) {
	origin := committed(t, pt.Files{"in/f": "a", "out/f": "b", "out/gone": "gone", "out/same": "same"})
	origin.remove("out/gone")
	origin.write(pt.Files{"in/f": "c", "out/f": "d", "out/new": "new"})
	pt.Commit(t, origin.dir)
	origin.git("config", "uploadpack.allowFilter", "true")
	for _, filter := range []string{"--no-filter", "--filter=blob:none", "--filter=tree:0"} {
		r := repo{t, t.TempDir()}
		r.git("clone", "--quiet", "--sparse", filter, "file://"+origin.dir, ".")
		r.git("sparse-checkout", "set", "--sparse-index", "in")
		pt.Expect(t, r.plan(".", "HEAD"), "error: nothing to change")
		pt.Expect(t, r.plan(".", "HEAD~"), `modify in/f 1:0-1:1 "a">"c"`, `modify out/f 1:0-1:1 "b">"d"`, "delete out/gone", `create out/new "new"`)
	}
}

func TestTextThatAFilterHides(t *testing.T) {
	r := committed(t, pt.Files{".gitattributes": "*.env filter=strip\n*.key filter=scramble\n"})
	r.git("config", "filter.strip.clean", "sed s/token=.*/token=/")
	r.git("config", "filter.scramble.clean", "tr a-z n-za-m")
	r.git("config", "filter.scramble.smudge", "tr a-z n-za-m")
	r.write(pt.Files{"d/same.env": "token=\n", "d/edited.env": "port=1\ntoken=\n", "d/edited.key": "a\n", "d/moved.key": "secret one\n"})
	pt.Commit(t, r.dir)
	r.remove("d/moved.key")
	r.write(pt.Files{
		"d/same.env": "token=secret\n", "d/edited.env": "port=2\ntoken=secret\n", "d/new\n.env": "token=secret\n",
		"d/edited.key": "secret\n", "d/new.key": "secret two\n", "d/there.key": "secret one\n",
	})
	got := r.plan("d", "HEAD")
	pt.Expect(t, got, `modify edited.env 1:5-1:6 "1">"2"`, "rename moved.key there.key", "create new", `.env "token=\n"`,
		"refuse edited.key: the plan would hold text that a clean filter hides...", "refuse new.key: the plan would hold text...")
	if strings.Contains(got, "secret") {
		t.Errorf("the plan holds a secret:\n%s", got)
	}
}

func TestWhatIsOnlyStagedIsNoted(t *testing.T) {
	r := committed(t, pt.Files{"dos": "a\r\n", "edited": "b\n", "plain": "c\n", "script": "d\n", "uncached": "e\n", "untracked": "f\n"})
	r.write(pt.Files{".gitattributes": "* text=auto\n", ".gitignore": "untracked\n", "edited": "x\n", "plain": "y\n"})
	r.git("add", "--renormalize", ".")
	r.git("update-index", "--chmod=+x", "edited", "script")
	r.git("rm", "--quiet", "--cached", "uncached", "untracked")
	const lacks = ": git's index has a change that the file lacks..."
	pt.Expect(t, r.plan(".", "HEAD"), "create .gitattributes...", "create .gitignore...", "modify edited...", "modify plain...", "delete untracked",
		"omit dos"+lacks, "omit edited"+lacks, "omit script"+lacks)
}
