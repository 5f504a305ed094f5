package track

import (
	"cmp"

	"wvbatch/internal/report"
)

// entriesOf finds the pull requests of some reports, and the last word on each.
func entriesOf(reports []*report.Report) (list List) {
	subjects := report.SubjectsOf(reports)
	byURL, bySubject := map[string]*Entry{}, map[report.Subject][]*Entry{}
	for _, r := range reports {
		run := runOf(r)
		if r.Summary == nil {
			run.overtake(list)
		}
		for _, result := range r.Results {
			subject := subjects.Of(result)
			for _, e := range bySubject[subject] {
				if result.Remote != "" && run.isAbout(e, result.Branch) {
					e.latest = result
				}
			}
			if result.PullRequest == nil {
				continue
			}
			e := byURL[result.PullRequest.URL]
			if e == nil {
				e = &Entry{published: result}
				byURL[result.PullRequest.URL], bySubject[subject] = e, append(bySubject[subject], e)
				list = append(list, e)
			}
			e.named, e.latest = result, result
			if result.Commit != "" {
				e.published = result
			}
		}
	}
	return list
}

// run is what the results of one report have in common.
type run struct {
	recipe   string
	branches map[string]bool
}

func runOf(r *report.Report) run {
	found := run{branches: map[string]bool{}}
	for _, result := range r.Results {
		found.recipe = cmp.Or(result.Recipe, found.recipe)
		if result.Branch != "" {
			found.branches[result.Branch] = true
		}
	}
	return found
}

// isAbout is false for a run that has pushed another branch, since that is another
// migration. branch is the one that its result names, if any.
func (r run) isAbout(e *Entry, branch string) bool {
	if branch != "" {
		return branch == e.published.Branch
	}
	return len(r.branches) == 0 || r.branches[e.published.Branch]
}

// overtake serves a run that was killed. If it was a corrected one, what it did not
// reach counts as skipped.
func (r run) overtake(list List) {
	for _, e := range list {
		if r.recipe != "" && r.recipe != e.latest.Recipe && r.isAbout(e, "") {
			e.latest = &report.Result{Status: report.Skipped}
		}
	}
}
