//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"wvbatch/internal/report"
	"wvbatch/plan"
)

// hold is a --verify command that keeps a transaction open, with its files in
// place, until the file "release" appears beside the root.
const hold = `: > ../held; until [ -e ../release ]; do sleep 0.02; done`

func holding(base string) func() bool {
	return func() bool {
		_, err := os.Stat(filepath.Join(base, "held"))
		return err == nil
	}
}

// milestones are spread over the life of a transaction on a number of files.
func milestones(files int) map[string]func(*migration) bool {
	all := map[string]func(*migration) bool{
		"staging": func(m *migration) bool { return m.has("staging-*") },
		"journal": func(m *migration) bool { return m.has("*/journal") },
		"active":  func(m *migration) bool { return m.has("active-*") },
		"final":   func(m *migration) bool { return m.has("committed-*") },
	}
	for _, i := range []int{0, files / 3, files - 1} {
		all[fmt.Sprint("file ", i)] = func(m *migration) bool { return m.modified(i) }
	}
	return all
}

func TestProcessKilled(t *testing.T) {
	if testing.Short() {
		t.Skip("writes thousands of files")
	}
	const files = 100
	found := map[string]int{}
	for name, reached := range milestones(files) {
		t.Run(name, func(t *testing.T) {
			base := t.TempDir()
			m := newMigration(t, base, "repo", files, "new")
			p := newProcess(t, base, m.job, "apply").start()
			p.reach(func() bool { return reached(m) })
			p.signal(syscall.SIGKILL)
			_, results := p.finish()
			found[m.state()]++
			want := "old"
			if len(results) > 0 || m.state() == "new" && !m.has("active-*") {
				want = "new"
			}

			if newProcess(t, base, "", "recover", "repo").start().expect(exitOK, 1)[0].Status == report.Recovered {
				found["unfinished"]++
			}
			m.expect(want)
			newProcess(t, base, m.job, "apply", "--sync", "none").start().expect(exitOK, 1)
			m.expect("new")
		})
	}
	t.Log("the kills left", found)
	if found["unfinished"] == 0 {
		t.Error("no kill hit a transaction")
	}
}

func TestProcessKilledDuringUndo(t *testing.T) {
	const files = 100
	base := t.TempDir()
	m := newMigration(t, base, "repo", files, "new")
	id := newProcess(t, base, m.job, "apply", "--keep-undo").start().expect(exitOK, 1)[0].UndoID
	p := newProcess(t, m.dir, "", "undo", "rollback", id).start()
	p.reach(func() bool { return !m.modified(files - 1) })
	p.signal(syscall.SIGKILL)
	p.finish()
	newProcess(t, m.dir, "", "recover").start().expect(exitOK, 1)
	m.expect("old")
}

func TestProcessKilledDuringVerify(t *testing.T) {
	base := t.TempDir()
	m := newMigration(t, base, "repo", 3, "new")
	p := newProcess(t, base, m.job, "apply", "--verify", hold).start()
	p.reach(holding(base))
	p.signal(syscall.SIGKILL)
	p.finish()
	if m.state() != "new" {
		t.Fatalf("the command saw a root that is %s", m.state())
	}
	// What was never verified must not pass for applied.
	rerun := newProcess(t, base, m.job, "apply", "--verify", "false").start().expect(exitFailed, 1)[0]
	if rerun.Recovered == nil || rerun.Recovered.Outcome != report.RolledBack || rerun.Error.Code != plan.ErrVerifyFailed {
		t.Errorf("the rerun reports %+v and %v", rerun.Recovered, rerun.Error)
	}
	m.expect("old")
}

func newMigrations(t *testing.T, base string, count int) (all []*migration, jobs string) {
	for i := range count {
		all = append(all, newMigration(t, base, fmt.Sprint("repo", i), 1, "new"))
		jobs += all[i].job
	}
	return all, jobs
}

// openInput gives a process an input that does not end, and already holds text.
func (p *process) openInput(text string) *process {
	reader, writer, err := os.Pipe()
	noError(p.t, err)
	p.t.Cleanup(func() { reader.Close(); writer.Close() })
	_, err = io.WriteString(writer, text)
	noError(p.t, err)
	p.Stdin = reader
	return p
}

func TestProcessInterrupted(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String()+"/with records waiting", func(t *testing.T) {
			base := t.TempDir()
			all, jobs := newMigrations(t, base, 4)
			p := newProcess(t, base, "", "apply", "--workers", "1", "--verify", hold).openInput(jobs).start()
			p.reach(holding(base))
			p.signal(signal)
			skipped := 0
			for i, result := range p.expect(exitInterrupted, len(all)) {
				if result.Status == report.Skipped {
					skipped++
				} else if result.Error == nil || result.Error.Code != plan.ErrCancelled {
					t.Errorf("record %d is %s: %v", i, result.Status, result.Error)
				}
				all[i].expect("old")
			}
			if skipped != len(all)-1 {
				t.Errorf("%d records were skipped, want all but the one in flight", skipped)
			}
		})
		for _, name := range []string{"staging", "file 0"} {
			t.Run(signal.String()+"/at "+name, func(t *testing.T) {
				const files = 100
				base := t.TempDir()
				m := newMigration(t, base, "repo", files, "new")
				p := newProcess(t, base, "", "apply").openInput(m.job).start()
				reached := milestones(files)[name]
				p.reach(func() bool { return reached(m) || m.modified(files-1) })
				p.signal(signal)
				m.expectAsReported(p.expect(exitInterrupted, 1)[0])
			})
		}
	}
}

func TestProcessWithClosedOutput(t *testing.T) {
	base := t.TempDir()
	all, jobs := newMigrations(t, base, 80) // more than run at once
	reader, writer, err := os.Pipe()
	noError(t, err)
	reader.Close()
	defer writer.Close()
	p := newProcess(t, base, jobs, "apply")
	p.Stdout = writer
	if status, _ := p.start().finish(); status != exitFailed || !strings.Contains(p.stderr.String(), "report") {
		t.Errorf("exit status %d, want %d with a message about the report: %s", status, exitFailed, &p.stderr)
	}
	all[0].expect("new")
	for _, m := range all {
		if m.state() != "old" || m.unfinished() {
			m.expect("new")
		}
	}
}

func TestProcessFindsTheRootBusy(t *testing.T) {
	base := t.TempDir()
	m := newMigration(t, base, "repo", 3, "new")
	first := newProcess(t, base, m.job, "apply", "--verify", hold).start()
	first.reach(holding(base))
	newProcess(t, base, m.job, "apply").start().expectFailure(plan.ErrRootBusy, "another")
	newProcess(t, m.dir, "", "recover").start().expectFailure(plan.ErrRootBusy, "another")
	noError(t, os.WriteFile(filepath.Join(base, "release"), nil, 0o644))
	first.expect(exitOK, 1)
	m.expect("new")
}

func TestProcessesRaceForOneRoot(t *testing.T) {
	base := t.TempDir()
	rivals := map[*migration]*process{}
	for i := range 4 {
		m := newMigration(t, base, "repo", 20, fmt.Sprint("rival", i))
		rivals[m] = newProcess(t, base, m.job, "apply")
	}
	for _, p := range rivals {
		p.start()
	}
	var winners []*migration
	for m, p := range rivals {
		if status, _ := p.finish(); status == exitOK {
			winners = append(winners, m)
		} else if code := p.expect(exitFailed, 1)[0].Error.Code; code != plan.ErrRootBusy && code != plan.ErrPathExists {
			t.Errorf("a loser fails with %s", code)
		}
	}
	if len(winners) != 1 {
		t.Fatalf("%d processes succeeded, want 1", len(winners))
	}
	winners[0].expect("new")
}

func TestProcessWithFileSizeLimit(t *testing.T) {
	for _, m := range []*migration{
		newMigration(t, t.TempDir(), "repo", 3, strings.Repeat("long", 4<<10)), // an output is too large
		newMigration(t, t.TempDir(), "repo", 100, "new"),                       // the journal is
	} {
		base := filepath.Dir(m.dir)
		p := newProcess(t, base, m.job, "apply")
		p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 8 && exec "$@"`, "sh"}, p.Args...)
		p.start().expectFailure(plan.ErrStageFailed, syscall.EFBIG.Error())
		m.expect("old")
		newProcess(t, base, m.job, "apply").start().expect(exitOK, 1)
		m.expect("new")
	}
}
