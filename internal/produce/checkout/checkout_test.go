package checkout

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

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
	before := r.snapshot()
	description := pt.Describe(Draft(r.Context(), pt.Open(r, r.in(root)), revision))
	if !maps.Equal(before, r.snapshot()) {
		r.Error("planning changed the checkout")
	}
	return description
}

func (r repo) snapshot() map[string]string {
	state := map[string]string{}
	pt.Must(r, filepath.WalkDir(r.dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		if err == nil {
			state[path] = fmt.Sprint(info.Size(), info.ModTime())
		}
		return err
	}))
	return state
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

func TestRefusals(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs modes and symbolic links")
	}
	r := committed(t, pt.Files{"script": "a\n", "latin": "\xe9\n", "swapped": "a\n", "Case": "case\n"})
	pt.Must(t, os.Symlink("script", r.in("kept")))
	pt.Commit(t, r.dir)
	r.remove("swapped", "kept", "Case")
	r.write(pt.Files{"tool": "#!\n", "latin": "\xe8\n", "image": "\xff", "nested/f": "", "case": "case\n"})
	pt.Commit(t, r.in("nested"))
	for _, name := range []string{"script", "tool"} {
		pt.Must(t, os.Chmod(r.in(name), 0o755))
	}
	for _, name := range []string{"swapped", "kept"} {
		pt.Must(t, os.Symlink("script", r.in(name)))
	}
	if runtime.GOOS == "darwin" { // where git does not see the change of case
		r.git("mv", "Case", "case")
	}
	pt.Expect(t, r.plan(".", "HEAD"), `create tool "#!\n" executable`,
		`refuse Case: "Case" and "case" are one file...`,
		"refuse image: a plan cannot hold new contents that are not UTF-8",
		"refuse latin:1:1: the file is not UTF-8...",
		"refuse nested: a plan cannot change a submodule...",
		"refuse script: a plan cannot change a file's mode",
		"refuse swapped: a plan cannot add, change or remove a symbolic link")
}
