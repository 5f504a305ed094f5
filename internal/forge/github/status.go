package github

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"wvbatch/internal/forge"
)

// The last few commits show where the branch leaves the base.
const statusFragments = `
fragment settings on Repository { isArchived mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed }
fragment status on PullRequest {
  ...pull mergeable mergeStateStatus reviewDecision isMergeQueueEnabled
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

func (c client) Statuses(ctx context.Context, refs []forge.Ref) []forge.Reading {
	query := batchQuery{
		parameters: "$number#: Int!",
		selection:  "...settings pullRequest(number: $number#) { ...status }",
		fragments:  statusFragments,
	}
	variables := make([]object, len(refs))
	for i, ref := range refs {
		variables[i] = variablesOf(ref.Repo)
		variables[i]["number"] = ref.Number
	}
	readings := make([]forge.Reading, len(refs))
	for i, part := range queryEach[repositoryStatus](ctx, c, query, variables) {
		readings[i].Err = part.err
		if part.err == nil {
			readings[i].Status, readings[i].Err = c.statusOf(ctx, part.repo, part.problems)
		}
	}
	return readings
}

// statusOf goes on without the checks and the rules that the token may not read.
// Any other gap could hide a reason not to merge.
func (c client) statusOf(ctx context.Context, repo *repositoryStatus, problems []problem) (*forge.Status, error) {
	hidesChecks := false
	for _, p := range problems {
		isOfChecks := slices.Contains(p.Path, "last")
		isOfRules := slices.Contains(p.Path, "branchProtectionRule") || slices.Contains(p.Path, "rules")
		canDoWithout := p.Type == "FORBIDDEN" && (isOfChecks || isOfRules)
		if !canDoWithout {
			return nil, p.err()
		}
		hidesChecks = hidesChecks || isOfChecks
	}
	if repo == nil || repo.PullRequest == nil {
		return nil, &forge.APIError{Status: http.StatusNotFound}
	}
	p := repo.PullRequest
	status := &forge.Status{PullRequest: *p.convert(), BranchPoints: p.branchPoints(), BranchIsGone: p.HeadRef == nil}
	if status.State != forge.Open {
		return status, nil
	}
	var commit commitChecks
	if len(p.Last.Nodes) > 0 {
		commit = p.Last.Nodes[0].Commit
	}
	rules := p.BaseRef.rules()
	if hidesChecks {
		status.Checks = commit.checksFromRollup()
		// Only the verdict can tell whether a hidden check is required.
		status.AwaitsCheck = p.MergeStateStatus == "BLOCKED" && !p.IsMergeQueueEnabled
	} else {
		if err := c.completeChecks(ctx, status.Repo, p.HeadRefOID, &commit); err != nil {
			return nil, err
		}
		status.Checks = commit.latest()
		for _, name := range rules.checks {
			status.Require(name, nil)
		}
	}
	status.Method = rules.method(repo)
	status.UsesQueue = p.IsMergeQueueEnabled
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
	breaksUpToDateRule := rules.upToDate && !p.hasLatestBase()
	status.IsBehind = !p.IsMergeQueueEnabled && (p.MergeStateStatus == "BEHIND" || breaksUpToDateRule)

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
