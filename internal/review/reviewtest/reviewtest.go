// Package reviewtest makes diffs and runs for the tests of the review.
package reviewtest

import (
	"slices"
	"testing"

	"wvbatch/internal/report"
	"wvbatch/internal/text/unidiff"
	"wvbatch/plan"
)

// Edit returns the diff of one file.
func Edit(path, before, after string) string {
	return Diff(unidiff.File{OldPath: path, NewPath: path, Old: []byte(before), New: []byte(after)})
}

// Diff returns what a run reports for some files.
func Diff(files ...unidiff.File) string {
	var patch unidiff.Patch
	for _, file := range files {
		patch = append(patch, unidiff.Compare(file)...)
	}
	return patch.Text()
}

// Applied returns the result of a run, whose digest goes by the diff.
func Applied(root, diff string) *report.Result {
	return &report.Result{Root: root, Remote: "https://example.com/" + root, Base: "main", Status: report.Applied, ChangeDigest: plan.Hash([]byte(diff)), Diff: diff}
}

// Failed returns the result of a run.
func Failed(root string, code plan.Code, message string) *report.Result {
	return &report.Result{Root: root, Status: report.Failed, Error: &plan.Error{Code: code, Message: message}}
}

// Report numbers the results, and gives them a summary.
func Report(results ...*report.Result) *report.Report {
	r := &report.Report{Results: results, Summary: report.NewSummary("run")}
	for i, result := range results {
		result.Index = i
		r.Summary.Add(result)
	}
	return r
}

// Equal ends the test unless it has got these lines.
func Equal(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("\n got %q\nwant %q", got, want)
	}
}
