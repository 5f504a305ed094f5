// Package review arranges a run for people: its changes in groups with the rare ones
// first, its failures by their causes, and what is new since the last review.
//
// A [Catalog] holds only the index of each repository's diff. The diffs are read when
// someone asks for one. A [View] is a catalog as one page shows it, and gives that page
// its data piece by piece.
package review

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
	"wvbatch/internal/review/changes"
	"wvbatch/internal/review/decision"
	"wvbatch/plan"
)

// Run is what there is to review.
type Run struct {
	// Command is that of the report: run or check, if it is one to review.
	Command      string
	Warnings     []string
	Repositories []*Repository
	// Next is the command line that takes the decisions, or "" if that is not known.
	Next string
	// TakeIn is the command line that stores a saved file, without its name. It is "" for a report.
	TakeIn string
}

// Repository is all the results of one root, of which there is at least one.
type Repository struct {
	Results []*report.Result
	// Diff is nil if there is no change. Index is that of the diff, and must be set before a catalog is made.
	Diff  func() (string, error)
	Index *changes.Index
}

// OfReport takes one that has a summary.
func OfReport(r *report.Report) *Run {
	run := &Run{Command: r.Summary.Command}
	if r.Summary.Interrupted {
		run.Warnings = append(run.Warnings, "The run was interrupted, so repositories may be missing.")
	}
	if r.Summary.Error != "" {
		run.Warnings = append(run.Warnings, "The report is incomplete: "+r.Summary.Error)
	}
	if !slices.Contains([]string{"run", "check"}, run.Command) {
		run.Warnings = append(run.Warnings, "This is not a report of run or check, so it may have no changes to review.")
	}
	run.Repositories = repositoriesOf(r.Results)
	return run
}

func repositoriesOf(results []*report.Result) (repositories []*Repository) {
	type key struct {
		name string
		repo remote.RepoID
	}
	byKey := map[key]*Repository{}
	for _, result := range results {
		k := key{nameOf(result), result.RepoID()}
		if byKey[k] == nil {
			byKey[k] = new(Repository)
			repositories = append(repositories, byKey[k])
		}
		repo := byKey[k]
		repo.Results = append(repo.Results, result)
		if hasChange(result) || result.HasDiff() {
			repo.Diff = repo.diffOfResults
		}
	}
	return repositories
}

func (r *Repository) diffOfResults() (string, error) {
	diffs := make([]string, len(r.Results))
	for i, result := range r.Results {
		whole, err := result.Whole()
		if err != nil {
			return "", err
		}
		diffs[i] = whole.Diff
	}
	return strings.Join(diffs, ""), nil
}

// root is what the paths of its diff start with.
func (r *Repository) root() string {
	if r.Index != nil {
		return r.Index.Root
	}
	return r.Results[0].Root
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

// awaitsApproval is true of a failure that a review is there to mend.
func awaitsApproval(r *report.Result) bool {
	return r.Error != nil && r.Error.Code == plan.ErrNotApproved && r.ChangeDigest != ""
}

func hasFailed(r *report.Result) bool { return !r.Status.Succeeded() && !awaitsApproval(r) }

func hasChange(r *report.Result) bool {
	changesNothing := r.Status == report.AlreadyApplied || r.Status == report.Unchanged && !r.IsDeclined()
	return !hasFailed(r) && !changesNothing && (r.Operations > 0 || r.Fingerprint != "" || r.ChangeDigest != "")
}

// failure returns the first result that has failed, or nil.
func (r *Repository) failure() *report.Result {
	if i := slices.IndexFunc(r.Results, hasFailed); i >= 0 {
		return r.Results[i]
	}
	return nil
}

// subject is zero unless the repository has a change that can be published. Plans of
// check, and of a run of 1.1.0, go by their fingerprints.
func (r *Repository) subject() decision.Subject {
	var digests []string
	for _, result := range r.Results {
		if hasChange(result) {
			digests = append(digests, cmp.Or(result.ChangeDigest, result.Fingerprint))
		}
	}
	if len(digests) == 0 || r.failure() != nil {
		return decision.Subject{}
	}
	first, digest := r.Results[0], digests[0]
	if len(digests) > 1 {
		digest = plan.Hash([]byte(strings.Join(digests, " ")))
	}
	if first.Remote == "" {
		return decision.Subject{Repository: nameOf(first), Digest: digest}
	}
	return decision.SubjectOf(first.RepoID(), digest)
}
