package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"wvbatch/internal/forge"
)

// The last few commits show where the branch leaves the base.
const statusFragments = `
fragment settings on Repository { isArchived mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed }
fragment status on PullRequest {
  ...pull body mergeable mergeStateStatus reviewDecision isMergeQueueEnabled
  headRef { target { oid } }
  baseRef { target { oid } ...rules }
  latestOpinionatedReviews(first: 100) { nodes { state authorCanPushToRepository } }
  recent: commits(last: 5) { totalCount nodes { commit { oid parents(first: 2) { nodes { oid } } } } }
  last: commits(last: 1) { nodes { commit {
    oid
    statusCheckRollup { state contexts(first: 100) { ...contexts } }
    checkSuites(first: 100) { ...suites }
  } } }
}` + pullFragment + rulesFragment + checkFragments

type repositoryStatus struct {
	IsArchived                                                 bool
	MergeCommitAllowed, SquashMergeAllowed, RebaseMergeAllowed bool
	PullRequest                                                *pullStatus
}

type pullStatus struct {
	pull
	Body                                        string
	Mergeable, MergeStateStatus, ReviewDecision string
	IsMergeQueueEnabled                         bool
	HeadRef                                     *struct{}
	BaseRef                                     baseRef
	LatestOpinionatedReviews                    connection[struct {
		State                     string
		AuthorCanPushToRepository bool
	}]
	Recent connection[struct {
		Commit struct {
			OID     string
			Parents connection[oid]
		}
	}]
	Last connection[struct{ Commit commitChecks }]
}

// Statuses asks for all in one query, or in halves if GitHub finds that too much.
func (c client) Statuses(ctx context.Context, refs []forge.Ref) []forge.Reading {
	a, err := c.askForStatuses(ctx, refs)
	if half := len(refs) / 2; half > 0 && isTooMuch(a, err) {
		return append(c.Statuses(ctx, refs[:half]), c.Statuses(ctx, refs[half:])...)
	}
	var found map[string]*repositoryStatus
	if i := slices.IndexFunc(a.Errors, func(p problem) bool { return len(p.Path) == 0 }); i >= 0 {
		err = a.Errors[i].err()
	} else if err == nil {
		err = a.decode(&found)
	}
	readings := make([]forge.Reading, len(refs))
	for i := range refs {
		if readings[i].Err = err; err == nil {
			problems := slices.DeleteFunc(slices.Clone(a.Errors), func(p problem) bool { return p.Path[0] != alias(i) })
			readings[i].Status, readings[i].Err = c.statusOf(ctx, found[alias(i)], problems)
		}
	}
	return readings
}

func alias(index int) string { return fmt.Sprint("r", index) }

func (c client) askForStatuses(ctx context.Context, refs []forge.Ref) (answer, error) {
	var parameters, fields strings.Builder
	variables := object{}
	for i, ref := range refs {
		fmt.Fprintf(&parameters, " $owner%d: String! $name%[1]d: String! $number%[1]d: Int!", i)
		fmt.Fprintf(&fields, "  %s: repository(owner: $owner%d, name: $name%[2]d) { ...settings pullRequest(number: $number%[2]d) { ...status } }\n", alias(i), i)
		for name, value := range variablesOf(ref.Repo) {
			variables[fmt.Sprint(name, i)] = value
		}
		variables[fmt.Sprint("number", i)] = ref.Number
	}
	return c.ask(ctx, "query("+parameters.String()+") {\n"+fields.String()+"}"+statusFragments, variables)
}

func isTooMuch(a answer, err error) bool {
	ranOut := func(p problem) bool {
		return p.Type == "RESOURCE_LIMITS_EXCEEDED" || strings.Contains(p.Message, "timeout")
	}
	return slices.ContainsFunc(a.Errors, ranOut) || forge.HasStatus(err, http.StatusBadGateway) || forge.HasStatus(err, http.StatusGatewayTimeout)
}

// statusOf goes on without the checks and the rules that the token may not read.
// Any other gap could hide a reason not to merge.
func (c client) statusOf(ctx context.Context, repo *repositoryStatus, problems []problem) (*forge.Status, error) {
	hidesChecks := false
	for _, p := range problems {
		isOfChecks := slices.Contains(p.Path, "last")
		isOfRules := slices.Contains(p.Path, "branchProtectionRule") || slices.Contains(p.Path, "rules")
		if p.Type != "FORBIDDEN" || !isOfChecks && !isOfRules {
			return nil, p.err()
		}
		hidesChecks = hidesChecks || isOfChecks
	}
	if repo == nil || repo.PullRequest == nil {
		return nil, &forge.APIError{Status: http.StatusNotFound}
	}
	p := repo.PullRequest
	status := &forge.Status{PullRequest: *p.convert(), BranchPoints: p.branchPoints(), BranchIsGone: p.HeadRef == nil}
	status.Body = p.Body
	if status.State != forge.Open {
		return status, nil
	}
	var commit commitChecks
	if len(p.Last.Nodes) > 0 {
		commit = p.Last.Nodes[0].Commit
	}
	rules := p.BaseRef.rules()
	if hidesChecks {
		status.Checks = commit.summedUp()
	} else {
		if err := c.completeChecks(ctx, status.Repo, p.HeadRefOID, &commit); err != nil {
			return nil, err
		}
		status.Checks = commit.latest()
		for _, name := range rules.checks {
			status.Require(name, nil)
		}
	}
	status.Method, status.UsesQueue = rules.method(repo), p.IsMergeQueueEnabled
	p.judge(status, rules)
	if repo.IsArchived {
		status.UnmetRule = "the repository is archived"
	}
	return status, nil
}

// judge takes GitHub's verdict, and the rules too. The verdict is for the one who asks,
// and an administrator may be told to go ahead.
func (p *pullStatus) judge(status *forge.Status, rules rules) {
	approvals := 0
	status.Reviews = forge.NoReviews
	for _, review := range p.LatestOpinionatedReviews.Nodes {
		status.Reviews = status.Reviews.And(forge.Reviews(strings.ToLower(review.State)))
		if review.State == "APPROVED" && review.AuthorCanPushToRepository {
			approvals++
		}
	}
	status.Reviews = status.Reviews.And(forge.Reviews(strings.ToLower(p.ReviewDecision)))
	status.LacksApproval = p.ReviewDecision == "REVIEW_REQUIRED" || approvals < rules.approvals
	// A queue tests each pull request on the latest base by itself.
	status.IsBehind = !p.IsMergeQueueEnabled && (p.MergeStateStatus == "BEHIND" || rules.upToDate && !p.hasLatestBase())

	switch {
	case p.Mergeable == "CONFLICTING", p.MergeStateStatus == "DIRTY":
		status.Conflicts = forge.Conflicting
	case p.Mergeable == "MERGEABLE" && p.MergeStateStatus != "UNKNOWN":
		status.Conflicts = forge.NoConflicts
	default:
		status.Conflicts = forge.ConflictsUnknown
	}
	switch {
	case rules.isLocked:
		status.UnmetRule = forge.UnmetRule("only those who may bypass its rules can update " + p.BaseRefName)
	// Having to use the queue may count as a block. The queue then judges, and lets nobody bypass a rule.
	case p.MergeStateStatus == "BLOCKED" && !p.IsMergeQueueEnabled:
		status.UnmetRule = "GitHub blocks it, as for an unresolved conversation or an unsigned commit"
	case p.MergeStateStatus == "UNSTABLE" && status.CheckState() == forge.NoChecks:
		status.UnmetRule = "a check that the token may not read has not passed"
	}
}

// branchPoints returns the parents that are not themselves among the pull request's commits.
func (p *pullStatus) branchPoints() (points []string) {
	if p.Recent.TotalCount > len(p.Recent.Nodes) {
		return nil
	}
	isOwn := map[string]bool{}
	for _, node := range p.Recent.Nodes {
		isOwn[node.Commit.OID] = true
	}
	for _, node := range p.Recent.Nodes {
		for _, parent := range node.Commit.Parents.Nodes {
			if !isOwn[parent.OID] {
				points = append(points, parent.OID)
			}
		}
	}
	return points
}

func (p *pullStatus) hasLatestBase() bool {
	for _, node := range p.Recent.Nodes {
		if slices.Contains(node.Commit.Parents.Nodes, p.BaseRef.Target) {
			return true
		}
	}
	return false
}
