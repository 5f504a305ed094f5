// Package producetest helps to test producers.
package producetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// Files holds contents by path.
type Files map[string]string

// Write puts files below a directory.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for path, contents := range files {
		name := filepath.Join(dir, path)
		Must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		Must(t, os.WriteFile(name, []byte(contents), 0o666))
	}
}

// Tree returns a temporary tree with the files.
func Tree(t testing.TB, files Files) *produce.Tree {
	t.Helper()
	dir := t.TempDir()
	Write(t, dir, files)
	return Open(t, dir)
}

// Open opens a tree.
func Open(t testing.TB, dir string) *produce.Tree {
	t.Helper()
	tree, err := produce.OpenTree(dir)
	Must(t, err)
	return tree
}

// Must ends a test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// IsolateGit keeps the user's git settings from a test and what it runs.
func IsolateGit(t testing.TB) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}

// Git runs git in a directory, and returns its standard output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	settings := []string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"}
	cmd := exec.Command("git", append(settings, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// Commit commits everything in a directory, making it a repository if need be.
func Commit(t testing.TB, dir string) {
	t.Helper()
	Git(t, dir, "init", "--quiet", "--template=")
	Git(t, dir, "add", "--all")
	Git(t, dir, "commit", "--quiet", "--allow-empty", "--message=test")
}

// Describe finishes a draft, allowing a partial plan, and returns a line for
// each operation and note, or the error.
func Describe(draft *produce.Draft, err error) string {
	var result *produce.Result
	if err == nil {
		result, err = draft.Finish(true)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, operation := range result.Plan.Operations {
		lines = append(lines, describe(operation))
	}
	lead := "omit "
	if _, err := draft.Finish(false); err != nil {
		lead = "refuse "
	}
	for _, note := range result.Omissions {
		lines = append(lines, lead+note.String())
	}
	for _, note := range result.Doubts {
		lines = append(lines, "doubt "+note.String())
	}
	return strings.Join(lines, "\n")
}

func describe(operation plan.Operation) string {
	edits := func(edits []plan.Edit) (text string) {
		for _, e := range edits {
			text += fmt.Sprintf(" %d:%d-%d:%d %q>%q", e.StartLine, e.StartChar, e.EndLine, e.EndChar, e.Before, e.After)
		}
		return text
	}
	switch op := operation.(type) {
	case plan.Modify:
		return "modify " + op.Path + edits(op.Edits)
	case plan.Rename:
		return "rename " + op.From + " " + op.To + edits(op.Edits)
	case plan.Create:
		if op.Executable {
			return fmt.Sprintf("create %s %q executable", op.Path, op.Contents)
		}
		return fmt.Sprintf("create %s %q", op.Path, op.Contents)
	}
	return "delete " + operation.(plan.Delete).Path
}

// Expect compares a description line by line. A wanted line that ends in "..."
// needs only to start the real one.
func Expect(t testing.TB, got string, want ...string) {
	t.Helper()
	lines := strings.Split(got, "\n")
	same := len(lines) == len(want)
	for i := 0; same && i < len(want); i++ {
		start, open := strings.CutSuffix(want[i], "...")
		same = lines[i] == want[i] || open && strings.HasPrefix(lines[i], start)
	}
	if !same {
		t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}
