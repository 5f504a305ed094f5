package forgetest

import "strings"

// refNode is null for a branch that does not exist.
func (v *githubView) refNode(r *repository, branch string) any {
	if !r.hasBranch(branch) {
		return nil
	}
	ref := node{
		"__typename":           "Ref",
		"name":                 branch,
		"target":               v.commitNode(r, r.branches[branch]),
		"refUpdateRule":        nil,
		"branchProtectionRule": nil,
	}
	settings := v.settings[r]
	var rules Rules
	if r.rules != nil {
		rules = *r.rules
	}
	ruleset := []any{}
	switch protected := r.rules != nil || settings.LinearHistory || settings.MergeQueue; {
	case branch != mainBranch || !protected:
	case settings.AsRuleset:
		ruleset = rulesetNodes(rules, settings)
	default:
		ref["refUpdateRule"] = refUpdateRuleNode(rules, settings, r.roleOf(v.viewer))
		if r.roleOf(v.viewer) == administrator {
			ref["branchProtectionRule"] = protectionNode(rules, settings)
		}
	}
	ref["rules"] = connection("RepositoryRule", nil, func(arguments) []any { return ruleset })
	return ref
}

// refUpdateRuleNode is what anyone may see of classic protection, which omits Rules.UpToDate.
func refUpdateRuleNode(rules Rules, settings GitHubSettings, viewer role) node {
	return node{
		"__typename":                   "RefUpdateRule",
		"requiredApprovingReviewCount": rules.Approvals,
		"requiredStatusCheckContexts":  each(rules.Checks, strings.Clone),
		"requiresLinearHistory":        settings.LinearHistory,
		"viewerCanPush":                viewer >= writer,
	}
}

func protectionNode(rules Rules, settings GitHubSettings) node {
	return node{
		"__typename":                   "BranchProtectionRule",
		"requiresApprovingReviews":     rules.Approvals > 0,
		"requiredApprovingReviewCount": orNull(rules.Approvals),
		"requiresStatusChecks":         len(rules.Checks) > 0 || rules.UpToDate,
		"requiredStatusCheckContexts":  each(rules.Checks, strings.Clone),
		"requiresStrictStatusChecks":   rules.UpToDate,
		"requiresLinearHistory":        settings.LinearHistory,
		"lockBranch":                   false,
	}
}

func rulesetNodes(rules Rules, settings GitHubSettings) []any {
	var nodes []any
	add := func(kind string, details any) {
		nodes = append(nodes, node{"__typename": "RepositoryRule", "type": kind, "parameters": details})
	}
	add("DELETION", nil)
	add("PULL_REQUEST", node{
		"__typename":                   "PullRequestParameters",
		"requiredApprovingReviewCount": rules.Approvals,
		"allowedMergeMethods":          []any{"MERGE", "SQUASH", "REBASE"},
	})
	if len(rules.Checks) > 0 || rules.UpToDate {
		add("REQUIRED_STATUS_CHECKS", node{
			"__typename":                       "RequiredStatusChecksParameters",
			"strictRequiredStatusChecksPolicy": rules.UpToDate,
			"requiredStatusChecks": each(rules.Checks, func(name string) node {
				return node{"__typename": "StatusCheckConfiguration", "context": name}
			}),
		})
	}
	if settings.LinearHistory {
		add("REQUIRED_LINEAR_HISTORY", nil)
	}
	if settings.MergeQueue {
		add("MERGE_QUEUE", node{"__typename": "MergeQueueParameters"})
	}
	return nodes
}
