// Package text prints a report for people, on a terminal or in a log.
package text

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"wvbatch/internal/report"
	"wvbatch/internal/text/unidiff"
	"wvbatch/internal/ui/terminal"
	"wvbatch/internal/ui/words"
)

// Options shape a report for people.
type Options struct {
	// Diff gives the printer's writer to the diffs alone, and sends the rest of
	// the report to Stderr. A terminal gets each plan's diff as it comes. Anything
	// else gets one diff for git apply, just before the summary.
	Diff   bool
	Stderr io.Writer
}

type printer struct {
	lines output
	diffs output // no writer unless diffs are wanted
	// series holds the diffs for a file or a pipe until the last plan is known.
	series unidiff.Series
}

// New returns a printer for people. Each record gets a line that makes
// sense alone, and each result is one Write to each writer.
func New(w io.Writer, options Options) report.Printer {
	if options.Diff {
		return &printer{lines: newOutput(options.Stderr), diffs: newOutput(w)}
	}
	return &printer{lines: newOutput(w)}
}

func (p *printer) Result(r *report.Result) error {
	r, err := r.Whole()
	if err != nil {
		return err
	}
	fields := r.Name()
	if r.Status == report.Valid {
		fields = append(fields, r.Fingerprint)
	}
	detail, more := r.Detail()
	if detail != "" {
		fields = append(fields, detail)
	}
	var text strings.Builder
	status := p.lines.paint(statusColor(r.Status), fmt.Sprintf("%-7s", r.Status))
	fmt.Fprintf(&text, "%s  %s\n", status, words.Line(strings.Join(fields, "  ")))
	for line := range strings.Lines(more) {
		// The bar keeps a line from passing for a result, or for a command to a CI runner.
		fmt.Fprintf(&text, "    | %s\n", words.Block(strings.TrimRight(line, "\r\n")))
	}
	for _, change := range r.Changes {
		fmt.Fprintf(&text, "    %s\n", words.Line(fmt.Sprintf("%s  %s  %s -> %s",
			change.Kind, change.Path, brief(change.Before), brief(change.After))))
	}
	if err := p.lines.write(text.String()); err != nil || p.diffs.w == nil {
		return err
	}
	return p.diff(r)
}

func (p *printer) diff(r *report.Result) error {
	isOfRepository := r.Remote != "" // and so complete in itself
	switch {
	case isOfRepository && p.diffs.terminal:
		return p.diffs.write(p.diffs.showDiff(r.Diff))
	case isOfRepository:
		return p.diffs.write(r.Diff)
	case len(r.Patch) == 0:
		return nil
	case p.diffs.terminal:
		return p.diffs.write(p.diffs.showDiff(string(r.Patch.Bytes())))
	}
	p.series.AddPatch(r.Patch)
	return nil
}

func brief(f *report.FileState) string {
	if f == nil {
		return "none"
	}
	if f.Symlink {
		return "link to " + strconv.Quote(f.Target)
	}
	about := humanize.Bytes(uint64(f.Size))
	if f.Executable {
		about += ", executable"
	}
	return fmt.Sprintf("%.12s (%s)", f.SHA256, about)
}

func (p *printer) Summary(s *report.Summary) error {
	if p.diffs.w != nil {
		if err := p.series.Flush(p.diffs.w); err != nil {
			return err
		}
	}
	var text strings.Builder
	fmt.Fprintln(&text, p.lines.paint(bold, words.Line(s.Headline())))
	for _, code := range s.Causes() {
		line := s.Explain(code)
		fmt.Fprintf(&text, "%7s  %s: %s\n", humanize.Comma(int64(s.Failures[code])),
			p.lines.paint(red, words.Line(string(code))), words.Line(line))
	}
	for _, notice := range s.Notices() {
		fmt.Fprintln(&text, p.lines.paint(yellow, words.Line(notice)))
	}
	return p.lines.write(text.String())
}

type color string

const (
	plain  color = ""
	bold   color = "1"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
	cyan   color = "36"
)

func statusColor(status report.Status) color {
	switch status {
	case report.Failed:
		return red
	case report.Skipped:
		return yellow
	}
	return green
}

type output struct {
	w                io.Writer
	terminal, colors bool
}

func newOutput(w io.Writer) output { return output{w, terminal.Is(w), terminal.Colors(w)} }

func (o output) write(text string) error {
	_, err := io.WriteString(o.w, text)
	return err
}

func (o output) paint(c color, text string) string {
	if !o.colors || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// showDiff makes a diff safe and easy to read on a terminal.
func (o output) showDiff(diff string) string {
	var text strings.Builder
	inHeader := false
	for line := range strings.Lines(diff) {
		c := plain
		switch {
		case strings.HasPrefix(line, "@@"):
			c, inHeader = cyan, false
		case inHeader || strings.HasPrefix(line, "diff "):
			c, inHeader = bold, true
		case line[0] == '-':
			c = red
		case line[0] == '+':
			c = green
		}
		text.WriteString(o.paint(c, words.Block(strings.TrimSuffix(line, "\n"))))
		text.WriteByte('\n')
	}
	return text.String()
}
