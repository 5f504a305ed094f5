package forgetest

import (
	"cmp"
	"slices"
	"strings"
)

func (v *githubView) mutations() node {
	// withInput accepts an input that has no other members than these.
	withInput := func(members ...string) parameters {
		return parameters{"input": {required: true, accepts: func(value any) bool {
			input, isObject := value.(object)
			for name := range input {
				if name != "clientMutationId" && !slices.Contains(members, name) {
					return false
				}
			}
			return isObject
		}}}
	}
	const id = "pullRequestId"
	mayMerge := func(p *pull, user string) bool { return p.repo.roleOf(user) >= writer }
	return node{
		"__typename":                    "Mutation",
		"enqueuePullRequest":            method{withInput(id, "expectedHeadOid"), v.changePull(id, mayMerge, v.enqueue)},
		"dequeuePullRequest":            method{withInput("id"), v.changePull("id", mayMerge, v.dequeue)},
		"enablePullRequestAutoMerge":    method{withInput(id, "expectedHeadOid", "mergeMethod"), v.changePull(id, mayMerge, v.enableAutoMerge)},
		"disablePullRequestAutoMerge":   method{withInput(id), v.changePull(id, (*pull).editableBy, disableAutoMerge)},
		"markPullRequestReadyForReview": method{withInput(id), v.changePull(id, (*pull).editableBy, markReady)},
	}
}

// changePull is a mutation of the pull request whose ID is in the input's member idName.
func (v *githubView) changePull(idName string, isAllowed func(*pull, string) bool, change func(*pull, arguments) any) func(arguments) any {
	return func(args arguments) any {
		input := args.input("input")
		for _, r := range v.repos {
			p := first(r.pulls, func(p *pull) bool { return pullNodeID(p) == input.text(idName) })
			if p == nil {
				continue
			}
			if !isAllowed(p, v.viewer) {
				return fieldError("FORBIDDEN", "%s does not have the correct permissions to change the pull request", v.viewer)
			}
			return change(p, input)
		}
		return fieldError("NOT_FOUND", "Could not resolve to a node with the global id of '%s'", input.text(idName))
	}
}

func (v *githubView) enqueue(p *pull, input arguments) any {
	refuse := func(why string) any { return fieldError("UNPROCESSABLE", "Pull request %s", why) }
	switch {
	case !v.usesQueue(p):
		return refuse("targets a branch that has no merge queue")
	case p.queued != nil:
		return refuse("is already in the queue")
	case !p.isOpen() || p.draft || p.conflicts():
		return refuse("is not mergeable")
	case input.has("expectedHeadOid") && input.text("expectedHeadOid") != p.head():
		return refuse("has a head that is not the expected one")
	case v.unmetRule(p) != "":
		return refuse(v.unmetRule(p))
	}
	style := "merge"
	if v.settings[p.repo].LinearHistory {
		style = "squash"
	}
	p.enqueue(v.viewer, style)
	return node{
		"__typename":       "EnqueuePullRequestPayload",
		"clientMutationId": input["clientMutationId"],
		"mergeQueueEntry":  node{"__typename": "MergeQueueEntry", "id": "MQE_" + spell(p.queued.id)},
	}
}

func (v *githubView) dequeue(p *pull, input arguments) any {
	if p.queued == nil {
		return fieldError("UNPROCESSABLE", "Pull request is not in the queue")
	}
	p.queued = nil
	return node{"__typename": "DequeuePullRequestPayload", "clientMutationId": input["clientMutationId"]}
}

func (v *githubView) enableAutoMerge(p *pull, input arguments) any {
	refuse := func(why string) any { return fieldError("UNPROCESSABLE", "Pull request %s", why) }
	style := cmp.Or(input.text("mergeMethod"), "MERGE")
	switch {
	case !slices.Contains([]string{"MERGE", "SQUASH", "REBASE"}, style):
		return fieldError("", "Argument 'mergeMethod' has an invalid value (%s)", style)
	case v.settings[p.repo].NoAutoMerge:
		return refuse("Auto merge is not allowed for this repository")
	case !p.isOpen() || p.draft:
		return refuse("is not in the correct state to enable auto-merge")
	case input.has("expectedHeadOid") && input.text("expectedHeadOid") != p.head():
		return refuse("has a head that is not the expected one")
	case v.unmetRule(p) == "" && !v.usesQueue(p):
		return refuse("Pull request is in clean status")
	}
	p.autoMerge = &mergeOrder{v.viewer, strings.ToLower(style)}
	return node{"__typename": "EnablePullRequestAutoMergePayload", "clientMutationId": input["clientMutationId"]}
}

func disableAutoMerge(p *pull, input arguments) any {
	if p.autoMerge == nil {
		return fieldError("UNPROCESSABLE", "Can't disable auto-merge for this pull request.")
	}
	p.autoMerge = nil
	return node{"__typename": "DisablePullRequestAutoMergePayload", "clientMutationId": input["clientMutationId"]}
}

func markReady(p *pull, input arguments) any {
	p.draft = false
	return node{"__typename": "MarkPullRequestReadyForReviewPayload", "clientMutationId": input["clientMutationId"]}
}
