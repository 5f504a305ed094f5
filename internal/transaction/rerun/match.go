package rerun

import (
	"slices"

	"wvbatch/internal/fs/tree"
)

// match is the plan at hand together with the later plans that are tied to it by
// shared paths, as far as all of them have transactions that stand.
type match struct {
	steps []step // in the order of the series
	// exact says that the tree is just what these plans leave.
	exact bool
	doubt error // why the match may be too short
}

// step is a plan of the series, with a transaction that shows what it does.
type step struct {
	*transaction
	place int
	// repeat marks a plan that came before and does not fit again, and so does nothing.
	repeat bool
}

// tie is some steps that share paths.
type tie struct {
	steps  []step
	paths  []string
	wrong  int  // paths that the steps do not leave as the tree has them
	broken bool // a plan without a transaction shares a path too
}

// walk goes through the plans of the series, and ties them together.
type walk struct {
	*history
	own    *tie // that of the plan at hand
	ties   map[string]*tie
	net    net
	spare  map[string][]*transaction // by fingerprint, those that no step has taken
	latest map[string]*transaction   // and the last that one has
	places int
}

// match returns the longest exact match or, if there is none, the longest.
func (h *history) match(first *transaction, later Later) *match {
	h.index(0)
	w := walk{history: h, ties: map[string]*tie{}, net: net{}, spare: map[string][]*transaction{}, latest: map[string]*transaction{}}
	// Once these are all taken, the history has nothing more to say, and an ordinary
	// rerun need not wait for the rest of its input.
	left := map[*transaction]bool{}
	for _, t := range h.connected(first, h.available) {
		left[t] = true
	}
	m := new(match)
	longest, exact := 0, 0
	take := func(p Plan) (more bool) {
		delete(left, w.take(p))
		if w.own.broken {
			return false
		}
		longest = len(w.own.steps)
		if w.own.wrong == 0 {
			exact = longest
		}
		return len(left) > 0 || exact < longest
	}
	if take(Plan{first.Fingerprint, first.paths}) {
		for p, err := range later {
			m.doubt = err
			if err != nil || !take(p) {
				break
			}
		}
	}
	m.steps, m.exact = w.own.steps[:longest], exact > 0
	if m.exact {
		m.steps = m.steps[:exact]
	}
	slices.SortFunc(m.steps, func(a, b step) int { return a.place - b.place })
	h.takeNewest(m.steps)
	return m
}

// take adds the next plan, and returns its transaction, if it has one.
func (w *walk) take(p Plan) *transaction {
	s := step{transaction: w.latest[p.Fingerprint], place: w.places}
	w.places++
	s.repeat = s.transaction != nil && !w.net.accepts(s.transaction)
	if !s.repeat {
		s.transaction = w.takeSpare(p.Fingerprint)
	}
	joined := &tie{broken: s.transaction == nil}
	if w.own == nil {
		w.own = joined
	}
	for own := range p.Paths {
		for path := range w.paths.around(own) {
			if other := w.ties[path]; other != nil {
				joined = w.join(joined, other)
			} else {
				w.ties[path] = joined
				joined.paths = append(joined.paths, path)
			}
		}
	}
	if joined.broken {
		return s.transaction
	}
	joined.steps = append(joined.steps, s)
	if !s.repeat {
		joined.wrong -= w.countWrong(s.transaction)
		w.net.add(s.transaction)
		joined.wrong += w.countWrong(s.transaction)
	}
	return s.transaction
}

func (w *walk) takeSpare(fingerprint string) *transaction {
	spare, listed := w.spare[fingerprint]
	if !listed {
		spare = w.availableFor(fingerprint)
	}
	if len(spare) == 0 {
		return nil
	}
	w.spare[fingerprint] = spare[1:]
	w.latest[fingerprint] = spare[0]
	return spare[0]
}

// join only ever appends to the tie of the plan at hand, so that a length says
// what that tie was at some point.
func (w *walk) join(a, b *tie) *tie {
	if a == b {
		return a
	}
	if b == w.own || a != w.own && len(a.steps)+len(a.paths) < len(b.steps)+len(b.paths) {
		a, b = b, a
	}
	for _, path := range b.paths {
		w.ties[path] = a
	}
	a.steps = append(a.steps, b.steps...)
	a.paths = append(a.paths, b.paths...)
	a.wrong, a.broken = a.wrong+b.wrong, a.broken || b.broken
	return a
}

func (w *walk) countWrong(t *transaction) (n int) {
	for path := range t.paths {
		if file, ok := w.net[path]; ok && !file.After.Equal(w.now(path)) {
			n++
		}
	}
	return n
}

// takeNewest gives the steps the newest transactions of their plans: where the
// history has more than the series needs, the older ones are of earlier runs.
func (h *history) takeNewest(steps []step) {
	spare := map[string][]*transaction{}
	for i, s := range slices.Backward(steps) {
		list, listed := spare[s.Fingerprint]
		if !listed {
			list = h.availableFor(s.Fingerprint)
		}
		steps[i].transaction = list[len(list)-1]
		if !s.repeat {
			list = list[:len(list)-1]
		}
		spare[s.Fingerprint] = list
	}
}

// net is what several transactions do, taken together.
type net map[string]tree.Transition

func (m *match) net() net {
	whole := net{}
	for _, s := range m.steps {
		if !s.repeat {
			whole.add(s.transaction)
		}
	}
	return whole
}

func (n net) add(t *transaction) {
	for _, file := range t.journal.Files {
		if earlier, ok := n[file.Path]; ok {
			file.Before = earlier.Before
		}
		n[file.Path] = file
	}
}

// accepts reports whether the plan of a transaction that was added would fit once more.
func (n net) accepts(t *transaction) bool {
	return !slices.ContainsFunc(t.journal.Files, func(file tree.Transition) bool { return !startsFrom(file, n[file.Path].After) })
}

// fitsAgain reports whether the plans behind a change could be applied to the tree.
func (h *history) fitsAgain(n net) bool {
	for path, file := range n {
		if !startsFrom(file, h.now(path)) {
			return false
		}
	}
	return true
}
