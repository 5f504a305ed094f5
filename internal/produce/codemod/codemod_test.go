//go:build unix

package codemod

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	pt "wvbatch/internal/produce/producetest"
)

func committed(t *testing.T, files pt.Files) string {
	pt.IsolateGit(t)
	dir := pt.Tree(t, files).Dir()
	pt.Commit(t, dir)
	return dir
}

// planned also checks that the original stays as it is, and that the copy goes.
func planned(t *testing.T, top, root string, commands ...string) string {
	t.Helper()
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	defer pt.Watch(t, top)()
	description := pt.Describe(Draft(t.Context(), pt.Open(t, filepath.Join(top, root)), Options{Commands: commands, Name: root}))
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("the copy stays behind: %v, %v", left, err)
	}
	return description
}

func TestTheCopyHasUncommittedWorkAndNoIgnoredFiles(t *testing.T) {
	dir := committed(t, pt.Files{".gitignore": "*.log\n", "edited": "a\n", "staged": "a\n", "gone/f": "a\n", "run": pt.Script("true\n")})
	pt.Write(t, dir, pt.Files{"edited": "b\n", "staged": "b\n", "untracked": "b\n", "x.log": "b\n"})
	pt.Git(t, dir, "add", "staged")
	pt.Must(t, os.RemoveAll(filepath.Join(dir, "gone")))
	pt.Expect(t, planned(t, dir, ".", "./run && test ! -e x.log && test ! -e gone"), "error: nothing to change")
	pt.Expect(t, planned(t, dir, ".", `s=$(git status --short); echo "$s" >status`, "echo c | tee edited untracked new.log"),
		`modify edited 1:0-1:1 "b">"c"`, `create status " M edited\n D gone/f\nM  staged\n?? untracked\n"`, `modify untracked 1:0-1:1 "b">"c"`)
	pt.Expect(t, planned(t, dir, ".", ": >.gitignore; echo c >x.log"),
		`modify .gitignore 1:0-2:0 "*.log\n">""`, `refuse x.log: "x.log" cannot be made: it exists already`)
}

func TestWhateverTheCommandDoesWithGit(t *testing.T) {
	main := committed(t, pt.Files{".gitignore": "out\n", "a": "a\n", "b": "b\n"})
	pt.Git(t, main, "tag", "v1")
	pt.Commit(t, main)
	linked, shallow := filepath.Join(t.TempDir(), "linked"), filepath.Join(t.TempDir(), "shallow")
	pt.Git(t, main, "worktree", "add", "--quiet", "--detach", linked)
	pt.Git(t, main, "clone", "--quiet", "--depth=1", "file://"+main, shallow)
	pt.Git(t, shallow, "update-index", "--split-index")
	pt.Git(t, shallow, "config", "core.worktree", shallow)
	t.Setenv("GIT_DIR", filepath.Join(main, ".git")) // as in a hook
	for _, dir := range []string{main, linked, shallow} {
		pt.Expect(t, planned(t, dir, ".",
			"git log >/dev/null && echo c >a && git commit -qam one && git checkout -qb other && git config a.b c",
			"mkdir out && git mv b out/b && echo d >out/b && echo e >out/built && git commit -qam two",
		), `modify a 1:0-1:1 "a">"c"`, "delete b", `create out/b "d\n"`)
	}
	pt.Expect(t, planned(t, main, ".", "git rev-parse v1 && rm -rf .git a"), "delete a")
}

func TestWhatIsChangedOnlyInTheIndex(t *testing.T) {
	dir := committed(t, pt.Files{"dos": "a\r\n", "edited": "b\n", "hidden": "c\n", "script": "d\n", "staged": "e\n", "uncached": "f\n"})
	const why = ": the command changed it only in git's index..."
	pt.Expect(t, planned(t, dir, ".", "echo '* text=auto' >.gitattributes && echo hidden >.gitignore && echo x >edited && git add --renormalize .",
		"git update-index --chmod=+x edited script && git rm -q --cached hidden uncached && git commit -qm all",
	), "create .gitattributes...", "create .gitignore...",
		"refuse dos"+why, "refuse edited"+why, "refuse hidden"+why, "refuse script"+why, "refuse uncached"+why)

	pt.Write(t, dir, pt.Files{"edited": "mine\n", "staged": "mine\n", "added": "mine\n", "untracked": "mine\n"})
	pt.Git(t, dir, "add", "staged", "added")
	for _, command := range []string{"git add --all", "git reset -q"} {
		pt.Expect(t, planned(t, dir, ".", "chmod +x script && "+command), "modify script +x")
	}
}

func TestTheCopyMatchesItsIndex(t *testing.T) {
	dir := committed(t, pt.Files{"a": "a\n"})
	pt.Expect(t, planned(t, dir, ".", `printf '%s\n' '--- a/a' '+++ b/a' '@@ -1 +1 @@' -a +b | git apply --index`), `modify a 1:0-1:1 "a">"b"`)
}

func TestAnEditThatKeepsSizeAndTime(t *testing.T) {
	dir := committed(t, pt.Files{"a": "a\n"})
	pt.Expect(t, planned(t, dir, ".", "cp -p a ../time && echo b >a && touch -r ../time a"), `modify a 1:0-1:1 "a">"b"`)
}

func TestWithoutGit(t *testing.T) {
	dir := pt.Tree(t, pt.Files{"a": "a\n", "d/b": "b\n", ".hg/state": "", "link": pt.Link("d")}).Dir()
	pt.Must(t, os.Mkdir(filepath.Join(dir, "empty"), 0o777))
	pt.Expect(t, planned(t, dir, ".", "test ! -e .hg && chmod +x a && mv link/b empty && rmdir d && ln -s empty d && mkdir -p ro/x && chmod 555 ro"),
		"modify a +x", `create d "empty" link`, "rename d/b empty/b")
}

func TestALinkDoesNotLeadBackToTheOriginal(t *testing.T) {
	dir := pt.Tree(t, pt.Files{"a": "a\n"}).Dir()
	pt.Write(t, dir, pt.Files{"absolute": pt.Link(filepath.Join(dir, "a"))})
	pt.Expect(t, planned(t, dir, ".", "echo b >absolute"), `modify a 1:0-1:1 "a">"b"`)
}

func TestARootInsideACheckout(t *testing.T) {
	dir := committed(t, pt.Files{"settings": "s\n", "sub/a": "a\n", "sub/b": "b\n"})
	pt.Write(t, dir, pt.Files{"untracked": "", "sub/untracked": ""})
	pt.Expect(t, planned(t, dir, "sub", `test ! -e ../untracked && cp ../settings a && echo "$WVBATCH_ROOT" >>untracked`),
		`modify a 1:0-1:1 "a">"s"`, `modify untracked 1:0-1:0 "">"sub\n"`)
	const outside = ": the command changes files outside the root..."
	pt.Expect(t, planned(t, dir, "sub", "echo t >../settings; mv b ..; rm a"), "delete a", "refuse ../settings"+outside, "refuse b"+outside)
}

func TestSubmodules(t *testing.T) {
	library := committed(t, pt.Files{"f": "a\n", ".gitignore": "*.log\n"})
	dir := committed(t, pt.Files{"top": "a\n"})
	pt.Git(t, dir, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library, "lib")
	pt.Commit(t, dir)
	pt.Expect(t, planned(t, dir, ".", "echo b | tee lib/f lib/x.log"), `modify lib/f 1:0-1:1 "a">"b"`)
	const refused = ": a plan cannot change a submodule..."
	pt.Expect(t, planned(t, dir, ".", "echo b | tee top lib/f && git -C lib commit -qam edit && git init -q new"),
		`modify top 1:0-1:1 "a">"b"`, "refuse lib"+refused, "refuse lib/f: it belongs with...", "refuse new"+refused)
}

func TestWhatWouldMakeAWrongPlan(t *testing.T) {
	dir := committed(t, pt.Files{".gitignore": "out\n", "a": "a\n", "b": "b\n"})
	pt.Expect(t, planned(t, dir, ".", "mkdir out && mv a out/c && pwd >b"), "rename a out/c", "refuse b: the command wrote the path of the directory that it ran in...")
	pt.Expect(t, planned(t, dir, ".", `mkdir 'GIT~1' && touch 'GIT~1/x' && echo c >b`), `modify b 1:0-1:1 "b">"c"`, "refuse GIT~1/x: a plan cannot name the path...")

	meanwhile := Options{Commands: []string{"echo c >a && echo d >'" + filepath.Join(dir, "a") + "'"}}
	pt.Expect(t, pt.Describe(Draft(t.Context(), pt.Open(t, dir), meanwhile)), `error: "a" changed in the root while the command ran...`)
}

func TestFailures(t *testing.T) {
	dir := pt.Tree(t, pt.Files{"a": ""}).Dir()
	var log strings.Builder
	_, err := Draft(t.Context(), pt.Open(t, dir), Options{Commands: []string{"echo one", "echo no parser >&2; exit 4", "echo three"}, Log: &log})
	pt.Expect(t, pt.Describe(nil, err), "error: COMMAND_FAILED: command 2 of 3 ended with exit status 4; its output ends:", "no parser")
	pt.Expect(t, log.String(), "$ echo one", "one", "$ echo no parser >&2; exit 4", "no parser", "")

	_, err = Draft(t.Context(), pt.Open(t, dir), Options{Commands: []string{"sleep 600"}, Timeout: time.Millisecond})
	pt.Expect(t, pt.Describe(nil, err), "error: COMMAND_FAILED: the command did not end within 1ms (raise --timeout to wait longer)")
}

func TestAMoveIntoAnIgnoredDirectoryIsNeverADeletion(t *testing.T) {
	dir := committed(t, pt.Files{".gitignore": "out\npackages\n", "moved": "a\n", "LICENSE": "b\n"})
	var ignored []string
	options := Options{
		Commands:    []string{"mkdir out packages && mv moved out && mv LICENSE packages && echo c >packages/index.js"},
		TellIgnored: func(names []string) { ignored = names },
	}
	pt.Expect(t, pt.Describe(Draft(t.Context(), pt.Open(t, dir), options)),
		"rename moved out/moved", `refuse LICENSE: it may have moved to "packages/LICENSE"...`)
	pt.Expect(t, strings.Join(ignored, " "), "packages/")
}

func TestAPointerOfGitLFSIsNotEdited(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:11\nsize 1\n"
	dir := committed(t, pt.Files{".gitattributes": "*.csv filter=lfs\n", "a.csv": pointer, "fixture": pointer})
	pt.Expect(t, planned(t, dir, ".", "echo row | tee -a a.csv fixture"),
		"modify fixture...", "refuse a.csv: it is Git LFS's pointer...", "doubt a.csv: not searched...")
}

func TestASparseCheckoutDeletesNothing(t *testing.T) {
	dir := committed(t, pt.Files{"here/a": "a\n", "away/b": "b\n"})
	pt.Expect(t, planned(t, dir, ".", "git sparse-checkout set here && test ! -e away && echo c >here/a"), `modify here/a 1:0-1:1 "a">"c"`)
	pt.Expect(t, planned(t, dir, ".", "echo c | tee here/a away/b && git commit -qam both && git sparse-checkout set here"),
		"modify here/a...", "refuse away/b: the command changed it only in git's index...")
}

func TestDeletingEveryFileNeedsConsent(t *testing.T) {
	dir := committed(t, pt.Files{"a": "a\n", "d/b": "b\n"})
	pt.Expect(t, planned(t, dir, ".", "git revert -n HEAD"), "error: the change deletes every file...")
	pt.Expect(t, planned(t, dir, "d", "rm b"), "delete b")
	pt.Expect(t, pt.Describe(Draft(t.Context(), pt.Open(t, dir), Options{Commands: []string{"rm -r a d"}, AllowDeleteAll: true})), "delete a", "delete d/b")
}
