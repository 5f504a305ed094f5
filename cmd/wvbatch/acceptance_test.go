package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
)

// acceptanceCase is a line of testdata/acceptance. Without a tree it runs
// validate. With one it runs check, which must predict the outcome and write
// nothing, then apply, and with Again a second apply.
type acceptanceCase struct {
	Name           string
	Input          caseFile
	Args           []string
	Tree, After    map[string]caseFile
	Results, Again []map[string]any
}

// caseFile is a string of text, or an object that says more.
type caseFile struct {
	Text, Mode, Symlink, Hardlink string `json:",omitempty"`
	Base64                        []byte `json:",omitempty"`
	Dir, Fifo                     bool   `json:",omitempty"`
}

func (f *caseFile) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &f.Text)
	}
	type plain caseFile
	return json.Unmarshal(data, (*plain)(f))
}

func (f caseFile) contents() []byte { return append(f.Base64, f.Text...) }

func TestAcceptance(t *testing.T) {
	for _, set := range []string{"plans", "streams", "trees", "reruns"} {
		data, err := os.ReadFile("../../testdata/acceptance/" + set + ".jsonl")
		noError(t, err)
		if testing.Short() && set == "plans" {
			continue
		}
		for line := range bytes.Lines(data) {
			var c acceptanceCase
			noError(t, json.Unmarshal(line, &c))
			t.Run(set+"/"+c.Name, c.run)
		}
	}
}

func (c acceptanceCase) run(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	input, root, after := filepath.Join(scratch, "input"), filepath.Join(scratch, "root"), filepath.Join(scratch, "after")
	noError(t, os.WriteFile(input, c.Input.contents(), 0o644))
	args := append([]string{input, "--json", "--root", root}, c.Args...)
	if c.Tree == nil {
		expectResults(t, "validate", args, c.Results)
		return
	}
	if c.After == nil {
		c.After = c.Tree
	}
	buildCaseTree(t, root, c.Tree)
	buildCaseTree(t, after, c.After)
	before := describeTree(t, root)
	expectTree := func(step string, want map[string]string) {
		if got := describeTree(t, root); !maps.Equal(got, want) {
			t.Fatalf("after %s the tree is %q, want %q", step, got, want)
		}
	}

	expectResults(t, "check", args, c.Results)
	expectTree("check", before)
	if _, err := os.Lstat(filepath.Join(root, ".weavatrix")); err == nil {
		t.Fatal("check made a state directory")
	}
	expectResults(t, "apply", args, c.Results)
	expectTree("apply", describeTree(t, after))
	if c.Again != nil {
		expectResults(t, "check", args, c.Again)
		expectResults(t, "apply", args, c.Again)
		expectTree("a second apply", describeTree(t, after))
	}
}

func expectResults(t *testing.T, command string, args []string, want []map[string]any) {
	t.Helper()
	cmd := exec.Command("wvbatch", append([]string{command}, args...)...)
	if runtime.GOOS != "windows" {
		cmd = exec.Command("sh", append([]string{"-c", `umask 027 && exec "$@"`, "sh"}, cmd.Args...)...)
	}
	out, _ := cmd.Output()
	lines := bytes.Split(bytes.TrimSpace(out), []byte("\n"))
	if len(lines) != len(want)+1 || !bytes.Contains(lines[len(want)], []byte(`"total":`+strconv.Itoa(len(want))+",")) {
		t.Fatalf("%s: want %d results and a summary, got\n%s", command, len(want), out)
	}
	wantStatus := exitOK
	for i, wanted := range want {
		var got map[string]any
		noError(t, json.Unmarshal(lines[i], &got))
		if problem, ok := got["error"].(map[string]any); ok {
			maps.Copy(got, problem)
		}
		for key, value := range wanted {
			if command == "check" && value == "applied" {
				value = "ready"
			}
			if got[key] != value {
				t.Fatalf("%s: want %s %v, got %s", command, key, value, lines[i])
			}
		}
		if wanted["status"] == "failed" || wanted["status"] == "skipped" {
			wantStatus = exitFailed
		}
	}
	if status := cmd.ProcessState.ExitCode(); status != wantStatus {
		t.Fatalf("%s: exit status %d, want %d", command, status, wantStatus)
	}
}

func buildCaseTree(t *testing.T, root string, tree map[string]caseFile) {
	noError(t, os.Mkdir(root, 0o755))
	for name, f := range tree {
		path := filepath.Join(root, name)
		noError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		switch {
		case runtime.GOOS == "windows" && (f.Symlink != "" || f.Fifo):
			t.Skip("needs a symbolic link or a named pipe")
		case f.Symlink != "":
			noError(t, os.Symlink(f.Symlink, path))
		case f.Dir:
			noError(t, os.MkdirAll(path, 0o755))
		case f.Fifo:
			noError(t, exec.Command("mkfifo", path).Run())
		case f.Hardlink == "":
			mode, err := strconv.ParseUint(cmp.Or(f.Mode, "644"), 8, 32)
			noError(t, err)
			noError(t, os.WriteFile(path, f.contents(), 0o600))
			noError(t, os.Chmod(path, fs.FileMode(mode)))
		}
	}
	for name, f := range tree {
		if f.Hardlink != "" {
			noError(t, os.Link(filepath.Join(root, f.Hardlink), filepath.Join(root, name)))
		}
	}
}

// describeTree gives each path's type, and a file's mode and contents. It
// leaves out state directories.
func describeTree(t *testing.T, root string) map[string]string {
	found := map[string]string{}
	noError(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.Name() == ".weavatrix" {
			return cmp.Or(err, filepath.SkipDir)
		}
		name := path[len(root):]
		found[name] = info.Mode().Type().String()
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(path)
			found[name] = info.Mode().String() + " " + string(data)
			return err
		}
		return nil
	}))
	return found
}
