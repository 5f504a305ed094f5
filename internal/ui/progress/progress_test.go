package progress

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"wvbatch/internal/report"
)

func fill(m *Meter) {
	m.Add(&report.Result{Root: "a", Status: report.Applied, Files: 1200, Bytes: 3_000_000})
	m.Add(&report.Result{Root: "a", Status: report.Applied, Files: 1, Bytes: 100_000})
	m.Add(&report.Result{Root: "b", Status: report.Failed})
}

func TestLogGetsALineNowAndThen(t *testing.T) {
	var log bytes.Buffer
	m := newMeter(&log, false)
	fill(m)
	for second := range 25 {
		m.show(time.Duration(second) * time.Second)
	}
	want := "wvbatch: [10s] 3 records (1 failed), 2 roots, 1,201 files, 3.1 MB, 0.3 records/s\n" +
		"wvbatch: [20s] 3 records (1 failed), 2 roots, 1,201 files, 3.1 MB, 0.1 records/s\n"
	if log.String() != want {
		t.Errorf("got\n%swant\n%s", &log, want)
	}
}

func TestStepsAreCounted(t *testing.T) {
	m := newMeter(new(bytes.Buffer), false)
	m.Expect(2000, "fetch", "verify", "push")
	fill(m)
	leave := m.Enter("done", "fetch", "fetch")
	m.Enter("slow\x1b", "push", "the push")
	m.Enter("quick", "fetch", "fetch")
	leave()
	leave()
	m.busy[0].since = 0
	for elapsed, want := range map[time.Duration]string{
		0:                "[0s] 3 of 2,000 done (1 failed), fetch 1, verify 0, push 1",
		90 * time.Second: `[1m30s] 3 of 2,000 done (1 failed), longest: slow\x1b in the push for 1m30s, fetch 1, verify 0, push 1`,
	} {
		if got := m.line(elapsed); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// screen is a terminal that knows only carriage return and line feed.
type screen struct {
	done   string
	line   []byte
	column int
}

func (s *screen) Fd() uintptr { return ^uintptr(0) }

func (s *screen) Write(p []byte) (int, error) {
	for _, c := range p {
		switch {
		case c == '\r':
			s.column = 0
		case c == '\n':
			*s = screen{done: s.String() + "\n"}
		case s.column < len(s.line):
			s.line[s.column] = c
			s.column++
		default:
			s.line = append(s.line, c)
			s.column++
		}
	}
	return len(p), nil
}

func (s *screen) String() string { return s.done + strings.TrimRight(string(s.line), " ") }

func TestLiveLineStaysBelowResults(t *testing.T) {
	var s screen
	m := newMeter(&s, true)
	m.timer = time.NewTimer(time.Hour)
	expect := func(want string) {
		t.Helper()
		if s.String() != want {
			t.Fatalf("the screen shows %q, want %q", &s, want)
		}
	}
	m.show(time.Second)
	expect("")
	fill(m)
	m.show(time.Second)
	if _, err := (sharedTerminal{&s, m}).Write([]byte("result\n")); err != nil {
		t.Fatal(err)
	}
	expect("result\n[1s] 3 records (1 failed), 2 roots, 1,201 files, 3.1 MB, 3.0 records/s")
	m.files = 1 << 30
	m.show(time.Hour)
	expect("result\n[1h0m0s] 3 records (1 failed), 2 roots, 1,073,741,824 files, 3.1 MB, 0.0 record")
	m.Stop()
	m.tick()
	expect("result\n")
}

func TestPipeTurnsTheLiveLineOff(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	var s screen
	m := newMeter(&s, true)
	fill(m)
	m.Writer(w)
	m.show(time.Second)
	if s.String() != "" {
		t.Errorf("the screen shows %q", &s)
	}
}
