package report_test

import (
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"wvbatch/internal/report"
	"wvbatch/internal/report/reporttest"
	"wvbatch/internal/report/text"
)

// bulky has a diff of 256 KiB.
func bulky(index int) *report.Result {
	name := fmt.Sprintf("%07d", index)
	return &report.Result{
		Index: index, Root: name, Status: report.Applied, Fingerprint: name,
		Diff:    strings.Repeat(name+"\n", 32<<10),
		Changes: []report.Change{{Path: name, Before: &report.FileState{}, After: &report.FileState{SHA256: name, Size: 1}}},
	}
}

func bulkyResults(count int) (results []*report.Result) {
	for i := range count {
		results = append(results, bulky(i))
	}
	return results
}

func printed(t *testing.T, newPrinter func(io.Writer) report.Printer, results []*report.Result) string {
	var out strings.Builder
	reporttest.Print(t, newPrinter(&out), report.NewSummary("run"), results)
	return out.String()
}

func TestResultsThatWereSetAsideArePrintedWhole(t *testing.T) {
	const count = 48
	want, results := bulkyResults(count), bulkyResults(count)
	var workers sync.WaitGroup
	for i, r := range results {
		r.Changes[0].Path, want[i].Changes[0].Path = "not UTF-8 \xff", "not UTF-8 \xff"
		workers.Go(func() {
			for range 2 {
				if err := r.SetAside(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	workers.Wait()

	inMemory := 0
	for i, r := range results {
		inMemory += len(r.Diff)
		copied := *r
		results[i] = &copied
		r.DropDetails()
		if whole, err := r.Whole(); err != nil || whole.Diff != "" || whole.Changes != nil {
			t.Errorf("result %d keeps what it dropped: %v", i, err)
		}
		if whole, err := copied.Whole(); err != nil || !reflect.DeepEqual(whole, want[i]) {
			t.Errorf("the copy of result %d differs: %v", i, err)
		}
	}
	if inMemory > 8<<20 {
		t.Errorf("%d bytes stay in memory", inMemory)
	}
	newText := func(w io.Writer) report.Printer { return text.New(w, text.Options{}) }
	for _, newPrinter := range []func(io.Writer) report.Printer{report.NewJSON, newText} {
		if printed(t, newPrinter, results) != printed(t, newPrinter, want) {
			t.Errorf("%T prints them differently", newPrinter(io.Discard))
		}
	}
}

func TestALargeReportDoesNotStayInMemory(t *testing.T) {
	stored := printed(t, report.NewJSON, bulkyResults(128))
	before := reporttest.RetainedHeap()
	reports, err := report.Read(strings.NewReader(stored))
	if err != nil {
		t.Fatal(err)
	}
	if grown := reporttest.RetainedHeap() - before; grown > 12<<20 {
		t.Errorf("32 MiB of diffs left %d bytes in memory", grown)
	}
	if printed(t, report.NewJSON, reports[0].Results) != stored {
		t.Error("it is printed differently")
	}
}

func TestOnlyLargeDetailsThatAreKeptNeedAFile(t *testing.T) {
	small, large := printed(t, report.NewJSON, bulkyResults(4)), printed(t, report.NewJSON, bulkyResults(40))
	reporttest.SetTempDir(t, filepath.Join(t.TempDir(), "missing"))
	if _, err := report.Read(strings.NewReader(small)); err != nil {
		t.Error("a small report:", err)
	}
	if _, err := report.ReadApprovals(strings.NewReader(large)); err != nil {
		t.Error("approvals:", err)
	}
	if _, err := report.SkimFiles([]string{"-"}, strings.NewReader(large)); err != nil {
		t.Error("skimming:", err)
	}
	if _, err := report.Read(strings.NewReader(large)); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Error("a large report:", err)
	}
}
