package forgetest

import "slices"

// usersOf skips IDs that are nobody's.
func usersOf(ids []string) (users []string) {
	for _, id := range ids {
		users = union(users, filter(accounts, func(user string) bool { return spell(accountID(user)) == id })...)
	}
	return users
}

func setAssignees(c *call, p *pull) {
	if c.has("assignee_ids") {
		p.assignees = usersOf(commaList(c, "assignee_ids"))
	}
}

// setReviewers replaces the reviewers.
func setReviewers(c *call, p *pull) {
	if !c.has("reviewer_ids") {
		return
	}
	p.reviewers = nil
	for _, user := range usersOf(commaList(c, "reviewer_ids")) {
		p.askReviewers(user)
		p.addSystemNote(c.user, "requested review from @"+user)
	}
}

// gitlabReviewers includes those who asked for changes, which only a reviewer can do.
func gitlabReviewers(p *pull) []string {
	users := slices.Clone(p.reviewers)
	for _, r := range p.reviews {
		if !r.approves {
			users = union(users, r.author)
		}
	}
	return users
}

func (g *GitLab) listReviewers(c *call, p *pull) answer {
	return g.list(c, each(gitlabReviewers(p), func(user string) object {
		state := "unreviewed"
		switch {
		case slices.Contains(p.reviews, review{author: user, approves: true}):
			state = "approved"
		case slices.Contains(p.reviews, review{author: user, approves: false}):
			state = "requested_changes"
		}
		return object{"user": gitlabUser(user), "state": state}
	}))
}

func (g *GitLab) getApprovals(_ *call, p *pull) answer {
	approvals := gitlabRequestSummary(p)
	delete(approvals, "web_url")
	// Where no approval is required, this is true without any.
	approvals["approved"] = !p.lacksApprovals()
	approvals["approvals_required"] = p.rules().Approvals
	approvals["approvals_left"] = max(p.rules().Approvals-len(p.approvers()), 0)
	approvals["approved_by"] = each(p.approvers(), func(user string) object { return object{"user": gitlabUser(user)} })
	return success(approvals)
}
