package forge

import (
	"slices"
)

// Status is a pull request and, if it is open, what bears on merging it.
type Status struct {
	PullRequest
	// BranchPoints are commits of the branch that the base is known to have.
	BranchPoints []string
	// Checks has the latest run of each. A required one that has not started is pending.
	Checks    []Check
	Reviews   Reviews
	Conflicts Conflicts
	// MayBeChecking says that Conflicting is also the forge's answer while it looks.
	MayBeChecking bool

	// These are by the repository's rules for an ordinary member, whoever has the token.
	LacksApproval bool
	IsBehind      bool
	UnmetRule     UnmetRule
	// AwaitsCheck says that a check is pending for which the forge's auto-merge would wait.
	AwaitsCheck bool

	// Method is the repository's choice, unless the forge makes that by itself.
	Method    MergeMethod
	UsesQueue bool
	// BranchIsGone is told of a pull request that has ended.
	BranchIsGone bool
}

// UnmetRule is a reason for a forge to refuse a merge that has no field of its own in a
// [Status]. [Client.Merge] returns one for a rule that the token could not read beforehand.
type UnmetRule string

func (u UnmetRule) Error() string { return string(u) }

func (s *Status) isUnsure() bool {
	return !s.Draft && (s.Conflicts == ConflictsUnknown || s.Conflicts == Conflicting && s.MayBeChecking)
}

// Check is a check of a commit.
type Check struct {
	Name, URL string
	State     CheckState
}

// CheckState is how a check stands, or all those of a commit.
type CheckState string

// The values of [CheckState].
const (
	NoChecks      CheckState = "none"
	ChecksPassed  CheckState = "passed"
	ChecksPending CheckState = "pending"
	ChecksFailed  CheckState = "failed"
)

// ChecksIn returns the checks that are in a state.
func (s *Status) ChecksIn(state CheckState) []Check {
	return slices.DeleteFunc(slices.Clone(s.Checks), func(c Check) bool { return c.State != state })
}

// CheckState sums up the checks.
func (s *Status) CheckState() CheckState {
	for _, worst := range []CheckState{ChecksFailed, ChecksPending, ChecksPassed} {
		if len(s.ChecksIn(worst)) > 0 {
			return worst
		}
	}
	return NoChecks
}

// Require adds a pending check of that name, unless there is one that matches.
// It notes whether any of them is pending.
func (s *Status) Require(name string, matches func(Check) bool) {
	isMeant := func(c Check) bool { return c.Name == name || matches != nil && matches(c) }
	if !slices.ContainsFunc(s.Checks, isMeant) {
		s.Checks = append(s.Checks, Check{Name: name, State: ChecksPending})
	}
	if slices.ContainsFunc(s.ChecksIn(ChecksPending), isMeant) {
		s.AwaitsCheck = true
	}
}

// Reviews sums up each reviewer's latest verdict.
type Reviews string

// The values of [Reviews].
const (
	NoReviews        Reviews = "none"
	Approved         Reviews = "approved"
	ChangesRequested Reviews = "changes_requested"
)

// And sums up two verdicts.
func (r Reviews) And(other Reviews) Reviews {
	for _, strongest := range []Reviews{ChangesRequested, Approved} {
		if r == strongest || other == strongest {
			return strongest
		}
	}
	return NoReviews
}

// Conflicts says whether a pull request conflicts with its base.
type Conflicts string

// The values of [Conflicts]. A forge needs a moment after each push to find out.
const (
	NoConflicts      Conflicts = "none"
	Conflicting      Conflicts = "conflicting"
	ConflictsUnknown Conflicts = "unknown"
)

// Obstacle is why an open pull request is not merged. The zero value is none.
type Obstacle struct {
	// Code is for programs, and Reason for people. Neither differs between pull requests.
	Code, Reason string
	// Details are the names of checks, or the forge's own words.
	Details []string
}

const (
	checkPending    = "check_pending"
	approvalMissing = "approval_missing"
)

// CanBeWaitedOut reports whether nothing is amiss but checks and approvals that have yet to come.
func (o Obstacle) CanBeWaitedOut() bool { return o.Code == checkPending || o.Code == approvalMissing }

// Obstacle returns the first that the forge knows of.
func (s *Status) Obstacle() Obstacle {
	namesOf := func(state CheckState) []string {
		return Names(s.ChecksIn(state), func(c Check) string { return c.Name })
	}
	switch {
	case s.IsQueued:
		return Obstacle{"queued", "it is in the merge queue", nil}
	case s.Draft:
		return Obstacle{"draft", "it is a draft", nil}
	case s.Conflicts == Conflicting:
		return Obstacle{"conflict", "it conflicts with its base", nil}
	case s.Reviews == ChangesRequested:
		return Obstacle{"changes_requested", "someone has requested changes", nil}
	case s.CheckState() == ChecksFailed:
		return Obstacle{"check_failed", "a check failed", namesOf(ChecksFailed)}
	case s.CheckState() == ChecksPending:
		return Obstacle{checkPending, "a check is pending", namesOf(ChecksPending)}
	case s.LacksApproval:
		return Obstacle{approvalMissing, "it lacks a required approval", nil}
	case s.IsBehind:
		return Obstacle{"behind", "it must be up to date with its base", nil}
	case s.UnmetRule != "":
		return Obstacle{"blocked", "a rule of the repository is not met", []string{string(s.UnmetRule)}}
	case s.Conflicts != NoConflicts:
		return Obstacle{"checking", "the forge is still looking for conflicts", nil}
	}
	return Obstacle{}
}
