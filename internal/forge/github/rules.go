package github

import (
	"slices"
	"strings"

	"wvbatch/internal/forge"
)

// A branch has rulesets and classic protection. Only an administrator may read all of
// the latter, and everyone else the part that applies to them.
const rulesFragment = `
fragment rules on Ref {
  refUpdateRule { requiredApprovingReviewCount requiredStatusCheckContexts requiresLinearHistory }
  branchProtectionRule {
    requiresApprovingReviews requiredApprovingReviewCount requiresLinearHistory lockBranch
    requiresStatusChecks requiredStatusCheckContexts requiresStrictStatusChecks
  }
  rules(first: 100) { nodes { type parameters {
    ... on PullRequestParameters { requiredApprovingReviewCount allowedMergeMethods }
    ... on RequiredStatusChecksParameters { strictRequiredStatusChecksPolicy requiredStatusChecks { context } }
  } } }
}`

type baseRef struct {
	Target               oid
	RefUpdateRule        protection
	BranchProtectionRule struct {
		protection
		RequiresApprovingReviews, RequiresStatusChecks, RequiresStrictStatusChecks, LockBranch bool
	}
	Rules connection[struct {
		Type       string
		Parameters struct {
			RequiredApprovingReviewCount     int
			AllowedMergeMethods              []string
			StrictRequiredStatusChecksPolicy bool
			RequiredStatusChecks             []struct{ Context string }
		}
	}]
}

type protection struct {
	RequiredApprovingReviewCount int
	RequiredStatusCheckContexts  []string
	RequiresLinearHistory        bool
}

// rules is all that a branch asks for, wherever that is set.
type rules struct {
	approvals          int
	checks             []string
	upToDate, isLocked bool
	forbidden          []forge.MergeMethod
}

func methods() []forge.MergeMethod {
	return []forge.MergeMethod{forge.MergeCommit, forge.Squash, forge.Rebase}
}

func (b *baseRef) rules() rules {
	classic := b.BranchProtectionRule
	r := rules{
		approvals: b.RefUpdateRule.RequiredApprovingReviewCount,
		checks:    b.RefUpdateRule.RequiredStatusCheckContexts,
		isLocked:  classic.LockBranch,
	}
	if classic.RequiresApprovingReviews {
		r.approvals = max(r.approvals, classic.RequiredApprovingReviewCount)
	}
	if classic.RequiresStatusChecks {
		r.checks = append(r.checks, classic.RequiredStatusCheckContexts...)
		// It has no effect without a required check.
		r.upToDate = classic.RequiresStrictStatusChecks && len(classic.RequiredStatusCheckContexts) > 0
	}
	isLinear := classic.RequiresLinearHistory || b.RefUpdateRule.RequiresLinearHistory
	for _, rule := range b.Rules.Nodes {
		isLinear = isLinear || rule.Type == "REQUIRED_LINEAR_HISTORY"
		r.isLocked = r.isLocked || rule.Type == "UPDATE" || rule.Type == "LOCK_BRANCH"
		given := rule.Parameters
		r.approvals = max(r.approvals, given.RequiredApprovingReviewCount)
		for _, check := range given.RequiredStatusChecks {
			r.checks = append(r.checks, check.Context)
			r.upToDate = r.upToDate || given.StrictRequiredStatusChecksPolicy
		}
		for _, method := range methods() {
			isMethod := func(allowed string) bool { return strings.EqualFold(allowed, string(method)) }
			if len(given.AllowedMergeMethods) > 0 && !slices.ContainsFunc(given.AllowedMergeMethods, isMethod) {
				r.forbidden = append(r.forbidden, method)
			}
		}
	}
	if isLinear {
		r.forbidden = append(r.forbidden, forge.MergeCommit)
	}
	return r
}

// method returns the first that both the repository and its branch allow.
func (r rules) method(repo *repositoryStatus) forge.MergeMethod {
	allowed := map[forge.MergeMethod]bool{
		forge.MergeCommit: repo.MergeCommitAllowed, forge.Squash: repo.SquashMergeAllowed, forge.Rebase: repo.RebaseMergeAllowed,
	}
	for _, method := range methods() {
		if allowed[method] && !slices.Contains(r.forbidden, method) {
			return method
		}
	}
	return forge.Squash // for GitHub to refuse in its own words
}
