// Package reporttest has sample results for the tests of the report formats.
package reporttest

import (
	"runtime"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"wvbatch/internal/report"
	"wvbatch/plan"
)

// Sample returns results of several kinds.
func Sample() []*report.Result {
	return []*report.Result{
		{Index: 0, Source: "plans.jsonl", Line: 1, Root: "services/billing", ID: "é", Status: report.Ready, Fingerprint: "f0", Operations: 1, Edits: new(4000),
			Completeness: plan.Partial, Omissions: 2, Diff: "diff --git a/a b/a\n+\x1b\n",
			Changes: []report.Change{{Path: "a", Kind: plan.KindCreate, After: &report.FileState{SHA256: "0123456789abcdef", Size: 2000}}}},
		{Index: 1, Source: "plans.jsonl", Line: 2, Root: "web", Status: report.Failed, Fingerprint: "f1",
			Error: &plan.Error{Code: plan.ErrVerifyFailed, Phase: plan.PhaseCommit, Message: "it failed:\n::error::x\r\n\tmore", OperationIndex: new(0)}},
		{Index: 2, Source: "plans.jsonl", Line: 3, Root: "web", Status: report.Skipped, Fingerprint: "f2", Message: "an earlier record failed"},
		{Index: 3, Source: "plans.jsonl", Line: 4, Root: ".", Status: report.AlreadyApplied, Fingerprint: "f3", Recovered: &report.Recovery{TransactionID: "t1", Outcome: report.Committed}},
	}
}

// Print prints a whole report.
func Print(t interface{ Fatal(...any) }, p report.Printer, summary *report.Summary, results []*report.Result) {
	for _, r := range results {
		summary.Add(r)
		if err := p.Result(r); err != nil {
			t.Fatal(err)
		}
	}
	if err := p.Summary(summary); err != nil {
		t.Fatal(err)
	}
}

// Expect compares two texts.
func Expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// AnyText draws text that needs escaping in some format.
var AnyText = rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{
	"a", "é", "😀", "\x00", "\x1b", "\x7f", "\u0085", "\u009b", "\u202e", "\u2028", "\uffff", "\xff", "\xe2\x80", "\n", "\r", `"`, `\`, "<", "&", "|", "`", "]]>",
})), func(parts []string) string { return strings.Join(parts, "") })

// FilledWith returns a result with the text in every member.
func FilledWith(text string) []*report.Result {
	return []*report.Result{{Source: text, Root: text, ID: text, Status: report.Failed, Message: text, Diff: text,
		Changes: []report.Change{{Path: text}}, Error: &plan.Error{Code: plan.Code(text), Message: text}}}
}

// Inert reports whether output is safe on a terminal.
func Inert(output string) bool {
	return utf8.ValidString(output) && !strings.ContainsFunc(output, func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	})
}

// Whole returns the report of a check with these results.
func Whole(results []*report.Result) *report.Report {
	r := &report.Report{Results: results, Summary: report.NewSummary("check")}
	for _, result := range results {
		r.Summary.Add(result)
	}
	return r
}

// RetainedHeap returns the size of what is reachable.
func RetainedHeap() int64 {
	runtime.GC()
	runtime.GC() // a pool takes two cycles to empty
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// SetTempDir sets the directory of spools, on every system.
func SetTempDir(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}
