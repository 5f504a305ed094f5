package forgetest

import (
	"cmp"
	"slices"
	"strconv"
	"testing"
)

// withRepo runs do on a repository that must exist, with the model locked.
func (m *imitation) withRepo(t testing.TB, repo string, do func(*repository)) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.find(repo)
	if r == nil {
		t.Fatalf("there is no repository %s", repo)
	}
	do(r)
	m.autoMerge()
}

// withPull runs do on a pull request that must be in one of the states.
func (m *imitation) withPull(t testing.TB, repo string, number int, do func(*pull), states ...string) {
	t.Helper()
	m.withRepo(t, repo, func(r *repository) {
		p := r.pull(strconv.Itoa(number))
		if p == nil || !slices.Contains(states, p.state) {
			t.Fatalf("%s has no pull request %d that is %s", repo, number, states)
		}
		do(p)
	})
}

// CreateRepo implements [Forge].
func (m *imitation) CreateRepo(t testing.TB, repo string, files map[string]string) string {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.find(repo) != nil {
		t.Fatalf("%s exists already", repo)
	}
	r := m.addRepo(repo, m.addNetwork(), nil)
	if len(files) > 0 {
		r.setBranch(mainBranch, r.network.commitFiles("", files))
	}
	return r.url() + ".git"
}

// Describe implements [Forge].
func (m *imitation) Describe(t testing.TB, repo string, as Traits) {
	t.Helper()
	m.withRepo(t, repo, func(r *repository) { r.traits = as })
}

// Protect implements [Forge].
func (m *imitation) Protect(t testing.TB, repo string, rules Rules) {
	t.Helper()
	m.withRepo(t, repo, func(r *repository) { r.rules = &rules })
}

// Settle implements [Forge].
func (m *imitation) Settle(t testing.TB, repo string) {
	t.Helper()
	m.withRepo(t, repo, func(r *repository) {
		r.copying = 0
		clear(r.fresh)
		for _, p := range slices.Concat(r.pulls, r.outgoing) {
			p.checked = true
		}
	})
}

// Pulls implements [Forge].
func (m *imitation) Pulls(t testing.TB, repo string) []Pull {
	t.Helper()
	var pulls []Pull
	m.withRepo(t, repo, func(r *repository) {
		for _, p := range r.pulls {
			pulls = append(pulls, p.view())
		}
	})
	return pulls
}

// Open implements [Forge].
func (m *imitation) Open(t testing.TB, repo, branch, base, title string) int {
	t.Helper()
	var p *pull
	m.withRepo(t, repo, func(r *repository) {
		if !r.hasBranch(branch) || !r.hasBranch(base) || r.openPull(r, branch, base) != nil {
			t.Fatalf("%s: a pull request from %s into %s lacks a branch, or is open already", repo, branch, base)
		}
		p = r.addPull(Colleague, r, branch, base)
		p.title = title
	})
	return p.number
}

// Edit implements [Forge].
func (m *imitation) Edit(t testing.TB, repo string, number int, to Pull) {
	t.Helper()
	m.withPull(t, repo, number, func(p *pull) {
		p.title = cmp.Or(to.Title, p.title)
		p.body = cmp.Or(to.Body, p.body)
		p.addSystemNote(Colleague, "changed the description")
		if to.Base == "" {
			return
		}
		if !p.isOpen() || !p.repo.hasBranch(to.Base) {
			t.Fatalf("the base of %s cannot become %s", p.url(), to.Base)
		}
		p.retarget(to.Base)
	}, stateOpen, stateClosed, stateMerged)
}

// Close implements [Forge].
func (m *imitation) Close(t testing.TB, repo string, number int) {
	t.Helper()
	m.withPull(t, repo, number, func(p *pull) { p.finish(stateClosed) }, stateOpen)
}

// Reopen implements [Forge].
func (m *imitation) Reopen(t testing.TB, repo string, number int) {
	t.Helper()
	m.withPull(t, repo, number, func(p *pull) {
		if !p.hasBranches() || p.repo.openPull(p.source, p.branch, p.base) != nil {
			t.Fatalf("%s lacks a branch, or another has taken its place", p.url())
		}
		p.open()
	}, stateClosed)
}

// Approve implements [Forge].
func (m *imitation) Approve(t testing.TB, repo string, number int) {
	t.Helper()
	m.review(t, repo, number, true, "approved this merge request")
}

// RequestChanges implements [Forge].
func (m *imitation) RequestChanges(t testing.TB, repo string, number int) {
	t.Helper()
	m.review(t, repo, number, false, "requested changes")
}

func (m *imitation) review(t testing.TB, repo string, number int, approves bool, remark string) {
	t.Helper()
	m.withPull(t, repo, number, func(p *pull) {
		if p.author == Colleague {
			t.Fatalf("%s cannot be reviewed by its author", p.url())
		}
		p.addReview(review{author: Colleague, approves: approves})
		p.addSystemNote(Colleague, remark)
	}, stateOpen)
}

// UpdateBranch implements [Forge].
func (m *imitation) UpdateBranch(t testing.TB, repo string, number int, style string) {
	t.Helper()
	m.withPull(t, repo, number, func(p *pull) {
		onto := p.head()
		from := p.baseCommit
		if style == "rebase" {
			onto, from = from, onto
		}
		updated := p.repo.network.combine(style, onto, from, "Merge branch '"+p.base+"' into "+p.branch)
		if updated == "" || !p.isBehind() {
			t.Fatalf("%s conflicts, or is up to date", p.url())
		}
		p.source.setBranch(p.branch, updated)
	}, stateOpen)
}

// Merge implements [Forge].
func (m *imitation) Merge(t testing.TB, repo string, number int, style string) {
	t.Helper()
	m.withPull(t, repo, number, func(p *pull) {
		if !p.merge(style) {
			t.Fatalf("%s conflicts", p.url())
		}
	}, stateOpen)
}

// AutoMerge implements [Forge].
func (m *imitation) AutoMerge(t testing.TB, repo string, number int) {
	t.Helper()
	m.withPull(t, repo, number, func(p *pull) { p.autoMerge = &mergeOrder{Colleague, "merge"} }, stateOpen)
}

// runQueue merges what is queued, and drops what conflicts.
func (m *imitation) runQueue(t testing.TB, repo string) {
	t.Helper()
	m.withRepo(t, repo, func(r *repository) {
		for _, p := range r.queue() {
			if p.queued != nil && !p.merge(p.queued.style) {
				p.queued = nil
			}
		}
	})
}
