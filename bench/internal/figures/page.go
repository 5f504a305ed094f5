package figures

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Topic is a table of the published page.
type Topic struct {
	Title string
	Lines []Line
}

// Line shows the row with this ID under a plain description of its work.
type Line struct{ ID, Work string }

// Markdown returns the topics' tables, and the machines that they come from.
// Rows without figures are left out.
func (r *Results) Markdown(topics []Topic) string {
	var shown []int
	for _, topic := range topics {
		for _, line := range topic.Lines {
			if row, in := r.find(line.ID); in >= 0 && row.measured() && !slices.Contains(shown, in) {
				shown = append(shown, in)
			}
		}
	}
	var out strings.Builder
	for _, topic := range topics {
		t := table{topic.Title, [][]string{{"Work", "wvbatch", "Against", "Result", "Busy cores", "Target", "Run"}}}
		for _, line := range topic.Lines {
			if row, in := r.find(line.ID); in >= 0 && row.measured() {
				t.lines = append(t.lines, append(row.pageCells(line.Work), runName(shown, in)))
			}
		}
		t.writeMarkdown(&out)
	}
	r.machines(shown).writeMarkdown(&out)
	return out.String()
}

func (r Row) pageCells(work string) []string {
	against := ""
	target := r.targetText()
	if len(r.Peer.Seconds) > 0 {
		against = r.Peer.Label + ": " + duration(r.Peer.best())
	}
	if target != "" {
		target += ", " + strings.ToLower(string(r.Verdict()))
	}
	return []string{work, duration(r.Subject.best()), against, r.resultText(), r.coresText(), target}
}

// runName numbers the runs that are shown, unless there is only one.
func runName(shown []int, run int) string {
	if len(shown) == 1 {
		return ""
	}
	return strconv.Itoa(1 + slices.Index(shown, run))
}

func (r *Results) machines(shown []int) table {
	t := table{"Machine", [][]string{append([]string{"Part"}, make([]string, len(shown))...)}}
	for column, run := range shown {
		t.lines[0][1+column] = strings.TrimSpace("Run " + runName(shown, run))
		for _, fact := range r.Runs[run].Machine {
			at := slices.IndexFunc(t.lines, func(line []string) bool { return line[0] == fact.Name })
			if at < 0 {
				at = len(t.lines)
				t.lines = append(t.lines, append([]string{fact.Name}, make([]string, len(shown))...))
			}
			t.lines[at][1+column] = fact.Value
		}
	}
	return t
}

func (t table) writeMarkdown(out *strings.Builder) {
	if len(t.lines) == 1 {
		return
	}
	t.dropEmptyColumns()
	escape := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "\n", " ")
	fmt.Fprintf(out, "\n### %s\n\n", t.title)
	for i, line := range t.lines {
		for _, cell := range line {
			fmt.Fprintf(out, "| %s ", escape.Replace(cell))
		}
		fmt.Fprintln(out, "|")
		if i == 0 {
			fmt.Fprintln(out, strings.Repeat("|---", len(line))+"|")
		}
	}
}

// The lines of a page between which ReplaceSection writes.
const (
	beginMark = "<!-- begin figures -->\n"
	endMark   = "<!-- end figures -->\n"
)

// ReplaceSection returns a page with new text in its marked section.
func ReplaceSection(page, text string) (string, error) {
	before, rest, _ := strings.Cut(page, beginMark)
	_, after, found := strings.Cut(rest, endMark)
	if !found {
		return "", fmt.Errorf("the page needs the line %q, and later the line %q", beginMark, endMark)
	}
	return before + beginMark + text + endMark + after, nil
}
