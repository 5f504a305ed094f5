//go:build unix

package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"wvbatch/internal/report"
	"wvbatch/internal/transaction/state/journal"
)

// storedFormat is a directory of what one version wrote while it ran plans.jsonl.
type storedFormat string

var currentFormat = storedFormat("testdata/formats/" + strings.ReplaceAll(journal.Schema+"-"+report.Schema, "wvbatch.", ""))

func (f storedFormat) file(name string) string { return filepath.Join(string(f), name) }

// root builds a stored tree, after edit, which may be nil.
func (f storedFormat) root(t *testing.T, name string, edit func(map[string]caseFile)) string {
	var tree map[string]caseFile
	noError(t, json.Unmarshal([]byte(readText(t, f.file(name+".json"))), &tree))
	if edit != nil {
		edit(tree)
	}
	root := filepath.Join(t.TempDir(), "root")
	buildCaseTree(t, root, tree)
	return root
}

// run runs wvbatch among the fixtures, and looks for texts in what it prints.
func (f storedFormat) run(t *testing.T, root string, status int, arguments string, want ...string) string {
	t.Helper()
	cmd := exec.Command("sh", "-c", "wvbatch "+arguments+` ${0:+--root "$0"}; exit $?`, root)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = string(f), &stderr
	stdout, err := cmd.Output()
	all := string(stdout) + stderr.String()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%s: %v, want exit status %d\n%s", arguments, err, status, all)
	}
	for _, text := range want {
		if !strings.Contains(all, text) {
			t.Errorf("%s does not say %q:\n%s", arguments, text, all)
		}
	}
	return string(stdout)
}

func (f storedFormat) expectFiles(t *testing.T, root, name string) {
	t.Helper()
	if got, want := describeTree(t, root), describeTree(t, f.root(t, name, nil)); !maps.Equal(got, want) {
		t.Errorf("the tree is %q, want %q", got, want)
	}
}

func TestStoredFormatsStayReadable(t *testing.T) {
	if _, err := os.Stat(string(currentFormat)); err != nil && *update {
		recordFormat(t, currentFormat)
	} else if err != nil {
		t.Fatalf("%v; record it with -update", err)
	}
	formats, err := filepath.Glob("testdata/formats/*")
	noError(t, err)
	for _, dir := range formats {
		f := storedFormat(dir)
		t.Run(filepath.Base(dir)+"/transaction", f.testTransaction)
		t.Run(filepath.Base(dir)+"/undo store", f.testUndoStore)
		t.Run(filepath.Base(dir)+"/reports", f.testReports)
	}
}

func (f storedFormat) testTransaction(t *testing.T) {
	for _, name := range []string{"prepared", "interrupted"} {
		root := f.root(t, name, nil)
		f.run(t, root, exitOK, "recover --json", `"outcome":"rolled_back"`)
		f.expectFiles(t, root, "before")

		root = f.root(t, name, nil)
		f.run(t, root, exitOK, "check plans.jsonl", "2 ready")
		f.run(t, root, exitOK, "apply plans.jsonl", "2 applied")
		f.expectFiles(t, root, "retained")
	}
}

func (f storedFormat) testUndoStore(t *testing.T) {
	root := f.root(t, "retained", nil)
	f.run(t, root, exitOK, "undo list --json", `"receipts":2,`, `"operation":"every \"kind\""`)
	f.run(t, root, exitOK, "apply plans.jsonl", "2 already applied")
	f.run(t, root, exitOK, "undo rollback --report applied.jsonl", "2 undone")
	f.expectFiles(t, root, "before")

	root = f.root(t, "retained", nil)
	f.run(t, root, exitOK, "undo discard --report applied.jsonl", "2 discarded")
	f.expectFiles(t, root, "retained")

	// Without the state the rerun fails, so above it was the history that was read.
	noError(t, os.RemoveAll(filepath.Join(root, ".weavatrix")))
	f.run(t, root, exitFailed, "apply plans.jsonl", "PATH_MISSING")
}

func (f storedFormat) testReports(t *testing.T) {
	f.run(t, f.root(t, "before", nil), exitOK, "apply --approved checked.jsonl plans.jsonl", "2 applied")
	for _, name := range []string{"checked.jsonl", "applied.jsonl"} {
		// No member is lost on the way through.
		got, _, _ := strings.Cut(f.run(t, "", exitOK, "report --json "+name, `"total":2,`, `"path":"last.txt"`), "\n")
		want, _, _ := strings.Cut(readText(t, f.file(name)), "\n")
		var gotResult, wantResult map[string]any
		noError(t, json.Unmarshal([]byte(got), &gotResult))
		noError(t, json.Unmarshal([]byte(want), &wantResult))
		if !reflect.DeepEqual(gotResult, wantResult) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func fromTheFuture(text string) string {
	return regexp.MustCompile(`(wvbatch\.\w+\.v)\d+`).ReplaceAllString(text, "${1}999")
}

// expectRefusal checks that a command fails, and changes no byte of the files or the state.
func (f storedFormat) expectRefusal(t *testing.T, root string, status int, arguments, why string) {
	t.Helper()
	before := snapshot(t, root)
	f.run(t, root, status, arguments, why)
	if after := snapshot(t, root); !reflect.DeepEqual(after, before) {
		t.Errorf("%s changed the root from\n%v\nto\n%v", arguments, before, after)
	}
}

func TestStoredStateOfANewerVersionIsLeftAlone(t *testing.T) {
	const rollback, discard = "undo rollback --report applied.jsonl", "undo discard --report applied.jsonl"
	f := currentFormat
	newerJournals := func(tree map[string]caseFile) {
		for name, file := range tree {
			file.Text = fromTheFuture(file.Text)
			tree[name] = file
		}
	}
	newerEntry := func(tree map[string]caseFile) { tree[".weavatrix/wvbatch/paused-1"] = caseFile{Text: "?"} }

	for _, arguments := range []string{"recover", "apply plans.jsonl", rollback, discard} {
		f.expectRefusal(t, f.root(t, "prepared", newerJournals), exitRecovery, arguments, "newer wvbatch")
		f.expectRefusal(t, f.root(t, "interrupted", newerJournals), exitRecovery, arguments, "newer wvbatch")
		f.expectRefusal(t, f.root(t, "interrupted", newerEntry), exitRecovery, arguments, "newer wvbatch")
	}
	for _, arguments := range []string{"undo list", "check plans.jsonl", "apply plans.jsonl", rollback, discard} {
		f.expectRefusal(t, f.root(t, "retained", newerJournals), exitFailed, arguments, "newer wvbatch")
	}
}

func TestStoredHistoryOfANewerVersionIsNotPruned(t *testing.T) {
	// The size in a record's name is all the room that there is.
	const name = ".weavatrix/wvbatch/done-000001-00000000-00-16777216"
	for text, wantKept := range map[string]bool{journal.Schema: false, fromTheFuture(journal.Schema): true} {
		root := currentFormat.root(t, "before", func(tree map[string]caseFile) { tree[name] = caseFile{Text: text + "\n"} })
		currentFormat.run(t, root, exitOK, "apply plans.jsonl", "2 applied")
		if _, kept := snapshot(t, root)[name]; kept != wantKept {
			t.Errorf("a record of %s is kept: %v", text, kept)
		}
	}
}

func TestStoredReportOfANewerVersionIsRefused(t *testing.T) {
	f, path := currentFormat, filepath.Join(t.TempDir(), "report.jsonl")
	newer := fromTheFuture(readText(t, f.file("applied.jsonl")))
	noError(t, os.WriteFile(path, []byte(newer), 0o644))
	const why = "use the version that wrote the report"
	f.run(t, "", exitUsage, "report '"+path+"'", why)
	for _, arguments := range []string{"undo rollback --report", "undo discard --report", "apply plans.jsonl --approved"} {
		f.expectRefusal(t, f.root(t, "retained", nil), exitUsage, arguments+" '"+path+"'", why)
	}
	if readText(t, path) != newer {
		t.Error("the report was changed")
	}
}
