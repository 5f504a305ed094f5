package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"wvbatch/plan"
)

// The phrases here serve every format for people. They hold untrusted text,
// which each format escapes in its own way.

// Count returns a number with its noun, as in "1,200 files".
func Count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// Name says which record this is: its root, its label and its place in the input.
func (r *Result) Name() []string {
	var parts []string
	if r.Root != "" {
		parts = append(parts, r.Root)
	}
	if r.ID != "" {
		parts = append(parts, "["+r.ID+"]")
	}
	if place := r.location(); place != "" {
		parts = append(parts, place)
	}
	return parts
}

func (r *Result) location() string {
	if r.Line == 0 {
		return r.Source
	}
	return fmt.Sprintf("%s:%d", r.Source, r.Line)
}

// Detail says what happened, on one line. What an error's message holds after
// its first line, such as the output of a command, is returned apart.
func (r *Result) Detail() (line, more string) {
	var parts []string
	if r.Status.Succeeded() && r.Operations > 0 {
		parts = append(parts, Count(r.Operations, "operation")+", "+Count(*cmp.Or(r.Edits, new(0)), "edit"))
	}
	if r.Status.Succeeded() && r.IsPartial() {
		parts = append(parts, fmt.Sprintf("PARTIAL (%d uncertain, %d not modified)", r.Uncertainties, r.Omissions))
	}
	if r.Status.Succeeded() && r.Unproven {
		parts = append(parts, "claims COMPLETE, unproven")
	}
	if n := len(r.OutsideLinks); n == 1 {
		parts = append(parts, fmt.Sprintf("the link %q points outside the root", r.OutsideLinks[0]))
	} else if n > 1 {
		parts = append(parts, fmt.Sprintf("%s point outside the root, such as %q", Count(n, "link"), r.OutsideLinks[0]))
	}
	if len(r.Ignored) > 0 {
		parts = append(parts, DescribeIgnored(r.Ignored))
	}
	if r.Branch != "" {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("branch %s %.12s", r.Branch, r.Commit)))
	}
	if pr := r.PullRequest; pr != nil {
		parts = append(parts, fmt.Sprintf("%s (%s)", pr.URL, pr.State))
	}
	isPublished := r.Branch != "" || r.PullRequest != nil
	if r.Action != "" && r.Action != Closed && isPublished {
		parts[len(parts)-1] += " " + string(r.Action)
	}
	if r.UndoID != "" {
		parts = append(parts, "undo ID "+r.UndoID)
	}
	if r.Recovered != nil {
		parts = append(parts, r.Recovered.sentence())
	}
	if r.Message != "" {
		parts = append(parts, r.Message)
	}
	if r.Error != nil {
		if r.Error.RecoveryRequired {
			parts = append(parts, "needs recovery")
		}
		line, more, _ = strings.Cut(r.Error.Error(), "\n")
		parts = append(parts, line)
	}
	return strings.Join(parts, "; "), more
}

// DescribeIgnored tells of new files that git ignores.
func DescribeIgnored(names []string) string {
	return "left out, because git ignores it: " + ListSome(names)
}

// ListSome lists the first few of some names, and counts the rest.
func ListSome(names []string) string {
	const most = 10
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

func (r *Recovery) sentence() string {
	verb := "rolled back"
	if r.Outcome == Committed {
		verb = "finished"
	}
	return strings.TrimSpace(verb + " the interrupted transaction " + r.TransactionID)
}

// Headline is as in "apply: 3 records: 2 applied, 1 failed".
func (s *Summary) Headline() string {
	line := cmp.Or(s.Command, "report")
	if s.Shard != nil {
		line += ", shard " + s.Shard.String()
	}
	noun := "record"
	if s.OfRepositories() {
		noun = "repository"
	}
	line += ": " + Count(s.Total, noun)
	if s.Shard != nil && s.Input != nil {
		line += " of " + humanize.Comma(int64(s.Input.Records))
	}
	separator := ": "
	for _, status := range Statuses() {
		if n := s.Counts[status]; n > 0 {
			line += separator + humanize.Comma(int64(n)) + " " + strings.ReplaceAll(string(status), "_", " ")
			separator = ", "
		}
	}
	return line
}

// Causes lists the codes of the failures, the commonest first.
func (s *Summary) Causes() []plan.Code {
	return slices.SortedFunc(maps.Keys(s.Failures), func(a, b plan.Code) int {
		return cmp.Or(cmp.Compare(s.Failures[b], s.Failures[a]), cmp.Compare(a, b))
	})
}

// Explain says what a cause means, and names a few of the roots that it hit.
func (s *Summary) Explain(code plan.Code) string {
	switch roots := s.failedRoots[code]; {
	case len(roots) > rootsShown:
		return code.Meaning() + " (" + strings.Join(roots[:rootsShown], ", ") + ", ...)"
	case len(roots) > 0:
		return code.Meaning() + " (" + strings.Join(roots, ", ") + ")"
	}
	return code.Meaning()
}

// Notices are what a reader must not miss beyond the counts, a line each.
func (s *Summary) Notices() []string {
	var lines []string
	if line := s.pullRequestLine(); line != "" {
		lines = append(lines, line)
	}
	if s.Partial > 0 {
		lines = append(lines, Count(s.Partial, "PARTIAL plan")+": see uncertainReferences and notModified in each for what is left to do")
	}
	if s.NeedsRecovery() {
		lines = append(lines, Count(s.RecoveryRequired, "root")+" to recover: do what the message of each says, then recover it")
	}
	return append(lines, s.Gaps()...)
}

// Gaps are the reasons why the results may not cover the whole input.
func (s *Summary) Gaps() []string {
	var lines []string
	if s.Interrupted {
		lines = append(lines, "interrupted: run the same command again to finish")
	}
	for line := range strings.Lines(s.Error) {
		lines = append(lines, "incomplete: "+strings.TrimSuffix(line, "\n"))
	}
	return lines
}
