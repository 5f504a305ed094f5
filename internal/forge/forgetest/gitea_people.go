package forgetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const giteaDraftPrefix = "WIP: "

// CreateRepo implements [Forge].
func (g *Gitea) CreateRepo(t testing.TB, repo string, files map[string]string) string {
	t.Helper()
	owner, name, _ := strings.Cut(repo, "/")
	options := object{"name": name, "private": true, "default_branch": mainBranch}
	if slices.Contains(accounts, owner) {
		g.API(t, owner, "POST /user/repos", options, nil)
		for user, permission := range map[string]string{Colleague: "write", Guest: "read"} {
			if user != owner {
				g.API(t, owner, "PUT /repos/"+repo+"/collaborators/"+user, object{"permission": permission}, nil)
			}
		}
	} else {
		g.organise(t, owner)
		g.API(t, Owner, "POST /orgs/"+owner+"/repos", options, nil)
	}
	var changes []object
	for path, contents := range files {
		changes = append(changes, object{"operation": "upload", "path": path, "content": []byte(contents)})
	}
	if len(changes) > 0 {
		g.API(t, Owner, "POST /repos/"+repo+"/contents", object{"new_branch": mainBranch, "message": "Add files", "files": changes}, nil)
	}
	return g.url + "/" + repo + ".git"
}

// organise makes an organisation, unless it exists.
func (g *Gitea) organise(t testing.TB, name string) {
	t.Helper()
	g.organising.Lock()
	defer g.organising.Unlock()
	if g.organisations[name] {
		return
	}
	g.API(t, Owner, "POST /orgs", object{"username": name}, nil)
	g.addTeam(t, name, "devs", "write", Colleague)
	g.addTeam(t, name, "readers", "read", Guest)
	g.organisations[name] = true
}

func (g *Gitea) addTeam(t testing.TB, organisation, name, permission, member string) {
	t.Helper()
	var team struct{ ID int }
	g.API(t, Owner, "POST /orgs/"+organisation+"/teams", object{
		"name":                      name,
		"permission":                permission,
		"includes_all_repositories": true,
		"units_map":                 object{"repo.code": permission, "repo.issues": permission, "repo.pulls": permission},
	}, &team)
	g.API(t, Owner, fmt.Sprintf("PUT /teams/%d/members/%s", team.ID, member), nil, nil)
}

// Describe implements [Forge].
func (g *Gitea) Describe(t testing.TB, repo string, as Traits) {
	t.Helper()
	g.API(t, Owner, "PUT /repos/"+repo+"/topics", object{"topics": each(as.Topics, strings.Clone)}, nil)
	g.API(t, Owner, "PATCH /repos/"+repo, object{"archived": as.Archived}, nil)
}

// Protect implements [Forge].
func (g *Gitea) Protect(t testing.TB, repo string, rules Rules) {
	t.Helper()
	path := "/repos/" + repo + "/branch_protections"
	var earlier []object
	g.API(t, Owner, "GET "+path, nil, &earlier)
	if len(earlier) > 0 {
		g.API(t, Owner, "DELETE "+path+"/"+mainBranch, nil, nil)
	}
	g.API(t, Owner, "POST "+path, object{
		"rule_name":                 mainBranch,
		"required_approvals":        rules.Approvals,
		"block_on_rejected_reviews": rules.Approvals > 0,
		"enable_status_check":       len(rules.Checks) > 0,
		"status_check_contexts":     rules.Checks,
		"block_on_outdated_branch":  rules.UpToDate,
	}, nil)
}

// Check implements [Forge].
func (g *Gitea) Check(t testing.TB, repo, commit, name, state string) {
	t.Helper()
	status := object{"context": name, "state": state, "target_url": checkURL(name)}
	g.API(t, Owner, "POST /repos/"+repo+"/statuses/"+commit, status, nil)
}

type giteaPull struct {
	Number             int
	URL                string `json:"html_url"`
	State, Title, Body string
	Draft, Merged      bool
	Labels             []struct{ Name string }
	Assignees          []struct{ Login string }
	Head, Base         struct {
		Label, SHA string
		Repo       struct {
			FullName string `json:"full_name"`
		}
	}
}

// Pulls implements [Forge].
func (g *Gitea) Pulls(t testing.TB, repo string) []Pull {
	t.Helper()
	var pulls []Pull
	for _, listed := range giteaList[giteaPull](t, g, "/repos/"+repo+"/pulls?state=all&") {
		pull := Pull{
			Number:   listed.Number,
			URL:      listed.URL,
			State:    listed.State,
			Title:    strings.TrimPrefix(listed.Title, giteaDraftPrefix),
			Body:     listed.Body,
			Draft:    listed.Draft,
			HeadRepo: listed.Head.Repo.FullName,
			Branch:   listed.Head.Label,
			Base:     listed.Base.Label,
			Commit:   listed.Head.SHA,
		}
		if listed.Merged {
			pull.State = stateMerged
		}
		if pull.State != stateOpen {
			pull.Commit = g.keptCommit(t, repo, pull.Number)
		}
		for _, label := range listed.Labels {
			pull.Labels = append(pull.Labels, label.Name)
		}
		for _, user := range listed.Assignees {
			pull.Assignees = append(pull.Assignees, user.Login)
		}
		g.readTimeline(t, repo, &pull)
		pulls = append(pulls, pull)
	}
	slices.SortFunc(pulls, func(a, b Pull) int { return a.Number - b.Number })
	return pulls
}

// keptCommit reads the pull request's own ref, since head.sha follows the branch for ever.
func (g *Gitea) keptCommit(t testing.TB, repo string, number int) string {
	t.Helper()
	var refs []struct{ Object struct{ SHA string } }
	g.API(t, Owner, fmt.Sprintf("GET /repos/%s/git/refs/pull/%d/", repo, number), nil, &refs)
	return refs[0].Object.SHA
}

// readTimeline fills in the comments and reviewers. A pull request's own list
// of reviewers also has those who came unasked.
func (g *Gitea) readTimeline(t testing.TB, repo string, pull *Pull) {
	t.Helper()
	type event struct {
		Type, Body string
		Assignee   struct{ Login string }
		Team       struct{ Name string } `json:"assignee_team"`
	}
	owner, _, _ := strings.Cut(repo, "/")
	for _, e := range giteaList[event](t, g, fmt.Sprintf("/repos/%s/issues/%d/timeline?", repo, pull.Number)) {
		switch {
		case e.Type == "comment":
			pull.Comments = append(pull.Comments, e.Body)
		case e.Type == "review_request" && e.Team.Name != "":
			pull.Reviewers = union(pull.Reviewers, owner+"/"+e.Team.Name)
		case e.Type == "review_request":
			pull.Reviewers = union(pull.Reviewers, e.Assignee.Login)
		}
	}
}

// giteaList reads all pages. The path ends where a parameter may follow.
func giteaList[T any](t testing.TB, g *Gitea, path string) []T {
	t.Helper()
	var all []T
	for page := 1; ; page++ {
		var items []T
		g.API(t, Owner, fmt.Sprintf("GET %spage=%d&limit=%d", path, page, giteaPageSize), nil, &items)
		all = append(all, items...)
		if len(items) < giteaPageSize {
			return all
		}
	}
}

func giteaPullPath(repo string, number int) string {
	return fmt.Sprintf("/repos/%s/pulls/%d", repo, number)
}

// Open implements [Forge].
func (g *Gitea) Open(t testing.TB, repo, branch, base, title string) int {
	t.Helper()
	var made giteaPull
	g.API(t, Colleague, "POST /repos/"+repo+"/pulls", object{"head": branch, "base": base, "title": title}, &made)
	return made.Number
}

// Edit implements [Forge].
func (g *Gitea) Edit(t testing.TB, repo string, number int, to Pull) {
	t.Helper()
	var before giteaPull
	g.API(t, Colleague, "GET "+giteaPullPath(repo, number), nil, &before)
	if before.Draft && to.Title != "" {
		to.Title = giteaDraftPrefix + to.Title
	}
	changes := object{}
	for name, value := range map[string]string{"title": to.Title, "body": to.Body, "base": to.Base} {
		if value != "" {
			changes[name] = value
		}
	}
	g.API(t, Colleague, "PATCH "+giteaPullPath(repo, number), changes, nil)
}

// Close implements [Forge].
func (g *Gitea) Close(t testing.TB, repo string, number int) {
	t.Helper()
	g.act(t, repo, "PATCH "+giteaPullPath(repo, number), object{"state": stateClosed})
}

// Reopen implements [Forge].
func (g *Gitea) Reopen(t testing.TB, repo string, number int) {
	t.Helper()
	g.act(t, repo, "PATCH "+giteaPullPath(repo, number), object{"state": stateOpen})
}

// Approve implements [Forge].
func (g *Gitea) Approve(t testing.TB, repo string, number int) {
	t.Helper()
	g.act(t, repo, "POST "+giteaPullPath(repo, number)+"/reviews", object{"event": "APPROVED"})
}

// RequestChanges implements [Forge].
func (g *Gitea) RequestChanges(t testing.TB, repo string, number int) {
	t.Helper()
	g.act(t, repo, "POST "+giteaPullPath(repo, number)+"/reviews", object{"event": "REQUEST_CHANGES", "body": "Not yet."})
}

// UpdateBranch implements [Forge].
func (g *Gitea) UpdateBranch(t testing.TB, repo string, number int, style string) {
	t.Helper()
	g.act(t, repo, "POST "+giteaPullPath(repo, number)+"/update?style="+style, nil)
}

// Merge implements [Forge].
func (g *Gitea) Merge(t testing.TB, repo string, number int, style string) {
	t.Helper()
	g.act(t, repo, "POST "+giteaPullPath(repo, number)+"/merge", object{"Do": style})
}

// AutoMerge implements [Forge].
func (g *Gitea) AutoMerge(t testing.TB, repo string, number int) {
	t.Helper()
	g.act(t, repo, "POST "+giteaPullPath(repo, number)+"/merge", object{"Do": "merge", "merge_when_checks_succeed": true})
}

// act sends a request as Colleague, who like any person is slower than the forge.
func (g *Gitea) act(t testing.TB, repo, request string, body any) {
	t.Helper()
	g.Settle(t, repo)
	g.API(t, Colleague, request, body, nil)
}
