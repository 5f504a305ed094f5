package forgetest

import (
	"fmt"
	"slices"
	"strconv"
)

type pull struct {
	id, number   int
	repo, source *repository
	branch, base string
	author       string
	state        string
	title, body  string
	draft        bool
	squashes     bool // on GitLab

	heads       []string // every commit that it has had
	baseCommit  string
	mergeCommit string
	checked     bool // whether the forge has looked for conflicts since the last push
	queued      *queueEntry
	autoMerge   *mergeOrder

	labels    []string
	assignees []string
	reviewers []string // all who were asked
	awaited   []string // those of them who have not answered
	reviews   []review // the latest of each person
	notes     []note
}

type queueEntry struct {
	id    int
	user  string
	style string
}

// mergeOrder is who has turned auto-merge on, and how they want it merged.
type mergeOrder struct{ user, style string }

type review struct {
	author   string
	approves bool // or else asks for changes
}

type note struct {
	id           int
	author, body string
	system       bool
}

// addPull opens a pull request, whose branches must exist.
func (r *repository) addPull(author string, source *repository, branch, base string) *pull {
	p := &pull{
		id:     r.forge.nextID(),
		number: len(r.pulls) + 1,
		repo:   r,
		source: source,
		branch: branch,
		base:   base,
		author: author,
	}
	r.pulls = append(r.pulls, p)
	source.outgoing = append(source.outgoing, p)
	p.open()
	return p
}

func (p *pull) isOpen() bool { return p.state == stateOpen }

func (p *pull) head() string { return p.heads[len(p.heads)-1] }

func (p *pull) url() string {
	return p.repo.url() + p.repo.forge.dialect.pullPages + strconv.Itoa(p.number)
}

// ref names one of the refs that the forge keeps, such as "head".
func (p *pull) ref(name string) string {
	return fmt.Sprintf("%s%d/%s", p.repo.forge.dialect.pullRefs, p.number, name)
}

func (p *pull) hasBranches() bool { return p.source.hasBranch(p.branch) && p.repo.hasBranch(p.base) }

func (p *pull) editableBy(user string) bool { return user == p.author || p.repo.roleOf(user) >= writer }

// open also reopens.
func (p *pull) open() {
	p.state = stateOpen
	p.setHead(p.source.branches[p.branch])
	p.retarget(p.base)
}

func (p *pull) finish(state string) {
	p.state = state
	p.autoMerge = nil
	p.queued = nil
}

func (p *pull) setHead(commit string) {
	p.heads = append(p.heads, commit)
	p.checked = false
	p.queued = nil
	p.repo.network.report(writeRef(p.repo.dir, p.ref("head"), commit))
}

func (p *pull) retarget(base string) {
	p.base = base
	p.baseCommit = p.repo.branches[base]
	p.checked = false
}

func (p *pull) headMoved(commit string) {
	if commit == "" {
		p.finish(stateClosed)
		return
	}
	p.setHead(commit)
	if p.repo.forge.dialect.pushStopsAutoMerge {
		p.autoMerge = nil
	}
	p.addSystemNote(p.author, "added 1 commit")
	if p.repo.forge.dialect.closesEmpty && p.isEmpty() {
		p.finish(stateClosed)
	}
}

func (p *pull) baseMoved(commit string) {
	switch {
	case commit == "":
		p.finish(stateClosed)
	case p.repo.network.contains(commit, p.head()) && !p.isEmpty():
		p.finish(stateMerged) // by hand
	default:
		p.retarget(p.base)
	}
}

// look reports whether conflicts are known. Asking starts the search for them.
func (p *pull) look() bool {
	known := p.checked
	p.checked = true
	return known
}

func (p *pull) isEmpty() bool { return p.repo.network.contains(p.baseCommit, p.head()) }

func (p *pull) isBehind() bool { return !p.repo.network.contains(p.head(), p.baseCommit) }

func (p *pull) conflicts() bool { return p.repo.network.mergedTree(p.baseCommit, p.head()) == "" }

func (p *pull) rules() Rules {
	if p.base != mainBranch || p.repo.rules == nil {
		return Rules{}
	}
	return *p.repo.rules
}

func (p *pull) approvers() []string {
	var users []string
	for _, r := range p.reviews {
		if r.approves {
			users = append(users, r.author)
		}
	}
	return users
}

func (p *pull) changesRequested() bool { return len(p.approvers()) < len(p.reviews) }

func (p *pull) lacksApprovals() bool { return len(p.approvers()) < p.rules().Approvals }

func (p *pull) askReviewers(names ...string) {
	p.reviewers = union(p.reviewers, names...)
	p.awaited = union(p.awaited, names...)
}

func (p *pull) addReview(latest review) {
	p.reviews = slices.DeleteFunc(p.reviews, func(r review) bool { return r.author == latest.author })
	p.reviews = append(p.reviews, latest)
	p.awaited = slices.DeleteFunc(p.awaited, func(name string) bool { return name == latest.author })
}

func (p *pull) addComment(author, body string) note {
	added := note{id: p.repo.forge.nextID(), author: author, body: body}
	p.notes = append(p.notes, added)
	return added
}

func (p *pull) addSystemNote(author, body string) {
	p.notes = append(p.notes, note{id: p.repo.forge.nextID(), author: author, body: body, system: true})
}

func (p *pull) comments() []note {
	return filter(p.notes, func(n note) bool { return !n.system })
}

func (p *pull) enqueue(user, style string) {
	p.queued = &queueEntry{id: p.repo.forge.nextID(), user: user, style: style}
}

// carryOutAutoMerge is for the moment at which the rules are met.
func (p *pull) carryOutAutoMerge(usesQueue bool) {
	order := p.autoMerge
	p.autoMerge = nil
	if usesQueue {
		p.enqueue(order.user, order.style)
	} else {
		p.merge(order.style)
	}
}

// merge heeds no rules, and reports false for a conflict.
func (p *pull) merge(style string) bool {
	message := fmt.Sprintf("%s (#%d)", p.title, p.number)
	p.mergeCommit = p.repo.network.combine(style, p.baseCommit, p.head(), message)
	if p.mergeCommit == "" {
		return false
	}
	p.finish(stateMerged)
	p.repo.setBranch(p.base, p.mergeCommit)
	return true
}

func (p *pull) view() Pull {
	view := Pull{
		Number:    p.number,
		URL:       p.url(),
		State:     p.state,
		Title:     p.title,
		Body:      p.body,
		Draft:     p.draft,
		HeadRepo:  p.source.path(),
		Branch:    p.branch,
		Base:      p.base,
		Commit:    p.head(),
		Labels:    slices.Clone(p.labels),
		Assignees: slices.Clone(p.assignees),
		Reviewers: slices.Clone(p.reviewers),
	}
	for _, comment := range p.comments() {
		view.Comments = append(view.Comments, comment.body)
	}
	return view
}
