package batch

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wvbatch/internal/report"
	"wvbatch/internal/tree"
	"wvbatch/plan"
)

func job(root string) string {
	return fmt.Sprintf(`{"root":%q,"plan":{"schemaVersion":%q,"operation":"x","operations":[{"kind":"create","value":{"path":"a","contents":""}}]}}`+"\n", root, plan.Schema)
}

func inputOf(t *testing.T, roots ...string) string {
	var text strings.Builder
	for _, root := range roots {
		text.WriteString(job(root))
	}
	name := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(name, []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	return name
}

func statusesOf(ctx context.Context, t *testing.T, options Options, input string) (statuses []report.Status) {
	options.Workers, options.Base = 3, t.TempDir()
	out := Output{Emit: func(task *Task) error {
		if task.Index != len(statuses) {
			t.Errorf("result %d came at place %d", task.Index, len(statuses))
		}
		statuses = append(statuses, task.Status)
		return nil
	}}
	if err := Run(ctx, []string{input}, options, out, report.NewSummary("test")); err != nil {
		t.Fatal(err)
	}
	return statuses
}

func TestRelatedRootsRunInOrder(t *testing.T) {
	var roots []string
	for i := range 600 {
		roots = append(roots, []string{"a", "a/b", "./a/b/", "a/c", "ab", "d", "."}[i*i/3%7])
	}
	var mu sync.Mutex
	finished := map[int]bool{}
	statusesOf(t.Context(), t, Options{Action: func(_ context.Context, task *Task) error {
		runtime.Gosched()
		mu.Lock()
		defer mu.Unlock()
		for i, root := range roots[:task.Index] {
			a, b := filepath.ToSlash(filepath.Join("top", root)), filepath.ToSlash(filepath.Join("top", task.Root))
			if (tree.Within(a, b) || tree.Within(b, a)) && !finished[i] {
				t.Errorf("record %d for %s ran before record %d for %s", task.Index, b, i, a)
			}
		}
		finished[task.Index] = true
		return nil
	}}, inputOf(t, roots...))
	if len(finished) != len(roots) {
		t.Errorf("%d of %d records ran", len(finished), len(roots))
	}
}

// Each action waits for the other, so this ends only if they run at once.
func TestOtherRootsRunAtTheSameTime(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	got := statusesOf(t.Context(), t, Options{Action: func(_ context.Context, task *Task) error {
		both.Done()
		both.Wait()
		task.Status = report.Applied
		return nil
	}}, inputOf(t, "a", "ab"))
	if !slices.Equal(got, []report.Status{report.Applied, report.Applied}) {
		t.Errorf("got %v", got)
	}
}

func TestFailures(t *testing.T) {
	action := func(_ context.Context, task *Task) error {
		switch task.Status = report.Applied; task.Root {
		case "bad":
			return errors.New("failed")
		case "bug":
			panic("bug")
		}
		return nil
	}
	input := inputOf(t, "a", "bad", "b", "bad/", "bad/inner", "bug", "c")
	for failFast, want := range map[bool]string{
		false: "[applied failed applied skipped applied failed applied]",
		true:  "[applied failed skipped skipped skipped skipped skipped]",
	} {
		if got := fmt.Sprint(statusesOf(t.Context(), t, Options{Action: action, FailFast: failFast}, input)); got != want {
			t.Errorf("with fail-fast %v: got %s, want %s", failFast, got, want)
		}
	}
}

func TestDamagedGzipNeverRuns(t *testing.T) {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.NoCompression)
	fmt.Fprint(w, job("hello"))
	w.Close()
	name := filepath.Join(t.TempDir(), "input.gz")
	if err := os.WriteFile(name, bytes.Replace(zipped.Bytes(), []byte("hello"), []byte("jello"), 1), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := CheckInputs([]string{name}); !errors.Is(err, gzip.ErrChecksum) {
		t.Errorf("got %v", err)
	}
}

func TestResultsComeBeforeTheInputEndsAndHoldItBack(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = reader
	const total = 20_000
	firstSeen := make(chan struct{})
	var written atomic.Int64
	go func() {
		defer writer.Close()
		for i := range total {
			if _, err := writer.WriteString(job("a")); err != nil {
				return
			}
			if written.Add(1); i == 0 {
				<-firstSeen
			}
		}
	}()
	emitted, lead := int64(0), int64(0)
	err = Run(t.Context(), []string{Stdin}, Options{Workers: 2}, Output{Emit: func(*Task) error {
		if emitted++; emitted == 1 {
			close(firstSeen)
			time.Sleep(200 * time.Millisecond) // a slow consumer
		}
		lead = max(lead, written.Load()-emitted)
		return nil
	}}, report.NewSummary("test"))
	if err != nil || emitted != total || lead > total/4 {
		t.Errorf("got %v after %d results; the input was up to %d records ahead", err, emitted, lead)
	}
}
