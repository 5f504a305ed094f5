// Package progress shows how a run is getting on: as a live line on a
// terminal, and as a plain line now and then in a log.
package progress

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"wvbatch/internal/report"
	"wvbatch/internal/ui/terminal"
	"wvbatch/internal/ui/words"
)

const (
	liveInterval = 200 * time.Millisecond
	logInterval  = 10 * time.Second
)

// Meter counts results and shows the counts. It is safe for concurrent use.
type Meter struct {
	stderr  io.Writer
	started time.Time

	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
	live    bool
	shown   string        // the live line now on the screen
	logged  time.Duration // when the last plain line was written

	records, failed, files int
	bytes                  int64
	roots                  map[string]struct{}

	expected int // results in all, if that is known
	steps    []stepCount
	busy     []*activity // oldest first
}

// activity is what one root is doing.
type activity struct {
	root, what string
	since      time.Duration
}

// stepCount is how many roots are in one step of their work.
type stepCount struct {
	name  string
	roots int
}

// Start begins to show progress on stderr. A short run shows nothing.
func Start(stderr io.Writer) *Meter {
	m := newMeter(stderr, terminal.Redraws(stderr))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.timer = time.AfterFunc(liveInterval, m.tick)
	return m
}

func newMeter(stderr io.Writer, live bool) *Meter {
	return &Meter{stderr: stderr, started: time.Now(), live: live, roots: map[string]struct{}{}}
}

// Add counts a result.
func (m *Meter) Add(r *report.Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records++
	m.files += r.Files
	m.bytes += r.Bytes
	if r.Status == report.Failed {
		m.failed++
	}
	if r.Root != "" {
		m.roots[r.Root] = struct{}{}
	}
}

// Expect says that the run will have a result for each of so many roots, and
// names their steps in the order to show them.
func (m *Meter) Expect(roots int, steps ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.expected = roots
	for _, name := range steps {
		m.step(name)
	}
}

// Enter counts a root as being in a step, such as "fetch", until leave is called.
// what describes that step for this root.
func (m *Meter) Enter(root, step, what string) (leave func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	own := &activity{root, what, time.Since(m.started)}
	m.busy = append(m.busy, own)
	m.step(step).roots++
	return sync.OnceFunc(func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.busy = slices.DeleteFunc(m.busy, func(other *activity) bool { return other == own })
		m.step(step).roots--
	})
}

func (m *Meter) step(name string) *stepCount {
	i := slices.IndexFunc(m.steps, func(s stepCount) bool { return s.name == name })
	if i < 0 {
		i = len(m.steps)
		m.steps = append(m.steps, stepCount{name: name})
	}
	return &m.steps[i]
}

// Stop removes the live line. The meter writes nothing after it returns, and
// its writers stay usable. It may be called again.
func (m *Meter) Stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stopped = true
	m.timer.Stop()
	m.draw("")
}

// Writer returns a writer to w whose output the live line does not garble.
// Each Write must end a line. Call it for standard output and standard error
// before giving them to a printer.
func (m *Meter) Writer(w io.Writer) io.Writer {
	if terminal.Is(w) {
		return sharedTerminal{w.(terminal.File), m}
	}
	if isPipe(w) {
		// A pager or tee at the other end writes to the screen when it likes.
		m.mu.Lock()
		defer m.mu.Unlock()
		m.draw("")
		m.live = false
	}
	return w
}

func isPipe(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

type sharedTerminal struct {
	terminal.File
	meter *Meter
}

func (t sharedTerminal) Write(p []byte) (int, error) {
	t.meter.mu.Lock()
	defer t.meter.mu.Unlock()
	defer t.meter.draw(t.meter.shown)
	t.meter.draw("")
	return t.File.Write(p)
}

func (m *Meter) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.stopped {
		m.show(time.Since(m.started))
		m.timer.Reset(liveInterval)
	}
}

func (m *Meter) show(elapsed time.Duration) {
	switch {
	case m.live && m.records+m.expected > 0:
		// Until the first result the screen is left to whoever is writing the
		// input: a person, or a producer with messages of its own.
		line := m.line(elapsed)
		// A line that wraps cannot be written over. No character takes more columns than bytes.
		m.draw(strings.ToValidUTF8(line[:min(len(line), terminal.Width(m.stderr)-1)], ""))
	case !m.live && elapsed-m.logged >= logInterval:
		m.logged = elapsed
		fmt.Fprintf(m.stderr, "wvbatch: %s\n", m.line(elapsed))
	}
}

// draw replaces the live line. It needs no escape sequence, so it works on
// every console.
func (m *Meter) draw(line string) {
	if m.shown != "" || line != "" {
		fmt.Fprintf(m.stderr, "\r%-*s\r", len(m.shown), line)
		m.shown = line
	}
}

func (m *Meter) line(elapsed time.Duration) string {
	done := report.Count(m.records, "record")
	rest := m.totals(elapsed)
	if m.expected > 0 {
		done = humanize.Comma(int64(m.records)) + " of " + humanize.Comma(int64(m.expected)) + " done"
		rest = nil
	}
	if m.failed > 0 {
		done += " (" + humanize.Comma(int64(m.failed)) + " failed)"
	}
	// The slowest comes early, since a terminal cuts the line off.
	parts := []string{done + m.longest(elapsed)}
	for _, step := range m.steps {
		parts = append(parts, fmt.Sprintf("%s %d", step.name, step.roots))
	}
	return fmt.Sprintf("[%s] %s", elapsed.Truncate(time.Second), strings.Join(append(parts, rest...), ", "))
}

// longest names the root that has been at its step for the longest time, once that is worth telling.
func (m *Meter) longest(elapsed time.Duration) string {
	if len(m.busy) == 0 || elapsed-m.busy[0].since < time.Second {
		return ""
	}
	oldest := m.busy[0]
	return words.Line(fmt.Sprintf(", longest: %s in %s for %s", oldest.root, oldest.what, (elapsed - oldest.since).Truncate(time.Second)))
}

func (m *Meter) totals(elapsed time.Duration) (parts []string) {
	if len(m.roots) > 0 {
		parts = append(parts, report.Count(len(m.roots), "root"))
	}
	if m.files > 0 {
		parts = append(parts, report.Count(m.files, "file"))
	}
	if m.bytes > 0 {
		parts = append(parts, humanize.Bytes(uint64(m.bytes)))
	}
	return append(parts, fmt.Sprintf("%.1f records/s", float64(m.records)/elapsed.Seconds()))
}
