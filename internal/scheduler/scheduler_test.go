package scheduler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

func job(root string) string {
	return fmt.Sprintf(`{"root":%q,"plan":{"schemaVersion":%q,"operation":"x","operations":[{"kind":"create","value":{"path":"a","contents":""}}]}}`+"\n", root, plan.Schema)
}

func inputOf(roots ...string) string {
	var text strings.Builder
	for _, root := range roots {
		text.WriteString(job(root))
	}
	return text.String()
}

func inputsOf(r io.Reader) []Input {
	return []Input{{Name: "input", Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(r), nil }}}
}

func recordsOf(t *testing.T, input string) Records {
	return Records{Inputs: inputsOf(strings.NewReader(input)), Workers: 3, Base: t.TempDir()}
}

func statusesOf(t *testing.T, source Source, options Options, work Work) (statuses []report.Status) {
	out := Output{Emit: func(task *Task) error {
		if task.Index != len(statuses) {
			t.Errorf("result %d came at place %d", task.Index, len(statuses))
		}
		statuses = append(statuses, task.Status)
		return nil
	}}
	if err := Run(t.Context(), source, work, options, out, report.NewSummary("test")); err != nil {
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
	statusesOf(t, recordsOf(t, inputOf(roots...)), Options{}, func(_ context.Context, task *Task) error {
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
	})
	if len(finished) != len(roots) {
		t.Errorf("%d of %d records ran", len(finished), len(roots))
	}
}

// Each task waits for the other, so this ends only if they run at once.
func TestOtherRootsRunAtTheSameTime(t *testing.T) {
	for _, source := range []Source{recordsOf(t, inputOf("a", "ab")), Tasks{{}, {}}} {
		var both sync.WaitGroup
		both.Add(2)
		got := statusesOf(t, source, Options{}, func(_ context.Context, task *Task) error {
			both.Done()
			both.Wait()
			task.Status = report.Applied
			return nil
		})
		if !slices.Equal(got, []report.Status{report.Applied, report.Applied}) {
			t.Errorf("got %v", got)
		}
	}
}

func TestTasksAreShardedAndHeldBack(t *testing.T) {
	tasks := make(Tasks, 200)
	for i := range tasks {
		tasks[i].Root = fmt.Sprint("r", i)
	}
	tasks[7].Status = report.Published
	var reports []*report.Report
	for k := range 2 {
		r := &report.Report{Summary: report.NewSummary("test")}
		var out atomic.Int64
		err := Run(t.Context(), tasks, func(_ context.Context, task *Task) error {
			task.Status = report.Applied
			if out.Add(1) > 3 {
				t.Error("more than 3 tasks are ahead of the output")
			}
			return nil
		}, Options{Shard: &report.Shard{Index: k + 1, Count: 2}, Ahead: 3}, Output{Emit: func(task *Task) error {
			r.Results = append(r.Results, &task.Result)
			if task.Status == report.Applied {
				out.Add(-1)
			}
			return nil
		}}, r.Summary)
		reports = append(reports, r)
		if err != nil {
			t.Fatal(err)
		}
	}
	if s := report.Merge(reports).Summary; s.Error != "" || s.Counts[report.Applied] != 199 || s.Counts[report.Published] != 1 {
		t.Errorf("the shards together give %+v", s)
	}
}

func TestFailures(t *testing.T) {
	work := func(_ context.Context, task *Task) error {
		task.Status = report.Applied
		switch task.Root {
		case "bad":
			return errors.New("failed")
		case "bug":
			panic("bug")
		}
		return nil
	}
	input := inputOf("a", "bad", "b", "bad/", "bad/inner", "bug", "c")
	for failFast, want := range map[bool]string{
		false: "[applied failed applied skipped applied failed applied]",
		true:  "[applied failed skipped skipped skipped skipped skipped]",
	} {
		if got := fmt.Sprint(statusesOf(t, recordsOf(t, input), Options{FailFast: failFast}, work)); got != want {
			t.Errorf("with fail-fast %v: got %s, want %s", failFast, got, want)
		}
	}
}

func TestResultsComeBeforeTheInputEndsAndHoldItBack(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	const total = 20_000
	firstSeen := make(chan struct{})
	var written atomic.Int64
	go func() {
		defer writer.Close()
		for i := range total {
			if _, err := writer.WriteString(job("a")); err != nil {
				return
			}
			written.Add(1)
			if i == 0 {
				<-firstSeen
			}
		}
	}()
	emitted, lead := int64(0), int64(0)
	err = Run(t.Context(), Records{Inputs: inputsOf(reader), Workers: 2}, nil, Options{}, Output{Emit: func(*Task) error {
		emitted++
		if emitted == 1 {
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
