package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"wvbatch/internal/safetext"
	"wvbatch/internal/terminal"
	"wvbatch/internal/unidiff"
)

// TextOptions shape a report for people.
type TextOptions struct {
	// Diff gives the printer's writer to the diffs alone, and sends the rest of
	// the report to Stderr. A terminal gets each plan's diff as it comes. Anything
	// else gets one diff for git apply, just before the summary.
	Diff   bool
	Stderr io.Writer
}

type textPrinter struct {
	lines output
	diffs output // no writer unless diffs are wanted
	// series holds the diffs for a file or a pipe until the last plan is known.
	series unidiff.Series
}

// NewText returns a printer for people. Each record gets a line that makes
// sense alone, and each result is one Write to each writer.
func NewText(w io.Writer, options TextOptions) Printer {
	if options.Diff {
		return &textPrinter{lines: newOutput(options.Stderr), diffs: newOutput(w)}
	}
	return &textPrinter{lines: newOutput(w)}
}

func (p *textPrinter) Result(r *Result) error {
	fields := r.name()
	if r.Status == Valid {
		fields = append(fields, r.Fingerprint)
	}
	detail, more := r.detail()
	if detail != "" {
		fields = append(fields, detail)
	}
	var text strings.Builder
	status := p.lines.paint(statusColor(r.Status), fmt.Sprintf("%-7s", r.Status))
	fmt.Fprintf(&text, "%s  %s\n", status, safetext.Line(strings.Join(fields, "  ")))
	for line := range strings.Lines(more) {
		// The bar keeps a line from passing for a result, or for a command to a CI runner.
		fmt.Fprintf(&text, "    | %s\n", safetext.Block(strings.TrimRight(line, "\r\n")))
	}
	for _, change := range r.Changes {
		fmt.Fprintf(&text, "    %s\n", safetext.Line(fmt.Sprintf("%s  %s  %s -> %s",
			change.Kind, change.Path, change.Before.brief(), change.After.brief())))
	}
	if err := p.lines.write(text.String()); err != nil || p.diffs.w == nil || r.Diff == "" {
		return err
	}
	if p.diffs.terminal {
		return p.diffs.write(p.diffs.showDiff(r.Diff))
	}
	p.series.Add(r.Diff)
	return nil
}

func (f *FileState) brief() string {
	if f == nil {
		return "none"
	}
	return fmt.Sprintf("%.12s (%s)", f.SHA256, humanize.Bytes(uint64(f.Size)))
}

func (p *textPrinter) Summary(s *Summary) error {
	if p.diffs.w != nil {
		if err := p.series.Flush(p.diffs.w); err != nil {
			return err
		}
	}
	var text strings.Builder
	fmt.Fprintln(&text, p.lines.paint(bold, safetext.Line(s.headline())))
	for _, code := range s.causes() {
		line := code.Meaning()
		if roots := s.failedRoots[code]; len(roots) > rootsShown {
			line += " (" + strings.Join(roots[:rootsShown], ", ") + ", ...)"
		} else if len(roots) > 0 {
			line += " (" + strings.Join(roots, ", ") + ")"
		}
		fmt.Fprintf(&text, "%7s  %s: %s\n", humanize.Comma(int64(s.Failures[code])),
			p.lines.paint(red, safetext.Line(string(code))), safetext.Line(line))
	}
	for _, notice := range s.notices() {
		fmt.Fprintln(&text, p.lines.paint(yellow, safetext.Line(notice)))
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

func statusColor(status Status) color {
	switch status {
	case Failed:
		return red
	case Skipped:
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
		text.WriteString(o.paint(c, safetext.Block(strings.TrimSuffix(line, "\n"))))
		text.WriteByte('\n')
	}
	return text.String()
}
