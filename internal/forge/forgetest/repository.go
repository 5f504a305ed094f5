package forgetest

import (
	"maps"
	"slices"
	"strconv"
)

type role int

const (
	reader role = iota
	writer
	administrator
)

type repository struct {
	forge       *imitation
	id          int
	owner, name string
	dir         string
	network     *network
	parent      *repository
	forks       []*repository
	traits      Traits
	copying     int // how many more looks find the fork unfinished

	branches map[string]string
	fresh    map[string]bool // branches that were pushed, which a cache may not have yet
	rules    *Rules          // of main, if that is protected
	pulls    []*pull         // into this repository, by number
	outgoing []*pull         // from it
}

func (r *repository) path() string { return r.owner + "/" + r.name }

func (r *repository) url() string { return r.forge.url + "/" + r.path() }

func (r *repository) inOrganisation() bool { return !slices.Contains(accounts, r.owner) }

func (r *repository) roleOf(user string) role {
	switch {
	case user == Owner || user == r.owner:
		return administrator
	case user == Colleague && r.parent == nil:
		return writer
	}
	return reader
}

// stillCopying counts as one look at a new fork.
func (r *repository) stillCopying() bool {
	if r.copying == 0 {
		return false
	}
	r.copying--
	return true
}

func (r *repository) hasBranch(name string) bool { return r.branches[name] != "" }

// pull is nil unless number is that of a pull request.
func (r *repository) pull(number string) *pull {
	return first(r.pulls, func(p *pull) bool { return strconv.Itoa(p.number) == number })
}

// openPull finds the open pull request that a new one would repeat.
func (r *repository) openPull(source *repository, branch, base string) *pull {
	return first(r.pulls, func(p *pull) bool {
		return p.isOpen() && p.source == source && p.branch == branch && p.base == base
	})
}

// queue returns what waits in the merge queue or train, in order.
func (r *repository) queue() []*pull {
	queue := filter(r.pulls, func(p *pull) bool { return p.queued != nil })
	slices.SortFunc(queue, func(a, b *pull) int { return a.queued.id - b.queued.id })
	return queue
}

// setBranch moves a branch, or deletes it if commit is empty.
func (r *repository) setBranch(name, commit string) {
	r.network.report(writeRef(r.dir, "refs/heads/"+name, commit))
	r.branchMoved(name, commit)
}

// noticePush brings the model up to date with the refs on disk.
func (r *repository) noticePush() {
	now, err := readBranches(r.dir)
	r.network.report(err)
	for _, name := range slices.Sorted(maps.Keys(r.branches)) {
		if now[name] == "" {
			r.branchMoved(name, "")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if now[name] != r.branches[name] {
			r.fresh[name] = true
			r.branchMoved(name, now[name])
		}
	}
}

func (r *repository) branchMoved(name, commit string) {
	if commit == "" {
		delete(r.branches, name)
	} else {
		r.branches[name] = commit
	}
	for _, p := range r.outgoing {
		if p.isOpen() && p.branch == name {
			p.headMoved(commit)
		}
	}
	for _, p := range r.pulls {
		if p.isOpen() && p.base == name {
			p.baseMoved(commit)
		}
	}
}
