package rerun

import (
	"slices"

	"wvbatch/internal/fs/tree"
)

// stands reports whether each file of a transaction is as it left it, or was
// changed from there by a later transaction that stands.
func (h *history) stands(t *transaction) bool {
	stands, known := h.standing[t]
	if !known {
		stands = t.journal != nil && h.leadsToTree(t)
		if h.standing == nil {
			h.standing = map[*transaction]bool{}
		}
		h.standing[t] = stands
	}
	return stands
}

func (h *history) leadsToTree(t *transaction) bool {
	var last []tree.Transition
	for _, file := range t.journal.Files {
		later := h.paths.usesAfter(file.Path, t.at)
		if i := slices.IndexFunc(later, func(u use) bool { return h.stands(u.by) }); i >= 0 {
			if !file.After.Equal(later[i].Before) {
				return false
			}
		} else if !h.madeWay(use{t, file}) {
			last = append(last, file)
		}
	}
	return h.holds(last)
}

// madeWay reports whether a removed file is known to be absent because it, or a
// later transaction, left a file above or below its path.
func (h *history) madeWay(u use) bool {
	if u.After != nil {
		return false
	}
	for path := range h.paths.around(u.Path) {
		if path == u.Path {
			continue
		}
		for _, other := range slices.Backward(h.paths.usesAfter(path, u.by.at-1)) {
			if other.by == u.by || h.stands(other.by) {
				if other.After != nil {
					return true
				}
				break
			}
		}
	}
	return false
}

// allStand reports whether nothing was reset or edited after a transaction.
func (h *history) allStand(first *transaction) bool {
	return !slices.ContainsFunc(h.all[first.at:], func(t *transaction) bool { return !h.stands(t) })
}

func (h *history) lastUse(path string) (use, bool) {
	for _, u := range slices.Backward(h.paths.uses[path]) {
		if h.stands(u.by) {
			return u, true
		}
	}
	return use{}, false
}

// now returns the state of a path of a transaction that stands.
func (h *history) now(path string) *tree.State {
	u, _ := h.lastUse(path)
	return u.After
}

// startsFrom reports whether the plans behind a change would accept a file in a
// state. They ask for its permissions only if they change them.
func startsFrom(change tree.Transition, state *tree.State) bool {
	if before := change.Before; before != nil && state != nil && (change.After == nil || change.After.Mode == before.Mode) {
		return before.SHA256 == state.SHA256 && before.Mode.Type() == state.Mode.Type()
	}
	return change.Before.Equal(state)
}
