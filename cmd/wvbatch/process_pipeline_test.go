//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"wvbatch/internal/report"
)

// newPipeline is plan replace piped into apply, as one process group.
func newPipeline(t *testing.T, base, applyFlags string) *process {
	p := newProcess(t, base, "")
	p.Path, p.Args = "/bin/sh", []string{"sh", "-c", "wvbatch plan replace --literal old --with new --roots 'repo*' --allow-empty | wvbatch apply --json " + applyFlags}
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return p
}

func (p *process) killGroup() {
	_ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL) // fails if the pipeline has ended
	p.finish()                                        // waits until both have closed their output
}

// newReplacements makes roots whose new state is that after the pipeline.
func newReplacements(t *testing.T, base string, roots, files int) (all []*migration) {
	for i := range roots {
		m := newMigration(t, base, fmt.Sprint("repo", i), files, "new")
		m.new = map[string]string{}
		for path, contents := range m.old {
			m.new[path] = strings.Replace(contents, "old", "new", 1)
		}
		all = append(all, m)
	}
	return all
}

// The producer of the second run meets whatever the kill has left.
func TestPipelineKilled(t *testing.T) {
	if testing.Short() {
		t.Skip("writes thousands of files")
	}
	const files = 100
	unfinished := 0
	for name, reached := range milestones(files) {
		t.Run(name, func(t *testing.T) {
			base := t.TempDir()
			all := newReplacements(t, base, 2, files)
			p := newPipeline(t, base, "").start()
			p.reach(func() bool { return reached(all[0]) })
			p.killGroup()
			if all[0].unfinished() || all[1].unfinished() {
				unfinished++
			}
			newPipeline(t, base, "").start().expect(exitOK, 2)
			// Nothing may be left for a later recovery to take back.
			newProcess(t, base, "", "recover", "--roots", "repo*").start().expect(exitOK, 2)
			for _, m := range all {
				m.expect("new")
			}
		})
	}
	if unfinished == 0 {
		t.Error("no kill hit a transaction")
	}
}

func TestPipelineKilledDuringVerify(t *testing.T) {
	base := t.TempDir()
	m := newReplacements(t, base, 1, 3)[0]
	p := newPipeline(t, base, "--verify '"+hold+"'").start()
	p.reach(holding(base))
	p.killGroup()
	noError(t, os.WriteFile(filepath.Join(base, "release"), nil, 0o644))

	if result := newPipeline(t, base, "").start().expect(exitOK, 1)[0]; result.Status != report.Applied || result.Recovered == nil {
		t.Errorf("the rerun is %s, after the recovery %+v", result.Status, result.Recovered)
	}
	m.expect("new")
	if result := newPipeline(t, base, "").start().expect(exitOK, 1)[0]; result.Status != report.Unchanged {
		t.Errorf("one more run is %s", result.Status)
	}
}

// The input is longer than the scheduler's window, and only its last record tells
// that the first plan, which fits again, must be skipped.
func TestRerunLooksFarAheadInAPipe(t *testing.T) {
	base := t.TempDir()
	const job = `{"plan":{"schemaVersion":"weavatrix.refactor-plan.v1","operation":"x","operations":[%s]}}` + "\n"
	create := fmt.Sprintf(job, `{"kind":"create","value":{"path":"a","contents":""}}`)
	move := fmt.Sprintf(job, `{"kind":"rename","value":{"from":"a","to":"b","expectedSourceSha256":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}}`)
	between := strings.Repeat(`{"root":"other","unchanged":true}`+"\n", 1500)
	for _, run := range []struct {
		command string
		want    report.Status
	}{{"apply", report.Applied}, {"check", report.AlreadyApplied}, {"apply", report.AlreadyApplied}} {
		results := newProcess(t, base, create+between+move, run.command).start().expect(exitOK, 1502)
		if results[0].Status != run.want || results[1501].Status != run.want || results[1501].Line != 1502 {
			t.Errorf("%s gives %+v and %+v, want %s", run.command, results[0], results[1501], run.want)
		}
	}
	// Cut off, the input cannot tell, and must not guess.
	results := newProcess(t, base, create+move[:40], "apply").start().expect(exitFailed, 2)
	if _, err := os.Stat(filepath.Join(base, "a")); err == nil || !strings.Contains(results[0].Error.Message, "-:2 failed") {
		t.Errorf("the first plan gives %v, and its file %v", results[0].Error, err)
	}
}
