package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"wvbatch/internal/report"
)

func labelled(root string, label int) string {
	return strings.Replace(job(root), `"x"`, fmt.Sprintf(`"%d"`, label), 1)
}

func laterLabels(task *Task) (labels []string, err error) {
	for p, err := range task.Later {
		if err != nil {
			return labels, err
		}
		labels = append(labels, p.Summary().Label)
	}
	return labels, nil
}

// The first task keeps the window full while it reads to the end of the input.
func TestLaterSeesPastAFullWindow(t *testing.T) {
	const total = 3000
	var input strings.Builder
	want := map[string][]string{}
	for i := range total {
		root := []string{"a", "b", "c"}[i*i%5%3]
		input.WriteString(labelled(root, i))
		want[root] = append(want[root], fmt.Sprint(i))
	}
	input.WriteString(`{"root":"d","plan":{}}` + "\n")
	got := statusesOf(t, recordsOf(t, input.String()), Options{}, func(_ context.Context, task *Task) error {
		label := task.Plan.Summary().Label
		task.Status = report.Applied
		if label != fmt.Sprint(task.Index) || task.Line != task.Index+1 {
			t.Errorf("record %d has the plan %s of line %d", task.Index, label, task.Line)
		}
		if task.Index%1400 < 2 {
			rest := want[task.Root][slices.Index(want[task.Root], label)+1:]
			if later, err := laterLabels(task); err != nil || !slices.Equal(later, rest) {
				t.Errorf("record %d sees %d later plans and %v, want %d", task.Index, len(later), err, len(rest))
			}
		}
		return nil
	})
	if len(got) != total+1 || slices.Index(got, report.Failed) != total {
		t.Errorf("%d results, the first failure at %d", len(got), slices.Index(got, report.Failed))
	}
}

func TestLaterTellsOfRecordsThatMayBeMissing(t *testing.T) {
	for rest, want := range map[string]string{
		labelled("a", 1): "[1] <nil>",
		`{"root":"b","plan":{}}` + "\n" + labelled("a", 1): "[1] <nil>",
		`{"root":"a","plan":{}}` + "\n" + labelled("a", 1): "[] input:2 failed",
		"{]\n" + labelled("a", 1):                          "[1] input:2 failed",
	} {
		statusesOf(t, recordsOf(t, labelled("a", 0)+rest), Options{}, func(_ context.Context, task *Task) error {
			if labels, err := laterLabels(task); task.Index == 0 && fmt.Sprint(labels, err) != want {
				t.Errorf("before %s: got %v %v, want %s", rest, labels, err, want)
			}
			return nil
		})
	}
}

func TestLaterCannotParkWithoutATemporaryDirectory(t *testing.T) {
	records := recordsOf(t, strings.Repeat(job("a"), 1100))
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, records.Base+"/missing")
	}
	got := statusesOf(t, records, Options{}, func(_ context.Context, task *Task) error {
		_, err := laterLabels(task)
		return err
	})
	if len(got) != 1100 || got[0] != report.Failed || got[1099] != report.Skipped {
		t.Errorf("%d results, from %s to %s", len(got), got[0], got[len(got)-1])
	}
}
