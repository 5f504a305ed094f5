package html

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// review is the part of the page's data that does not grow with the diffs.
// [review.write] adds the rest. page/state.js has the types of the whole.
type review struct {
	Schema   string   `json:"schema"`
	Command  string   `json:"command"`
	Warnings []string `json:"warnings"`
	Causes   []*cause `json:"causes"`

	repos []*repository
}

// repository is all the results of one root.
type repository struct {
	Name string `json:"name"`
	// Status is the first that did not succeed, or else the first that changes something.
	Status      report.Status `json:"status"`
	Notes       []string      `json:"notes"`
	PullRequest string        `json:"pullRequest,omitempty"`
	Failure     string        `json:"failure,omitempty"`
	Removed     int           `json:"removed"`
	Added       int           `json:"added"`
	// Approval holds the results to save if the repository is not turned down.
	Approval []approval `json:"approval"`

	code    plan.Code
	results []*report.Result
}

type approval struct {
	Type string `json:"type"`
	report.Result
}

// cause is the failures with one code.
type cause struct {
	Code string `json:"code"`
	// Outputs are the repositories, in sets with the same message.
	Outputs [][]int `json:"outputs"`

	count int
}

func newReview(r *report.Report) *review {
	v := &review{Schema: report.Schema, Command: r.Summary.Command, Warnings: []string{}}
	if r.Summary.Interrupted {
		v.Warnings = append(v.Warnings, "The run was interrupted, so repositories may be missing.")
	}
	if r.Summary.Error != "" {
		v.Warnings = append(v.Warnings, "The report is incomplete: "+r.Summary.Error)
	}
	if !slices.Contains([]string{"run", "check"}, v.Command) {
		v.Warnings = append(v.Warnings, "This is not a report of run or check, so it may have no changes to review.")
	}
	type key struct {
		name string
		repo remote.RepoID
	}
	byKey, namesakes := map[key]*repository{}, map[string]int{}
	for _, result := range r.Results {
		k := key{nameOf(result), result.RepoID()}
		if byKey[k] == nil {
			byKey[k] = &repository{Name: k.name, Status: result.Status, Notes: []string{}, Approval: []approval{}}
			v.repos = append(v.repos, byKey[k])
			namesakes[k.name]++
		}
		byKey[k].add(result)
	}
	// Reports of different lists may give two repositories one name.
	for k, repo := range byKey {
		if first := repo.results[0]; namesakes[k.name] > 1 {
			repo.Name += " (" + strings.TrimSpace(first.Remote+" "+first.Base) + ")"
		}
	}
	v.Causes = v.findCauses()
	return v
}

func nameOf(result *report.Result) string {
	switch {
	case result.Root != "":
		return path.Clean(result.Root)
	case result.Source != "":
		return fmt.Sprintf("record %d (%s:%d)", result.Index, result.Source, result.Line)
	}
	return fmt.Sprintf("record %d", result.Index)
}

func changesNothing(s report.Status) bool { return s == report.Unchanged || s == report.AlreadyApplied }

func (repo *repository) add(result *report.Result) {
	switch {
	case repo.Failure != "": // the first failure stands
	case !result.Status.Succeeded():
		repo.Status, repo.Approval = result.Status, []approval{}
		repo.code, repo.Failure = "Skipped", cmp.Or(result.Message, string(result.Status))
		if e := result.Error; e != nil { // without its place in the input, which would keep equal failures apart
			repo.code, repo.Failure = e.Code, cmp.Or(e.Message, repo.Failure)
			if e.Path != "" {
				repo.Failure = e.Path + ": " + repo.Failure
			}
		}
	default:
		if changesNothing(repo.Status) {
			repo.Status = result.Status
		}
		repo.Approval = append(repo.Approval, approval{"result", report.Result{
			Index: result.Index, Root: result.Root, Status: result.Status, Fingerprint: result.Fingerprint,
			Remote: result.Remote, Base: result.Base, BaseCommit: result.BaseCommit,
			DefaultBase: result.DefaultBase, Recipe: result.Recipe, ChangeDigest: result.ChangeDigest,
		}})
		if result.Message != "" {
			repo.Notes = append(repo.Notes, result.Message)
		}
	}
	if result.Completeness == plan.Partial {
		repo.Notes = append(repo.Notes, fmt.Sprintf("The plan is partial: %d uncertain, %d not modified.", result.Uncertainties, result.Omissions))
	}
	if len(result.Ignored) > 0 {
		repo.Notes = append(repo.Notes, report.KeptOut(result.Ignored))
	}
	if result.PullRequest != nil {
		repo.PullRequest = result.PullRequest.URL
	}
	repo.results = append(repo.results, result)
}

// findCauses puts the commonest cause first, since one fix may help them all.
func (v *review) findCauses() []*cause {
	causes := []*cause{}
	type output struct {
		code    plan.Code
		message string
	}
	byCode, placeOf := map[plan.Code]*cause{}, map[output]int{}
	for i, repo := range v.repos {
		if repo.Status.Succeeded() {
			continue
		}
		c := byCode[repo.code]
		if c == nil {
			c = &cause{Code: string(repo.code)}
			byCode[repo.code], causes = c, append(causes, c)
		}
		key := output{repo.code, repo.Failure}
		if _, ok := placeOf[key]; !ok {
			placeOf[key], c.Outputs = len(c.Outputs), append(c.Outputs, nil)
		}
		c.Outputs[placeOf[key]] = append(c.Outputs[placeOf[key]], i)
		c.count++
	}
	slices.SortStableFunc(causes, func(a, b *cause) int { return b.count - a.count })
	return causes
}
