package report

import (
	"encoding/json"
	"slices"

	"wvbatch/plan"
)

// Schema names the format of a stored report.
const Schema = "wvbatch.report.v1"

// Summary closes a report.
type Summary struct {
	SchemaVersion string            `json:"schemaVersion"`
	Command       string            `json:"command"`
	Total         int               `json:"total"`
	Counts        map[Status]int    `json:"counts"`
	Failures      map[plan.Code]int `json:"failures,omitempty"`
	// Partial counts the plans that call themselves PARTIAL.
	Partial int `json:"partial,omitempty"`
	// RecoveryRequired counts the results whose root holds an interrupted transaction.
	RecoveryRequired int `json:"recoveryRequired,omitempty"`
	// Actions counts what was done to pull requests, and Declined those that a person has closed.
	Actions  map[Action]int `json:"actions,omitempty"`
	Declined int            `json:"declined,omitempty"`

	Shard *Shard `json:"shard,omitempty"`
	Input *Input `json:"input,omitempty"`

	// Next has the arguments of the command that carries out what a review of the report approves.
	Next []string `json:"next,omitempty"`
	// Review is only in a file that the review page has saved. It has the lines of a review's own file.
	Review []json.RawMessage `json:"review,omitempty"`

	Interrupted bool `json:"interrupted,omitempty"`
	// Error says why records may be missing: the input broke off or could not be
	// opened, or the reports that were merged do not make one whole run.
	Error string `json:"error,omitempty"`

	// failedRoots holds the first few roots of each cause, to show people.
	failedRoots map[plan.Code][]string
}

// Input identifies the whole input of a sharded run, other shards' records included.
type Input struct {
	Records int    `json:"records"`
	Digest  string `json:"digest"`
}

const rootsShown = 3

// NewSummary returns the summary of no results.
func NewSummary(command string) *Summary {
	return &Summary{
		SchemaVersion: Schema,
		Command:       command,
		Counts:        map[Status]int{},
		Failures:      map[plan.Code]int{},
		Actions:       map[Action]int{},
		failedRoots:   map[plan.Code][]string{},
	}
}

// Add counts a result.
func (s *Summary) Add(r *Result) {
	s.Total++
	s.Counts[r.Status]++
	s.addPullRequest(r)
	if r.IsPartial() {
		s.Partial++
	}
	if r.Status != Failed || r.Error == nil {
		return
	}
	code := r.Error.Code
	s.Failures[code]++
	if r.NeedsRecovery() {
		s.RecoveryRequired++
	}
	if roots := s.failedRoots[code]; r.Root != "" && len(roots) <= rootsShown && !slices.Contains(roots, r.Root) {
		s.failedRoots[code] = append(roots, r.Root)
	}
}

// Failed reports whether a record failed or was skipped, or the run did not
// reach the end of its input.
func (s *Summary) Failed() bool {
	return s.Counts[Failed]+s.Counts[Skipped] > 0 || s.Interrupted || s.Error != ""
}

// OfRepositories reports whether the run had one result for each repository.
func (s *Summary) OfRepositories() bool { return s.Command == "run" || s.Command == "publish" }

// NeedsRecovery reports whether some root holds an interrupted transaction.
func (s *Summary) NeedsRecovery() bool { return s.RecoveryRequired > 0 }
