package figures

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// A table's first line names its columns.
type table struct {
	title string
	lines [][]string
}

// WriteText prints the run for a terminal.
func (r *Run) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, t := range r.tables() {
		fmt.Fprintf(out, "%s\n", t.title)
		for _, line := range t.lines {
			fmt.Fprintf(out, "  %s\n", strings.Join(line, "\t"))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out, r.summary())
	if r.Small {
		fmt.Fprintln(out, "The inputs were small, so the figures and verdicts mean nothing.")
	}
	return out.Flush()
}

func (r *Run) summary() string {
	return fmt.Sprintf("Targets: %d met, %d missed. Rows without figures: %d skipped, %d failed.",
		r.Count(Met), r.Count(Missed), r.Count(Skipped), r.Count(Failed))
}

func (r *Run) tables() []table {
	machine := table{"Machine", [][]string{{"Part", "Value"}}}
	for _, fact := range r.Machine {
		machine.lines = append(machine.lines, []string{fact.Name, fact.Value})
	}
	inputs := table{"Inputs", [][]string{{"Input", "Size", "Records", "Operations", "Edits"}}}
	for _, in := range r.Inputs {
		count := func(n int) string { return humanize.Comma(int64(n)) }
		inputs.lines = append(inputs.lines, []string{
			in.Name, humanize.Bytes(uint64(in.Bytes)), count(in.Records), count(in.Operations), count(in.Edits),
		})
	}
	absent := table{"Rows without figures", [][]string{{"Row", "Why"}}}
	var tables []table
	for _, row := range r.Rows {
		if len(tables) == 0 || tables[len(tables)-1].title != row.Section {
			tables = append(tables, table{row.Section, [][]string{rowHeader}})
		}
		section := &tables[len(tables)-1]
		section.lines = append(section.lines, row.cells())
		if !row.measured() {
			absent.lines = append(absent.lines, []string{row.ID, cmp.Or(row.Failed, row.Skipped)})
		}
	}
	for i := range tables {
		tables[i].dropEmptyColumns()
	}
	tables = append([]table{machine, inputs}, append(tables, absent)...)
	return slices.DeleteFunc(tables, func(t table) bool { return len(t.lines) == 1 })
}

func (t table) dropEmptyColumns() {
	for column := len(t.lines[0]) - 1; column >= 0; column-- {
		if slices.ContainsFunc(t.lines[1:], func(line []string) bool { return line[column] != "" }) {
			continue
		}
		for i, line := range t.lines {
			t.lines[i] = slices.Concat(line[:column], line[column+1:])
		}
	}
}

var rowHeader = []string{"Row", "Subject", "Time", "Peer", "Peer's time", "Result", "By medians", "Busy cores", "Target", "Verdict"}

func (r Row) cells() []string {
	var byMedians string
	if r.measured() && len(r.Peer.Seconds) > 0 {
		_, median := r.values()
		byMedians = significant(median) + "×"
	}
	return []string{
		r.ID, r.Subject.Label, r.Subject.timeAndRate(), r.Peer.Label, r.Peer.timeAndRate(),
		r.resultText(), byMedians, r.coresText(), r.targetText(), string(r.Verdict()),
	}
}

func (r Row) resultText() string {
	if !r.measured() {
		return ""
	}
	switch best, _ := r.values(); r.Measure {
	case Speedup:
		return significant(best) + "× as fast"
	case Cost:
		return significant(best) + "× the time"
	case Memory:
		return significant(best/mib) + " MiB"
	default:
		return ""
	}
}

func (r Row) coresText() string {
	subject, subjectKnown := r.Subject.busyCores()
	peer, peerKnown := r.Peer.busyCores()
	if !subjectKnown || !peerKnown {
		return ""
	}
	return fmt.Sprintf("%.1f and %.1f", subject, peer)
}

const mib = 1 << 20

func (r Row) targetText() string {
	switch {
	case r.Target == 0:
		return ""
	case r.Measure == Speedup:
		return fmt.Sprintf("≥ %g×", r.Target)
	case r.Measure == Memory:
		return fmt.Sprintf("≤ %g MiB", r.Target/mib)
	case r.Measure == Time:
		return fmt.Sprintf("≤ %g s", r.Target)
	default:
		return fmt.Sprintf("≤ %g×", r.Target)
	}
}

func (s Series) timeAndRate() string {
	switch {
	case len(s.Seconds) == 0:
		return ""
	case s.Bytes == 0:
		return duration(s.best())
	default:
		return fmt.Sprintf("%s, %s MB/s", duration(s.best()), significant(float64(s.Bytes)/1e6/s.best()))
	}
}

func duration(seconds float64) string {
	switch {
	case seconds >= 1:
		return significant(seconds) + " s"
	case seconds >= 1e-3:
		return significant(seconds*1e3) + " ms"
	default:
		return significant(seconds*1e6) + " µs"
	}
}

// significant keeps three digits of a positive value, and never an exponent.
func significant(value float64) string {
	decimals := min(max(2-math.Floor(math.Log10(value)), 0), 6)
	return fmt.Sprintf("%.*f", int(decimals), value)
}
