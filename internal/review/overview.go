package review

// The part of a page's data that does not grow with the diffs.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/report"
	"wvbatch/internal/review/decision"
)

// Overview is what a page starts with.
type Overview struct {
	Warnings []string `json:"warnings"`
	Next     string   `json:"next,omitempty"`
	TakeIn   string   `json:"takeIn,omitempty"`
	Repos    []*Row   `json:"repos"`
	Causes   []Cause  `json:"causes"`

	Groups      int `json:"groups"`
	NovelGroups int `json:"novelGroups"`
	PageSize    int `json:"pageSize"`
}

// Row is what a page knows of a repository before it is opened.
type Row struct {
	Name   string        `json:"name"`
	Status report.Status `json:"status"`
	// Subject is left out if there is nothing to decide.
	Subject     decision.Subject `json:"subject,omitzero"`
	Novelty     decision.Novelty `json:"novelty,omitempty"`
	Warnings    []Warning        `json:"warnings,omitempty"`
	Notes       []string         `json:"notes,omitempty"`
	PullRequest string           `json:"pullRequest,omitempty"`
	Failure     string           `json:"failure,omitempty"`

	Files   int `json:"files"`
	Removed int `json:"removed"`
	Added   int `json:"added"`
}

// Warning is something that a reviewer must not miss. The page lists repositories by its kind.
type Warning struct {
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
}

// Overview describes the run.
func (v *View) Overview() *Overview {
	o := &Overview{
		Warnings: append([]string{}, v.run.Warnings...), Next: v.run.Next, TakeIn: v.run.TakeIn, Repos: []*Row{},
		Groups: len(v.order), NovelGroups: v.novelGroups, PageSize: pageSize,
	}
	namesakes := map[string]int{}
	for i, repo := range v.run.Repositories {
		row := repo.row()
		row.Subject, row.Novelty = v.subjects[i], v.novelty[i]
		o.Repos = append(o.Repos, row)
		namesakes[row.Name]++
	}
	// Runs of different lists may give two repositories one name.
	for i, row := range o.Repos {
		if first := v.run.Repositories[i].Results[0]; namesakes[row.Name] > 1 {
			row.Name += " (" + strings.TrimSpace(first.Remote+" "+first.Base) + ")"
		}
	}
	o.Causes = causesOf(v.run.Repositories)
	return o
}

func (r *Repository) row() *Row {
	shown := r.Results[max(slices.IndexFunc(r.Results, hasChange), 0)]
	row := &Row{Name: nameOf(shown), Status: statusIfApproved(shown)}
	if failed := r.failure(); failed != nil {
		row.Status = failed.Status
		row.Failure = failureText(failed)
	}
	for _, result := range r.Results {
		row.Warnings = append(row.Warnings, warningsOf(result)...)
		if result.Status.Succeeded() && result.Status != report.TurnedDown && result.Message != "" {
			row.Notes = append(row.Notes, result.Message)
		}
		if result.PullRequest != nil {
			row.PullRequest = result.PullRequest.URL
		}
	}
	if len(r.Results) > 1 && slices.ContainsFunc(r.Results, func(result *report.Result) bool { return hasChange(result) && !result.HasDiff() }) {
		row.Warnings = append(row.Warnings, Warning{"A plan has no diff in the report", "Make the report with check --json --diff."})
	}
	if r.Index != nil {
		row.Files = len(r.Index.Files)
		for _, file := range r.Index.Files {
			row.Removed += file.Removed
			row.Added += file.Added
		}
	}
	return row
}

// statusIfApproved leaves out what an earlier review has made of a result.
func statusIfApproved(r *report.Result) report.Status {
	switch {
	case r.Status == report.TurnedDown && r.Remote == "":
		return report.Ready
	case r.Status == report.TurnedDown, awaitsApproval(r), r.IsDeclined():
		return report.Applied
	}
	return r.Status
}

func warningsOf(r *report.Result) (warnings []Warning) {
	if r.IsPartial() {
		warnings = append(warnings, Warning{"The change is PARTIAL, so it leaves work undone",
			fmt.Sprintf("%d uncertain, %d not modified.", r.Uncertainties, r.Omissions)})
	}
	if r.Unproven {
		warnings = append(warnings, Warning{"The plan claims to be COMPLETE, and has no proof", ""})
	}
	if len(r.OutsideLinks) > 0 {
		warnings = append(warnings, Warning{"A link leads out of the repository", strings.Join(r.OutsideLinks, ", ")})
	}
	if len(r.Ignored) > 0 {
		warnings = append(warnings, Warning{"New files are left out, because git ignores them", report.ListSome(r.Ignored)})
	}
	return warnings
}

// failureText leaves out the place in the input, which would keep equal failures apart.
func failureText(r *report.Result) string {
	text := cmp.Or(r.Message, string(r.Status))
	if e := r.Error; e != nil {
		text = cmp.Or(e.Message, text)
		if e.Path != "" {
			text = e.Path + ": " + text
		}
	}
	return asShownInTerminal(text)
}

// Standing is a review as far as it bears on a run.
type Standing struct {
	Exists    bool                `json:"exists"`
	Decisions []decision.Decision `json:"decisions"`
}

// Locate returns all the decisions. Those about a change name each digest of the run that has it.
func (c *Catalog) Locate(decisions *decision.Set) Standing {
	holders := map[string][]string{}
	for i, subject := range c.subjects {
		if !c.isDecidable(i) {
			continue
		}
		for _, refusal := range decisions.RefusedChanges(subject.Digest, c.run.Repositories[i].Index) {
			holders[string(refusal.Change)] = append(holders[string(refusal.Change)], subject.Digest)
		}
	}
	all := decisions.All()
	for i, d := range all {
		all[i].In = slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.In, holders[string(d.Change)]))))
	}
	return Standing{decisions != nil, all}
}

// Brief is Locate without what a page needs only for saving a file.
func (c *Catalog) Brief(decisions *decision.Set) Standing {
	standing := c.Locate(decisions)
	standing.Decisions = slices.DeleteFunc(standing.Decisions, func(d decision.Decision) bool {
		_, isOfRun := c.repoOf[d.Subject]
		return d.Change == "" && !isOfRun
	})
	for i := range standing.Decisions {
		standing.Decisions[i].Seen = nil
	}
	return standing
}

// AddSeen completes the decisions about the run's repositories.
func (c *Catalog) AddSeen(decisions []decision.Decision) {
	for i, d := range decisions {
		if repo, isOfRun := c.repoOf[d.Subject]; isOfRun {
			decisions[i].Seen = decision.SeenIn(c.run.Repositories[repo].Index)
		}
	}
}

// Tally counts the run's repositories by what a review, which may be nil, means for them.
func (c *Catalog) Tally(decisions *decision.Set) (approved, turnedDown, waiting int) {
	for subject, repo := range c.repoOf {
		switch verdict := decisions.Judge(subject, c.run.Repositories[repo].Index); {
		case verdict.IsApproved:
			approved++
		case verdict.WhyTurnedDown != "":
			turnedDown++
		default:
			waiting++
		}
	}
	return approved, turnedDown, waiting
}
