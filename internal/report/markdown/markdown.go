// Package markdown writes a report as the summary of a CI job.
package markdown

import (
	"fmt"
	"io"
	"strings"

	"wvbatch/internal/report"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// These keep a page under the 1 MiB that GitHub allows a job summary. No entry
// begins once the page is full, and none is longer than what is left then.
const (
	fullPage      = 900 << 10
	mostListed    = 100
	longestRow    = 500
	longestOutput = 4 << 10
)

// Write writes a page for a CI job's summary: the counts, the records that need
// attention, and the pull requests. Untrusted text stands in code spans and
// blocks, where it can be no link, image or mention.
func Write(w io.Writer, r *report.Report) error {
	var page strings.Builder
	s := r.Summary
	verdict := "succeeded"
	if s.Failed() {
		verdict = "did not succeed"
	}
	fmt.Fprintf(&page, "## wvbatch %s\n\n%s\n", verdict, codeSpan(s.Headline()))
	if notices := s.Notices(); len(notices) > 0 {
		page.WriteString("\n")
		list(&page, notices, func(notice string) { fmt.Fprintf(&page, "- %s\n", codeSpan(notice)) })
	}
	if len(s.Failures) > 0 {
		page.WriteString("\n| Failures | Code | Meaning |\n|---:|---|---|\n")
		list(&page, s.Causes(), func(code plan.Code) {
			fmt.Fprintf(&page, "| %d | %s | %s |\n", s.Failures[code], cell(string(code)), code.Meaning())
		})
	}
	var failed, skipped, partial []*report.Result
	for _, result := range r.Results {
		switch {
		case result.Status == report.Failed:
			failed = append(failed, result)
		case result.Status == report.Skipped:
			skipped = append(skipped, result)
		case result.IsPartial():
			partial = append(partial, result)
		}
	}
	writeSection(&page, "Failed", failed)
	writeSection(&page, "Skipped", skipped)
	writeSection(&page, "Partial", partial)
	writePullRequests(&page, r.Results)
	_, err := io.WriteString(w, page.String())
	return err
}

func writeSection(page *strings.Builder, title string, results []*report.Result) {
	if len(results) == 0 {
		return
	}
	fmt.Fprintf(page, "\n### %s\n\n", title)
	list(page, results, func(result *report.Result) {
		detail, output := result.Detail()
		fmt.Fprintf(page, "- %s: %s\n", codeSpan(strings.Join(result.Name(), " ")), codeSpan(detail))
		if output == "" {
			return
		}
		if len(output) > longestOutput {
			output = "..." + strings.ToValidUTF8(output[len(output)-longestOutput:], "")
		}
		// An indented block has no closing fence that its text could imitate.
		page.WriteString("\n")
		for line := range strings.Lines(output) {
			fmt.Fprintf(page, "      %s\n", words.Block(strings.TrimRight(line, "\r\n")))
		}
		page.WriteString("\n")
	})
}

// list writes as many entries as there is room for, and counts the rest.
func list[T any](page *strings.Builder, entries []T, write func(T)) {
	listUpTo(page, mostListed, entries, write)
}

func listUpTo[T any](page *strings.Builder, most int, entries []T, write func(T)) {
	for i, entry := range entries {
		if i == most || page.Len() > fullPage {
			fmt.Fprintf(page, "\nand %d more, which the other formats list\n", len(entries)-i)
			return
		}
		write(entry)
	}
}

func codeSpan(text string) string {
	text = words.Line(text)
	if len(text) > longestRow {
		text = strings.ToValidUTF8(text[:longestRow], "") + "..."
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}
