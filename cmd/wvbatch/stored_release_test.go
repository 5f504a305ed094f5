//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"wvbatch/internal/testutil"
)

// buildRelease returns the program of a released commit.
func buildRelease(t *testing.T, commit string) string {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	if exec.Command("git", "cat-file", "-e", commit+"^{commit}").Run() != nil {
		testutil.Lacks(t, "git history back to "+commit)
	}
	dir := t.TempDir()
	build := exec.Command("sh", "-ec", `git archive "$0" | tar -xC "$1"; go build -C "$1" -trimpath -ldflags=-w -o bin/wvbatch ./cmd/wvbatch`, commit, dir)
	build.Dir = projectDir
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return filepath.Join(dir, "bin", "wvbatch")
}

func TestWhatTheReleaseWritesOpens(t *testing.T) {
	t.Parallel()
	program, f := buildRelease(t, "33ae508"), storedFormat("testdata/formats/journal.v1-report.v1")
	released := func(root string, args ...string) (report string) {
		output, _ := exec.Command(program, append(args, "--json", "--root", root, f.file("plans.jsonl"))...).Output() // the checks follow
		report = filepath.Join(t.TempDir(), "report.jsonl")
		noError(t, os.WriteFile(report, output, 0o644))
		return "'" + report + "'"
	}

	root := f.root(t, "before", nil)
	released(root, "apply", "--verify", "kill -KILL $PPID; sleep 5")
	f.run(t, root, exitOK, "check plans.jsonl", "2 ready")
	f.run(t, root, exitOK, "recover --json", `"outcome":"rolled_back"`)
	f.expectFiles(t, root, "before")

	checked := released(root, "check", "--diff")
	f.run(t, "", exitOK, "report --format html "+checked, "run.sh")
	applied := released(root, "apply", "--keep-undo")
	f.run(t, "", exitOK, "report "+applied, "2 applied")
	f.run(t, root, exitOK, "apply --approved "+checked+" plans.jsonl", "2 already applied")
	f.run(t, root, exitOK, "undo list --json", `"receipts":2,`)
	f.run(t, root, exitOK, "undo rollback --report "+applied, "2 undone")
	f.expectFiles(t, root, "before")
}
