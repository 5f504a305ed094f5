package forgetest

import (
	"regexp"
	"slices"
	"strings"
)

// githubView is the graph as one viewer sees it during one query.
type githubView struct {
	*GitHub
	viewer string
	known  map[*pull]bool // so that all fields of a query count as one look
}

func (g *GitHub) graphQL(c *call) answer {
	v := &githubView{GitHub: g, viewer: c.user, known: map[*pull]bool{}}
	reply, points := v.graph().execute(c.text("query"), c.text("operationName"), c.input("variables"))
	g.points += points
	return success(reply)
}

func (v *githubView) graph() graph {
	return graph{
		query: node{
			"__typename":      "Query",
			"viewer":          accountNode(v.viewer),
			"repository":      method{parameters{"owner": required(aString), "name": required(aString)}, v.findRepo},
			"repositoryOwner": method{parameters{"login": required(aString)}, v.findOwner},
		},
		mutation: v.mutations(),
		members: map[string][]string{
			"Actor":                    {"User", "Organization"},
			"RepositoryOwner":          {"User", "Organization"},
			"GitObject":                {"Commit"},
			"StatusCheckRollupContext": {"CheckRun", "StatusContext"},
			"RuleParameters":           {"PullRequestParameters", "RequiredStatusChecksParameters"},
		},
	}
}

func accountNode(name string) node {
	return node{"__typename": githubAccount(name)["type"], "login": name}
}

func (v *githubView) findRepo(args arguments) any {
	path := args.text("owner") + "/" + args.text("name")
	if r := v.find(path); r != nil {
		return v.repoNode(r)
	}
	return fieldError("NOT_FOUND", "Could not resolve to a Repository with the name '%s'.", path)
}

// findOwner gives short pages, except of a [GitHub.Crowd].
func (v *githubView) findOwner(args arguments) any {
	owner := args.text("login")
	repos, exists := v.ownedBy(owner, false)
	if !exists {
		return nil
	}
	filters := parameters{"ownerAffiliations": required(oneOf("[OWNER]")), "orderBy": anObject}
	list := connection("Repository", filters, func(args arguments) []any {
		if args.input("orderBy").text("direction") == "DESC" {
			slices.Reverse(repos)
		}
		return each(repos, func(r *repository) func() any { return func() any { return v.repoNode(r) } })
	})
	account := accountNode(owner)
	account["repositories"] = method{list.accepted, func(args arguments) any {
		if size := args.number("first"); size > maxPageSize && size <= maxConnectionSize && owner != "crowd" {
			args["first"] = maxPageSize
		}
		return list.call(args)
	}}
	return account
}

func topicNode(name string) node {
	return node{"__typename": "RepositoryTopic", "topic": node{"__typename": "Topic", "name": name}}
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)

func (v *githubView) repoNode(r *repository) node {
	anID := parameter{required: true, accepts: func(value any) bool { return commitID.MatchString(spell(value)) }}
	permissions := map[role]string{reader: "READ", writer: "WRITE", administrator: "ADMIN"}
	return node{
		"__typename":         "Repository",
		"name":               r.name,
		"nameWithOwner":      r.path(),
		"url":                r.url(),
		"owner":              accountNode(r.owner),
		"isArchived":         r.traits.Archived,
		"isEmpty":            len(r.branches) == 0,
		"isMirror":           false,
		"isFork":             r.parent != nil,
		"defaultBranchRef":   func() any { return v.refNode(r, mainBranch) },
		"repositoryTopics":   connectionOf("RepositoryTopic", r.traits.Topics, topicNode),
		"mergeCommitAllowed": true,
		"squashMergeAllowed": true,
		"rebaseMergeAllowed": true,
		"viewerPermission":   permissions[r.roleOf(v.viewer)],
		"forks": connection("Repository", parameters{"affiliations": anything}, func(args arguments) []any {
			return each(v.forks(r, args), v.repoNode)
		}),
		"pullRequests": connection("PullRequest", parameters{
			"headRefName": aString,
			"baseRefName": aString,
			"states":      anything,
			"orderBy":     anObject,
		}, func(args arguments) []any { return each(matchingPulls(r, args), v.pullNode) }),
		"pullRequest": method{parameters{"number": required(aNumber)}, func(args arguments) any {
			if p := r.pull(args.text("number")); p != nil {
				return v.pullNode(p)
			}
			return fieldError("NOT_FOUND", "Could not resolve to a PullRequest with the number of %d.", args.number("number"))
		}},
		"object": method{parameters{"oid": anID}, func(args arguments) any {
			if _, exists := r.network.parents(args.text("oid")); !exists {
				return nil
			}
			return v.commitNode(r, args.text("oid"))
		}},
	}
}

func (v *githubView) forks(r *repository, args arguments) []*repository {
	return filter(r.forks, func(fork *repository) bool {
		affiliation := "COLLABORATOR"
		if fork.owner == v.viewer {
			affiliation = "OWNER"
		}
		return !args.has("affiliations") || slices.Contains(args.list("affiliations"), affiliation)
	})
}

// matchingPulls knows only the order of creation. A branch's name matches in any fork.
func matchingPulls(r *repository, args arguments) []*pull {
	allows := func(name, value string) bool { return !args.has(name) || slices.Contains(args.list(name), value) }
	pulls := filter(r.pulls, func(p *pull) bool {
		return allows("headRefName", p.branch) && allows("baseRefName", p.base) && allows("states", strings.ToUpper(p.state))
	})
	if args.input("orderBy").text("direction") == "DESC" {
		slices.Reverse(pulls)
	}
	return pulls
}

func (v *githubView) pullNode(p *pull) node {
	decision := reviewDecision(p)
	if v.seesClean(p) {
		decision = ""
	}
	reviews := func(arguments) []any {
		return each(p.reviews, func(r review) node { return reviewNode(p, r) })
	}
	return node{
		"__typename":     "PullRequest",
		"id":             pullNodeID(p),
		"number":         p.number,
		"url":            p.url(),
		"state":          strings.ToUpper(p.state),
		"isDraft":        p.draft,
		"title":          p.title,
		"body":           p.body,
		"author":         accountNode(p.author),
		"repository":     func() any { return v.repoNode(p.repo) },
		"baseRefName":    p.base,
		"baseRefOid":     p.baseCommit,
		"baseRef":        func() any { return v.refNode(p.repo, p.base) },
		"headRefName":    p.branch,
		"headRefOid":     p.head(),
		"headRef":        func() any { return v.refNode(p.source, p.branch) },
		"headRepository": func() any { return v.repoNode(p.source) },
		"mergeCommit": func() any {
			if p.state != stateMerged {
				return nil
			}
			return v.commitNode(p.repo, p.mergeCommit)
		},
		"autoMergeRequest": func() any {
			if p.autoMerge == nil {
				return nil
			}
			return node{"__typename": "AutoMergeRequest", "enabledAt": timeOf(p.id)}
		},
		"assignees":                connectionOf("User", p.assignees, accountNode),
		"isCrossRepository":        p.source != p.repo,
		"mergeable":                func() any { return v.mergeable(p) },
		"mergeStateStatus":         func() any { return v.mergeState(p) },
		"reviewDecision":           orNull(decision),
		"isInMergeQueue":           p.queued != nil,
		"isMergeQueueEnabled":      v.usesQueue(p),
		"labels":                   connectionOf("Label", p.labels, labelNode),
		"latestReviews":            connection("PullRequestReview", nil, reviews),
		"latestOpinionatedReviews": connection("PullRequestReview", parameters{"writersOnly": aBoolean}, reviews),
		"commits": connection("PullRequestCommit", nil, func(arguments) []any {
			return each(p.repo.network.commitsBetween(p.baseCommit, p.head()), func(commit string) node {
				return node{"__typename": "PullRequestCommit", "commit": v.commitNode(p.repo, commit)}
			})
		}),
	}
}

func labelNode(name string) node { return node{"__typename": "Label", "name": name} }

func reviewNode(p *pull, r review) node {
	state := "CHANGES_REQUESTED"
	if r.approves {
		state = "APPROVED"
	}
	return node{
		"__typename":                "PullRequestReview",
		"state":                     state,
		"author":                    accountNode(r.author),
		"authorCanPushToRepository": p.repo.roleOf(r.author) >= writer,
	}
}

func (v *githubView) seesClean(p *pull) bool {
	return v.settings[p.repo].AdminSeesClean && p.repo.roleOf(v.viewer) == administrator
}

func (v *githubView) mergeable(p *pull) string {
	if _, looked := v.known[p]; !looked {
		v.known[p] = p.look()
	}
	switch {
	case !p.isOpen() || !v.known[p]:
		return "UNKNOWN"
	case p.conflicts():
		return "CONFLICTING"
	}
	return "MERGEABLE"
}

// mergeState never says DRAFT, which the schema deprecates in favour of isDraft.
func (v *githubView) mergeState(p *pull) string {
	switch mergeable := v.mergeable(p); {
	case mergeable == "UNKNOWN":
		return "UNKNOWN"
	case mergeable == "CONFLICTING":
		return "DIRTY"
	case v.seesClean(p):
		return "CLEAN"
	case p.rules().UpToDate && p.isBehind():
		return "BEHIND"
	case v.unmetRule(p) != "":
		return "BLOCKED"
	case v.checksOf(p.repo, p.head()).state() != "SUCCESS":
		return "UNSTABLE"
	}
	return "CLEAN"
}
