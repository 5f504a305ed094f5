package track

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"wvbatch/internal/fleet/lifecycle"
	"wvbatch/internal/forge"
	"wvbatch/internal/report"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// Summary is a report's summary, with the totals of the pull requests.
type Summary struct {
	report.Summary
	PullRequests struct {
		Open   int `json:"open"`
		Ready  int `json:"ready"`
		Merged int `json:"merged"`
		Closed int `json:"closed"`
		// Without counts the repositories that have none.
		Without int `json:"without,omitempty"`
	} `json:"pullRequests"`
	obstacles map[string]int
}

func (e *Entry) result(index int) *report.Result {
	r := &report.Result{
		Index: index, Root: e.named.Root, Status: report.Published, Branch: e.published.Branch, Variables: e.named.Variables,
		Remote: e.named.Remote, Base: e.named.Base, DefaultBase: e.named.DefaultBase, Message: strings.Join(e.notes, "; "),
	}
	if e.named.PullRequest != nil {
		e.describe(r)
	}
	if errors.Is(e.err, context.Canceled) {
		r.Status, r.Message = report.Skipped, "interrupted"
	} else if e.err != nil {
		r.Status = report.Failed
		r.Error = &plan.Error{Code: plan.ErrForgeFailed, Phase: plan.PhaseCommit, Message: e.err.Error()}
	}
	r.Mask()
	return r
}

func (e *Entry) describe(r *report.Result) {
	obstacle := e.obstacle()
	pr := &report.PullRequest{
		URL: e.named.PullRequest.URL, Number: e.named.PullRequest.Number, State: unknownState,
		Obstacle: obstacle.Code, Ready: new(e.isReady()),
	}
	r.PullRequest = pr
	// When status reads its own output, that must lead to no merge that these reports would not.
	if latest := e.latest; e.finding() == lifecycle.Change {
		r.BaseCommit = latest.BaseCommit
		r.OwnBaseCommit = latest.OwnBaseCommit
		r.ChangeDigest = latest.ChangeDigest
		r.Fingerprint = latest.Fingerprint
	}
	if e.isPublishedCurrent() || e.is(forge.Merged) {
		r.Commit = e.published.Commit
	}
	if ours := e.contents.Ours; e.isUnreported && e.branch == lifecycle.SameChange && e.finding() == lifecycle.Change {
		r.Commit = e.status.Commit
		r.BaseCommit = e.contents.BaseCommit
		r.ChangeDigest = ours.Digest
	}
	if obstacle.Reason != "" {
		why := strings.TrimSuffix(obstacle.Reason+": "+report.ListSome(obstacle.Details), ": ")
		r.Message = strings.TrimPrefix(r.Message+"; "+why, "; ")
	}
	if e.status != nil {
		pr.State = string(e.status.State)
		pr.Draft = e.status.Draft
	}
	if s := e.status; e.is(forge.Open) {
		pr.Checks = string(s.CheckState())
		pr.Reviews = string(s.Reviews)
		pr.Conflicts = string(s.Conflicts)
		for _, check := range s.ChecksIn(forge.ChecksFailed) {
			pr.FailedChecks = append(pr.FailedChecks, report.Check{Name: check.Name, URL: check.URL})
		}
		pr.AutoMerge = s.MergesByItself
	}
}

const unknownState = "unknown"

// pullRequestOf also serves a repository that could not be asked for its pull request.
func pullRequestOf(r *report.Result) *report.PullRequest {
	return cmp.Or(r.PullRequest, &report.PullRequest{State: unknownState})
}

// Summary counts the pull requests as they were last seen.
func (l *List) Summary() *Summary {
	s := &Summary{Summary: *report.NewSummary("status"), obstacles: map[string]int{}}
	s.PullRequests.Without = l.without
	for _, e := range l.entries {
		r := e.result(0)
		s.Add(r)
		s.Interrupted = s.Interrupted || r.Status == report.Skipped
		switch forge.State(pullRequestOf(r).State) {
		case forge.Open:
			s.PullRequests.Open++
		case forge.Merged:
			s.PullRequests.Merged++
		case forge.Closed:
			s.PullRequests.Closed++
		}
		if e.isReady() {
			s.PullRequests.Ready++
		} else if obstacle := e.obstacle(); obstacle.Reason != "" {
			s.obstacles[obstacle.Reason]++
		}
	}
	return s
}

// WriteJSON writes the list as a report.
func (l *List) WriteJSON(w io.Writer) error {
	for i, e := range l.entries {
		if err := report.WriteLine(w, "result", e.result(i)); err != nil {
			return err
		}
	}
	return report.WriteLine(w, "summary", l.Summary())
}

// WriteText writes a table, with the failed checks below each row, and the totals.
func (l *List) WriteText(w io.Writer) error {
	var table, out bytes.Buffer
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "REPOSITORY\tSTATE\tCHECKS\tREVIEWS\tCONFLICTS\tPULL REQUEST\t")
	below := [][]report.Check{nil} // each line of the table
	for _, e := range l.entries {
		r := e.result(0)
		pr := pullRequestOf(r)
		if pr.Draft && e.is(forge.Open) {
			pr.State = "draft"
		}
		for _, cell := range []string{r.Root, pr.State, pr.Checks, strings.ReplaceAll(pr.Reviews, "_", " "), pr.Conflicts, pr.URL} {
			fmt.Fprintf(columns, "%s\t", words.Line(cmp.Or(cell, "-")))
		}
		if r.Error != nil {
			r.Message = strings.TrimPrefix(r.Message+"; ", "; ") + string(plan.ErrForgeFailed) + ": " + r.Error.Message
		}
		fmt.Fprintln(columns, words.Line(r.Message))
		below = append(below, pr.FailedChecks)
	}
	_ = columns.Flush() // to memory
	for i, line := range slices.Collect(strings.Lines(table.String())) {
		fmt.Fprintln(&out, strings.TrimRight(line, " \n"))
		for _, check := range below[i] {
			fmt.Fprintln(&out, "  failed:", words.Line(strings.TrimSpace(check.Name+"  "+check.URL)))
		}
	}
	l.Summary().writeText(&out)
	_, err := out.WriteTo(w)
	return err
}

func (s *Summary) writeText(w io.Writer) {
	totals := s.PullRequests
	fmt.Fprintf(w, "\n%s: %d open, %d merged, %d closed\n", report.Count(s.Total, "pull request"), totals.Open, totals.Merged, totals.Closed)
	line := func(n int, text string) {
		if n > 0 {
			fmt.Fprintf(w, "  %d %s\n", n, text)
		}
	}
	line(totals.Ready, "ready for --merge")
	for _, obstacle := range slices.Sorted(maps.Keys(s.obstacles)) {
		line(s.obstacles[obstacle], "not ready: "+obstacle)
	}
	line(s.Counts[report.Failed], "failed with "+string(plan.ErrForgeFailed))
	line(s.Counts[report.Skipped], "interrupted: run the same command again to finish")
	if totals.Without > 0 {
		fmt.Fprintln(w, report.Count(totals.Without, "repository"), "without a pull request")
	}
}
