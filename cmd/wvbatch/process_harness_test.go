//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"wvbatch/internal/report"
	"wvbatch/plan"
)

// migration is a root on the real filesystem, with a plan that has every kind of
// operation. old and new hold contents by path, and "/" for a directory.
type migration struct {
	t        *testing.T
	dir      string
	job      string // a line of input
	old, new map[string]string
}

func modifiedFile(i int) string { return fmt.Sprintf("src/%04d", i) }

// newMigration makes the root base/name. Its plan modifies a number of files,
// replacing "old" with word.
func newMigration(t *testing.T, base, name string, files int, word string) *migration {
	t.Helper()
	m := &migration{
		t: t, dir: filepath.Join(base, name),
		old: map[string]string{"src": "/", "gone": "/", "gone/moved": "moved\n", "deleted": "deleted\n"},
		new: map[string]string{"src": "/", "made": "/", "made/moved": "moved\n", "created": word},
	}
	p := plan.Plan{Operation: "migrate", Operations: []plan.Operation{
		plan.Create{Path: "created", Contents: word},
		plan.Delete{Path: "deleted", SHA256: plan.Hash([]byte("deleted\n"))},
		plan.Rename{From: "gone/moved", To: "made/moved", SHA256: plan.Hash([]byte("moved\n"))},
	}}
	for i := range files {
		path := modifiedFile(i)
		m.old[path], m.new[path] = "old "+path, word+" "+path
		p.Operations = append(p.Operations, plan.Modify{Path: path, SHA256: plan.Hash([]byte(m.old[path])), Edits: []plan.Edit{
			{StartLine: 1, EndLine: 1, EndChar: 3, Before: "old", After: word, Provenance: plan.LexicalExact},
		}})
	}
	job, err := json.Marshal(map[string]any{"root": name, "plan": &p})
	noError(t, err)
	m.job = string(job) + "\n"
	for path, contents := range m.old {
		if contents != "/" {
			noError(t, os.MkdirAll(filepath.Dir(m.path(path)), 0o755))
			noError(t, os.WriteFile(m.path(path), []byte(contents), 0o644))
		}
	}
	return m
}

func (m *migration) path(path string) string { return filepath.Join(m.dir, path) }

// state returns "old", "new" or "mixed".
func (m *migration) state() string {
	m.t.Helper()
	tree := map[string]string{}
	noError(m.t, fs.WalkDir(os.DirFS(m.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case path == ".weavatrix":
			return fs.SkipDir
		case entry.IsDir():
			tree[path] = "/"
		default:
			var contents []byte
			contents, err = os.ReadFile(m.path(path))
			tree[path] = string(contents)
		}
		return err
	}))
	switch {
	case maps.Equal(tree, m.old):
		return "old"
	case maps.Equal(tree, m.new):
		return "new"
	}
	return "mixed"
}

// has reports whether a pattern matches something in the state directory.
func (m *migration) has(pattern string) bool {
	matches, _ := fs.Glob(os.DirFS(m.dir), ".weavatrix/wvbatch/"+pattern)
	return len(matches) > 0
}

func (m *migration) modified(i int) bool {
	contents, _ := os.ReadFile(m.path(modifiedFile(i)))
	return string(contents) == m.new[modifiedFile(i)]
}

func (m *migration) unfinished() bool {
	return m.has("staging-*") || m.has("active-*") || m.has("committed-*")
}

// expect demands a state, with nothing left to recover.
func (m *migration) expect(want string) {
	m.t.Helper()
	if got := m.state(); got != want || m.unfinished() {
		m.t.Fatalf("%s is %s (unfinished: %v), want %s", m.dir, got, m.unfinished(), want)
	}
}

// expectAsReported demands the state that a result stands for.
func (m *migration) expectAsReported(result report.Result) {
	m.t.Helper()
	if result.Status == report.Applied {
		m.expect("new")
	} else {
		m.expect("old")
	}
}

// process is a run of wvbatch with a JSON report.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
	ended          chan struct{}
}

func newProcess(t *testing.T, base, input string, args ...string) *process {
	p := &process{t: t, ended: make(chan struct{})}
	p.Cmd = exec.CommandContext(t.Context(), "wvbatch", append(args, "--json")...)
	p.Dir, p.Stdin, p.Stdout, p.Stderr = base, strings.NewReader(input), &p.stdout, &p.stderr
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	noError(p.t, p.Start())
	go func() {
		defer close(p.ended)
		_ = p.Wait() // the status is in ProcessState
	}()
	p.t.Cleanup(func() { <-p.ended })
	return p
}

// reach returns once a condition holds, or the process has ended.
func (p *process) reach(condition func() bool) {
	for !condition() {
		select {
		case <-p.ended:
			return
		default:
			runtime.Gosched() // a sleep would miss the few milliseconds of a commit
		}
	}
}

// signal accepts that the process may have ended.
func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	if err := p.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		noError(p.t, err)
	}
}

// finish waits, and returns the exit status, which is -1 after a fatal signal,
// with the results.
func (p *process) finish() (status int, results []report.Result) {
	p.t.Helper()
	<-p.ended
	for line := range strings.Lines(p.stdout.String()) {
		if strings.HasPrefix(line, `{"type":"result"`) {
			var result report.Result
			noError(p.t, json.Unmarshal([]byte(line), &result))
			results = append(results, result)
		}
	}
	return p.ProcessState.ExitCode(), results
}

// expect demands an exit status, and a whole report with a number of results.
func (p *process) expect(status, count int) []report.Result {
	p.t.Helper()
	got, results := p.finish()
	if got != status || len(results) != count || !strings.Contains(p.stdout.String(), `{"type":"summary"`) {
		p.t.Fatalf("%q: exit status %d, want %d with %d results and a summary\n%s%s", p.Args, got, status, count, &p.stdout, &p.stderr)
	}
	return results
}

// expectFailure demands that the one record fails with a code, and a message
// that mentions something.
func (p *process) expectFailure(code plan.Code, mention string) {
	p.t.Helper()
	problem := p.expect(exitFailed, 1)[0].Error
	if problem == nil || problem.Code != code || !strings.Contains(problem.Message, mention) {
		p.t.Fatalf("%q: got %v, want %s with %q", p.Args, problem, code, mention)
	}
}
