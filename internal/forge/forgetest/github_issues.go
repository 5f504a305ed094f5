package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// addAssignees gives no error for those whom it leaves out.
func (g *GitHub) addAssignees(c *call, p *pull) answer {
	for _, user := range c.list("assignees") {
		user = strings.ToLower(user)
		if p.repo.roleOf(c.user) >= writer && slices.Contains(accounts, user) {
			p.assignees = union(p.assignees, user)
		}
	}
	return created(object{"number": p.number, "assignees": each(p.assignees, githubAccount)})
}

func (g *GitHub) addLabels(c *call, p *pull) answer {
	switch {
	case p.repo.roleOf(c.user) < writer:
		return refusal(http.StatusForbidden, "Must have admin rights to Repository.")
	case len(c.list("labels")) == 0:
		return g.dialect.invalid("labels")
	}
	p.labels = union(p.labels, c.list("labels")...)
	return success(each(p.labels, githubLabel))
}

func githubComment(n note) object {
	return object{"id": n.id, "body": n.body, "user": githubAccount(n.author), "created_at": timeOf(n.id)}
}

func (g *GitHub) addComment(c *call, p *pull) answer {
	switch {
	case strings.TrimSpace(c.text("body")) == "":
		return customFailure("Body cannot be blank")
	case githubTextProblem(c) != "":
		return customFailure("%s", githubTextProblem(c))
	}
	return created(githubComment(p.addComment(c.user, c.text("body"))))
}

func (g *GitHub) listComments(c *call, p *pull) answer {
	page := c.page(each(p.comments(), githubComment))
	// GitHub's links name a repository by its ID.
	address := fmt.Sprintf("%s/api/v3/repositories/%d/issues/%d/comments", g.url, p.repo.id, p.number)
	var links []string
	if page.number > 1 {
		links = append(links, c.link(address, "prev", page.number-1))
	}
	if page.number < page.last {
		links = append(links, c.link(address, "next", page.number+1), c.link(address, "last", page.last))
	}
	if page.number > 1 {
		links = append(links, c.link(address, "first", 1))
	}
	if len(links) > 0 {
		c.replyHeader.Set("Link", strings.Join(links, ", "))
	}
	return success(page.items)
}
