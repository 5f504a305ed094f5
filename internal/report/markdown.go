package report

import (
	"fmt"
	"io"
	"strings"

	"wvbatch/internal/safetext"
)

// These keep a page under the 1 MiB that GitHub allows a job summary.
const (
	mostListed = 100
	longestRow = 500
)

// WriteMarkdown writes a page for a CI job's summary: the counts, then only
// the records that need attention. Untrusted text stands in code spans and
// blocks, where it can be no link, image or mention.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var page strings.Builder
	s := r.Summary
	verdict := "succeeded"
	if s.Failed() {
		verdict = "did not succeed"
	}
	fmt.Fprintf(&page, "## wvbatch %s\n\n%s\n", verdict, codeSpan(s.headline()))
	if notices := s.notices(); len(notices) > 0 {
		page.WriteString("\n")
		for _, notice := range notices {
			fmt.Fprintf(&page, "- %s\n", codeSpan(notice))
		}
	}
	if len(s.Failures) > 0 {
		page.WriteString("\n| Failures | Code | Meaning |\n|---:|---|---|\n")
		for _, code := range s.causes() {
			fmt.Fprintf(&page, "| %d | %s | %s |\n", s.Failures[code], strings.ReplaceAll(codeSpan(string(code)), "|", `\|`), code.Meaning())
		}
	}
	var failed, skipped, partial []*Result
	for _, result := range r.Results {
		switch {
		case result.Status == Failed:
			failed = append(failed, result)
		case result.Status == Skipped:
			skipped = append(skipped, result)
		case result.isPartial():
			partial = append(partial, result)
		}
	}
	writeSection(&page, "Failed", failed)
	writeSection(&page, "Skipped", skipped)
	writeSection(&page, "Partial", partial)
	_, err := io.WriteString(w, page.String())
	return err
}

func writeSection(page *strings.Builder, title string, results []*Result) {
	if len(results) == 0 {
		return
	}
	fmt.Fprintf(page, "\n### %s\n\n", title)
	for _, result := range results[:min(len(results), mostListed)] {
		detail, more := result.detail()
		fmt.Fprintf(page, "- %s: %s\n", codeSpan(strings.Join(result.name(), " ")), codeSpan(detail))
		if more != "" {
			// An indented block has no closing fence that its text could imitate.
			page.WriteString("\n")
			for line := range strings.Lines(more) {
				fmt.Fprintf(page, "      %s\n", safetext.Block(strings.TrimRight(line, "\r\n")))
			}
			page.WriteString("\n")
		}
	}
	if rest := len(results) - mostListed; rest > 0 {
		fmt.Fprintf(page, "- and %d more, which the other formats list\n", rest)
	}
}

func codeSpan(text string) string {
	text = safetext.Line(text)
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
