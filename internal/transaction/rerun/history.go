package rerun

import (
	"slices"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/transaction/state/journal"
)

// transaction is an entry of the history. Its journal is read when it is needed.
type transaction struct {
	Entry
	at       int  // its place in the history
	passed   bool // the series has made it, or found it done
	made     bool
	reserved bool // it is promised to a later plan
	read     bool
	journal  *journal.Journal // nil if it is unread or unusable
}

func (t *transaction) paths(yield func(string) bool) {
	if t.journal == nil {
		return
	}
	for _, file := range t.journal.Files {
		if !yield(file.Path) {
			return
		}
	}
}

// history is a root's transactions, oldest first, and what has been worked out
// about them. That is kept from plan to plan, so that a rerun of a long series
// takes time in proportion to its length.
type history struct {
	all    []*transaction
	byID   map[string]*transaction
	byPlan map[string][]*transaction

	root Root  // while a plan is being decided
	err  error // the first that root gave meanwhile

	paths    *pathIndex // nil until a journal is needed
	standing map[*transaction]bool
}

// open brings the list up to date, since other processes may have changed it.
func (h *history) open(root Root) error {
	h.root, h.err = root, nil
	recent := root.Recent()
	same := func(t *transaction, e Entry) bool { return t.Entry == e }
	if n := len(h.all) - len(recent); h.byPlan != nil && n >= 0 && slices.EqualFunc(h.all[n:], recent, same) {
		return nil
	}
	older, err := root.Older()
	if err != nil {
		return err
	}
	known := h.byID
	*h = history{root: root, byID: map[string]*transaction{}, byPlan: map[string][]*transaction{}}
	for _, e := range slices.Concat(older, recent) {
		if h.byID[e.ID] != nil {
			continue
		}
		if t, old := h.add(e), known[e.ID]; old != nil {
			t.passed = old.passed
			t.made = old.made
			t.reserved = old.reserved
		}
	}
	return nil
}

// close keeps what was worked out only for a long series, so that a run over many
// roots does not hold all their histories.
func (h *history) close(keep bool) {
	h.root = nil
	if keep && h.err == nil {
		return
	}
	marked := map[string]*transaction{}
	for id, t := range h.byID {
		t.read, t.journal = false, nil
		if t.passed || t.reserved {
			marked[id] = t
		}
	}
	*h = history{byID: marked}
}

func (h *history) add(e Entry) *transaction {
	if h.byID == nil {
		h.byID = map[string]*transaction{}
	}
	t := &transaction{Entry: e, at: len(h.all)}
	h.byID[e.ID] = t
	if h.byPlan != nil {
		h.all = append(h.all, t)
		h.byPlan[e.Fingerprint] = append(h.byPlan[e.Fingerprint], t)
		h.standing = nil
	}
	return t
}

func (h *history) pass(t *transaction) {
	t.passed = true
	if h.paths != nil {
		h.paths.pass(t)
	}
}

// index reads the journals from a place on.
func (h *history) index(start int) {
	if h.paths == nil || start < h.paths.start {
		h.paths = newPathIndex(start)
	}
	for _, t := range h.all[h.paths.end:] {
		if !t.read && h.err == nil {
			t.journal, h.err = h.root.Journal(t.ID)
			t.read = true
		}
		h.paths.add(t)
	}
}

// examine prepares for questions about a transaction and the later ones. What is
// known of the tree from earlier plans is dropped if this one's files have changed.
func (h *history) examine(t *transaction) {
	h.index(t.at)
	if len(h.standing) == 0 {
		return
	}
	var files []tree.Transition
	for path := range t.paths {
		if use, ok := h.lastUse(path); ok && !h.madeWay(use) {
			files = append(files, use.Transition)
		}
	}
	if !h.holds(files) {
		h.standing = nil
	}
}

func (h *history) holds(files []tree.Transition) (holds bool) {
	if len(files) == 0 {
		return true
	}
	if h.err == nil {
		holds, h.err = h.root.Holds(files)
	}
	return holds
}

// ahead reports whether the series has passed nothing from t on, on t's paths.
func (h *history) ahead(t *transaction) bool {
	for path := range t.paths {
		if at, ok := h.paths.passed[path]; ok && at >= t.at {
			return false
		}
	}
	return !t.passed
}

// available reports whether a transaction can answer a plan that is still to come.
func (h *history) available(t *transaction) bool { return !t.passed && !t.reserved && h.stands(t) }

func (h *history) availableFor(fingerprint string) (list []*transaction) {
	for _, t := range h.byPlan[fingerprint] {
		if h.available(t) {
			list = append(list, t)
		}
	}
	return list
}

// appliedOn reports whether the series has made a transaction on one of t's paths.
func (h *history) appliedOn(t *transaction) bool {
	for path := range t.paths {
		if h.paths.made[path] {
			return true
		}
	}
	return false
}

// connected returns, in order, first and the later transactions that share a path
// with it or with each other. Those that wanted refuses do not count.
func (h *history) connected(first *transaction, wanted func(*transaction) bool) []*transaction {
	group := []*transaction{first}
	met := map[*transaction]bool{first: true}
	visited := map[string]bool{}
	for i := 0; i < len(group); i++ {
		for own := range group[i].paths {
			for path := range h.paths.around(own) {
				if visited[path] {
					continue
				}
				visited[path] = true
				for _, use := range h.paths.usesAfter(path, first.at) {
					if !met[use.by] && wanted(use.by) {
						met[use.by] = true
						group = append(group, use.by)
					}
				}
			}
		}
	}
	slices.SortFunc(group, func(a, b *transaction) int { return a.at - b.at })
	return group
}
