package forgetest

import (
	"net/http"
	"slices"
	"strings"
	"unicode"
)

func (g *GitLab) addNoteRoutes() {
	g.route("GET"+gitlabRequestPath+"/notes", paged(parameters{
		"order_by": oneOf("created_at", "updated_at"),
		"sort":     oneOf("asc", "desc"),
	}), g.inRequest(g.listNotes))
	g.route("POST"+gitlabRequestPath+"/notes", parameters{"body": required(aString)}, g.inRequest(g.addNote))
}

func gitlabNote(n note) object {
	return object{"id": n.id, "body": n.body, "author": gitlabUser(n.author), "system": n.system, "created_at": timeOf(n.id)}
}

func (g *GitLab) listNotes(c *call, p *pull) answer {
	notes := each(p.notes, gitlabNote)
	if c.text("sort") != "asc" {
		slices.Reverse(notes)
	}
	return g.list(c, notes)
}

func (g *GitLab) addNote(c *call, p *pull) answer {
	text, actions := extractQuickActions(c.text("body"))
	g.carryOut(actions, p, c.user)
	switch {
	case text != "":
		return created(gitlabNote(p.addComment(c.user, text)))
	case len(actions) > 0:
		return answer{http.StatusAccepted, object{"commands_changes": object{}, "summary": []string{}}}
	}
	return refusal(http.StatusBadRequest, `400 Bad request - Note {:note=>["can't be blank"]}`)
}

type quickAction struct{ name, argument string }

// quickActionNames are stripped from a text. Only some of them have an effect here.
var quickActionNames = strings.Fields(`approve assign assign_reviewer award cc close copy_metadata done draft estimate
	label labels lock merge milestone react ready reassign rebase relabel remove_label remove_milestone reopen
	request_review reviewer spend submit_review subscribe target_branch title todo unapprove unassign
	unassign_reviewer unlabel unlock unsubscribe`)

// extractQuickActions splits a text into what GitLab stores and what it carries out.
func extractQuickActions(text string) (string, []quickAction) {
	var kept strings.Builder
	var actions []quickAction
	fenced := false
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "")) {
		if strings.HasPrefix(line, "```") {
			fenced = !fenced
		}
		command, slashed := strings.CutPrefix(strings.TrimRightFunc(line, unicode.IsSpace), "/")
		name, argument, _ := strings.Cut(command, " ")
		name = strings.ToLower(name)
		if slashed && !fenced && slices.Contains(quickActionNames, name) {
			actions = append(actions, quickAction{name, argument})
		} else {
			kept.WriteString(line)
		}
	}
	return strings.TrimRightFunc(kept.String(), unicode.IsSpace), actions
}

func (g *GitLab) carryOut(actions []quickAction, p *pull, user string) {
	if !p.editableBy(user) {
		return
	}
	developer := p.repo.roleOf(user) >= writer
	for _, action := range actions {
		switch action.name {
		case "close", "reopen":
			changeState(p, action.name)
		case "draft", "ready":
			p.draft = action.name == "draft"
		case "title":
			setTitle(p, action.argument)
		case "label", "labels":
			if developer {
				p.labels = union(p.labels, strings.Fields(strings.NewReplacer("~", "", `"`, "").Replace(action.argument))...)
			}
		case "merge":
			if developer && g.mergeStatus(p) == "mergeable" {
				p.merge(mergeStyle(p, false))
			}
		}
	}
}
