//go:build unix

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wvbatch/internal/testutil"
)

func TestHooksInTheConfigurationDoNotRun(t *testing.T) {
	git, err := filepath.EvalSymlinks(testutil.Need(t, "recent-git"))
	noError(t, err)
	f := newTestFleet(t, `remote api; git config --global hook.spy.command 'test ! -d .git || echo hooked >> a; echo "$PWD" >> "$HOME/ran" #'
		for event in post-checkout post-index-change pre-commit pre-push reference-transaction; do git config --global --add hook.spy.event $event; done`)
	recent := `PATH=` + quoteForShell(filepath.Dir(git)) + `:$PATH; `
	f.prints(recent+`git clone -q remotes/api.git control; grep -m1 hooked control/a; rm ran`, "hooked")
	const commands = `'git checkout -qb mine; echo new > a; git commit -qam mine'`
	for _, way := range []string{
		`push --exec ` + commands + ` --verify 'git status'`,
		`cd src; wvbatch plan exec --roots api --run ` + commands + ` | wvbatch apply --json | ROOT=. publish`,
	} {
		f.reports(recent+way, "published")
		// The remote is on this disk, and runs the user's hooks as its own.
		f.prints(`on api show change:a; on api update-ref -d refs/heads/change; ! grep -v remotes/api.git ran`, "new")
	}
}

func TestCommandsGetOnlyTheSettingsForIdentityAndAccess(t *testing.T) {
	f := newTestFleet(t, `remote api; remote lib 'echo lib > a'; sed -i.bak /lib/d repos.txt
		git config --global "url.$PWD/remotes/.insteadOf" short:; git config --global apply.whitespace fix`)
	f.reports(`export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=core.autocrlf GIT_CONFIG_VALUE_0=true GIT_CONFIG_KEY_1=user.name GIT_CONFIG_VALUE_1=Named
		push --exec 'git archive --remote short:lib.git main | tar -x; git clone -q short:lib.git .git/lib; cat .git/lib/a >> a' \
			--exec 'git config user.name >> a; git config user.email >> a; git config apply.whitespace >> a || git config --global user.name Changed'`, "published")
	f.prints(`on api show change:a | tr '\r' R; on api log -1 --format=%an change; git config user.name`, "lib lib Named test@example.com Named Test")
}

func TestNothingGoesIntoLFSWithoutIt(t *testing.T) {
	f := newTestFleet(t, `
		remote plain 'echo "*.csv filter=lfs" > .gitattributes'; mkdir files bin; echo rows > files/new.csv
		remote pointer 'echo "*.csv filter=lfs" > .gitattributes; echo old > a
			printf "version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 4\n" 1 > data.csv'
		for tool in git sh wvbatch; do ln -s "$(command -v $tool)" bin; done`)
	const withoutLFS = `PATH=$PWD/bin; `
	for _, result := range f.reports(withoutLFS+`push --template files`, "PRODUCER_FAILED PRODUCER_FAILED") {
		f.says(result, "belongs in Git LFS")
	}
	f.says(f.reports(withoutLFS+`push --exec 'echo row >> data.csv'`, "PRODUCER_FAILED CLONE_FAILED")[1], "Git LFS is not installed")
	f.reports(withoutLFS+`push $RENAME`, "unchanged PARTIAL_CHANGE")
	f.reports(withoutLFS+`publish --allow-partial last.jsonl`, "unchanged published")
	f.pushed("pointer", "M a")
}

// Root may write anywhere, so this runs as a plain user.
func TestAReadOnlyDirectoryFailsNothing(t *testing.T) {
	f := newTestFleet(t, `remote api 'echo old > a; mkdir d; echo old > d/b; echo cache > .gitignore'`)
	noError(t, os.Chmod(filepath.Dir(f.dir), 0o755))
	if os.Geteuid() == 0 {
		skipInUserNamespace(t)
		noError(t, filepath.WalkDir(f.dir, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, plainUser, plainGroup) }))
	}
	const leave = `mkdir -p cache/mod; echo > cache/mod/f; chmod -R a-w . ; chmod 0 cache/mod`
	for _, more := range [][]string{nil, {"--verify", leave}, {"--discard"}} {
		p := newProcess(t, f.dir, "", append([]string{"run", "--repos", "repos.txt", "--root", "work", "--branch", "change", "--message", "Change", "--push",
			"--exec", "echo new > d/b; " + leave}, more...)...).unprivileged()
		p.Env = append(p.Environ(), "HOME="+f.dir, "GIT_CONFIG_GLOBAL="+f.dir+"/.gitconfig")
		var output strings.Builder
		p.Stdout, p.Stderr = &output, &output
		if err := p.Run(); err != nil || strings.Contains(output.String(), "checkout") {
			t.Fatalf("with %q: %v\n%s", more, err, &output)
		}
	}
	f.prints(`ls work; git -c safe.directory='*' --git-dir remotes/api.git show change:d/b`, "new")
}
