//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wvbatch/internal/report"
	"wvbatch/internal/testutil"
)

// testFleet is a directory with bare repositories in remotes/, and a git
// configuration of its own. Tests work in it with shell scripts.
type testFleet struct {
	*testing.T
	dir string
	// prelude is added to fleetPrelude.
	prelude string
}

// fleetPrelude is what the scripts are written with.
const fleetPrelude = `set -eu
# remote NAME SCRIPT: list a new remote with the files that SCRIPT makes. It is pushed from src/NAME.
remote() {
	git init -q --bare "remotes/$1.git"
	git init -q "src/$1"
	git -C "src/$1" remote add origin "file://$PWD/remotes/$1.git"
	echo "file://$PWD/remotes/$1.git" >> repos.txt
	advance "$@"
}
# advance NAME SCRIPT: push a commit to its main.
advance() { (cd "src/$1"; eval "${2:-echo old > a}"; git add -Af; git commit -qm work; git push -qu origin main); }
# on NAME ARGS: run git in the remote.
on() { name=$1; shift; git -C "remotes/$name.git" "$@"; }
run() { wvbatch run --repos repos.txt --root "${ROOT:-work}" --json "$@"; }
push() { run --branch change --message Change --push "$@"; }
publish() { wvbatch publish --root "${ROOT:-work}" --branch change --message Change --json "$@"; }
RENAME='--literal old --with new'
`

func newTestFleet(t *testing.T, setup string) testFleet {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	testutil.Need(t, "git")
	t.Parallel()
	f := testFleet{T: t, dir: t.TempDir()}
	const config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\ntemplateDir =\n" +
		"[uploadpack]\nallowFilter = true\n[core]\nfsync = none\n[receive]\nautogc = false\n[maintenance]\nauto = false\n"
	noError(t, os.WriteFile(filepath.Join(f.dir, ".gitconfig"), []byte(config), 0o666))
	f.shell(0, setup)
	return f
}

func (f testFleet) command(script string) *exec.Cmd {
	project, _ := filepath.Abs(projectDir)
	cmd := exec.Command("sh", "-c", fleetPrelude+f.prelude+script)
	cmd.Dir = f.dir
	cmd.Env = append(cmd.Environ(), "HOME="+f.dir, "XDG_CACHE_HOME="+f.dir+"/.cache", "GIT_CONFIG_GLOBAL="+f.dir+"/.gitconfig", "GIT_CONFIG_NOSYSTEM=1", "PROJECT="+project)
	return cmd
}

// shell returns the standard output of a script, which must end with this status.
func (f testFleet) shell(status int, script string) string {
	f.Helper()
	var stdout, stderr bytes.Buffer
	cmd := f.command(script)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		f.Fatalf("%s\n%v, want exit status %d\n%s%s", script, err, status, &stdout, &stderr)
	}
	return stdout.String()
}

// prints checks the words that a script prints.
func (f testFleet) prints(script, want string) {
	f.Helper()
	if got := strings.Join(strings.Fields(f.shell(0, script)), " "); got != want {
		f.Errorf("%s\n got %s\nwant %s", script, got, want)
	}
}

// refuses checks that a script ends in a usage error with this text.
func (f testFleet) refuses(script, want string) {
	f.Helper()
	if got := f.shell(exitUsage, "exec 2>&1; "+script); !strings.Contains(got, want) {
		f.Errorf("%s\n got %s\nwant %s", script, got, want)
	}
}

// reports runs a script that prints a report, and saves that as last.jsonl. Each
// result must have the error code, or else the status, that is its word of want.
func (f testFleet) reports(script, want string) []*report.Result {
	f.Helper()
	status := exitOK
	if want != strings.ToLower(want) || strings.Contains(want, "skipped") {
		status = exitFailed
	}
	text := f.shell(status, script)
	noError(f.T, os.WriteFile(filepath.Join(f.dir, "last.jsonl"), []byte(text), 0o666))
	reports, err := report.Read(strings.NewReader(text))
	noError(f.T, err)
	var got []string
	for _, result := range reports[0].Results {
		if result.Error != nil {
			got = append(got, string(result.Error.Code))
		} else {
			got = append(got, string(result.Status))
		}
	}
	if strings.Join(got, " ") != want {
		f.Fatalf("%s\n got %v\nwant %s\n%s", script, got, want, text)
	}
	return reports[0].Results
}

// says checks a failure's message.
func (f testFleet) says(result *report.Result, want string) {
	f.Helper()
	if !strings.Contains(result.Error.Message, want) {
		f.Errorf("%s says %q, want %q in it", result.Root, result.Error.Message, want)
	}
}

// pushed checks that a remote's branch is one commit on main, which makes these changes.
func (f testFleet) pushed(name, changes string) {
	f.Helper()
	f.prints(`on `+name+` log --format= --name-status --no-renames main..change; on `+name+` rev-list --count main..change`, changes+" 1")
}
