// Package rerun decides whether a plan was applied already, from a root's history.
//
// # The rule
//
// A transaction stands if each of its files is still as it left it, or was changed
// from there by later transactions that stand. A plan that does not fit the tree
// is already applied if a transaction of it stands. A plan that fits is applied,
// unless a transaction of it stands and the transactions that took its result away
// are later plans of the same series.
//
// # Why a plan that fits needs the rest of its series
//
// After "create a, move a to b" the first plan fits again. In a rerun of both it
// must be skipped, or the move would find b taken. Alone, it asks for a new a. The
// tree and the history are the same in both cases, so only the input can tell.
//
// # How the later plans are read
//
// A plan that is in the history has a journal that says what it does. So the later
// plans can be played through without any file being written, for as long as each
// has a transaction of its own that stands. Plans that share no path with the plan
// at hand, even through others, cannot affect it and are passed over. If at some
// point the plans so far leave just the tree that is there, skipping them all gives
// what applying them would. A run that was cut off always leaves such a point.
package rerun

import (
	"iter"
	"slices"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/transaction/state/journal"
)

// Entry names a transaction of the history.
type Entry struct {
	ID, Fingerprint string
}

// Root is what the rule reads.
type Root interface {
	// Recent lists the latest transactions, oldest first, and Older those before them.
	Recent() []Entry
	Older() ([]Entry, error)
	// Journal returns nil for one that is gone or damaged.
	Journal(id string) (*journal.Journal, error)
	// Holds reports whether each of the files is in its After state.
	Holds(files []tree.Transition) (bool, error)
}

// Plan is what the rule needs to know of a plan that is still to come.
type Plan struct {
	Fingerprint string
	Paths       iter.Seq[string]
}

// Later yields the plans that follow in the series. It may be called several
// times. An error means that more may have been meant to follow.
type Later = iter.Seq2[Plan, error]

// Undecided is the error for a plan whose answer depends on later plans that
// could not be read.
type Undecided struct{ Cause error }

func (u *Undecided) Error() string {
	return "an earlier run applied this plan and then took its result away, and it is not known whether this input does the same"
}

func (u *Undecided) Unwrap() error { return u.Cause }

// Series is the way of one series of plans through one root's history. The zero
// Series is at its start. It serves one goroutine.
type Series struct {
	history
	last    string
	plans   int  // so far
	applied bool // it has made a transaction
	// promised holds, by fingerprint, the answers that looking ahead found for plans
	// that are still to come. Without it each of them would look ahead again.
	promised map[string][]promise
}

// Clone returns a series that has come as far as one that was never told its later plans.
func (s *Series) Clone() *Series {
	clone := &Series{history: history{byID: map[string]*transaction{}}, last: s.last, applied: s.applied}
	for id, t := range s.byID {
		clone.byID[id] = new(*t)
	}
	return clone
}

// Last returns the ID of the transaction that the series made or passed last.
func (s *Series) Last() string { return s.last }

// Passed reports whether the series made a transaction, or found it done.
func (s *Series) Passed(id string) bool { return s.byID[id] != nil && s.byID[id].passed }

// Made adds a transaction that the series made.
func (s *Series) Made(e Entry) {
	t := s.add(e)
	t.made, s.applied = true, true
	s.pass(t)
}

func (s *Series) pass(t *transaction) {
	s.last = t.ID
	s.history.pass(t)
}

// Find returns the ID of the transaction that shows a plan to be applied, or ""
// if there is none. fits says whether the plan could be applied to the tree.
//
// If later is nil, the caller does not know what follows. The series is then taken
// to go on as the one did that made the transaction.
func (s *Series) Find(root Root, fingerprint string, fits bool, later Later) (id string, err error) {
	if err := s.open(root); err != nil {
		return "", err
	}
	// A caller without later plans may come back at any time, when all has changed.
	const shortSeries = 16
	s.plans++
	defer s.close(later != nil && s.plans > shortSeries)
	found, err := s.find(fingerprint, fits, later)
	if s.err != nil {
		return "", s.err
	}
	if found == nil {
		return "", err
	}
	s.pass(found)
	return found.ID, nil
}

func (s *Series) find(fingerprint string, fits bool, later Later) (*transaction, error) {
	if t := s.keepPromise(fingerprint, fits); t != nil {
		return t, nil
	}
	all := s.byPlan[fingerprint]
	first := slices.IndexFunc(all, func(t *transaction) bool { return !fits || !t.passed })
	if first < 0 {
		return nil, nil
	}
	s.examine(all[first])
	var found *transaction
	switch {
	case later == nil:
		found = s.guess(all[first:], fits)
	case fits:
		return s.takenAway(all[first], later)
	default:
		found = s.builtOn(fingerprint, later)
	}
	if found == nil && !fits {
		found = s.repeated(all)
	}
	return found, nil
}

// takenAway answers a plan that fits. one is any of its transactions.
func (s *Series) takenAway(one *transaction, later Later) (*transaction, error) {
	// Where the series has applied a plan, it is past all that earlier runs did.
	if s.appliedOn(one) {
		return nil, nil
	}
	candidates := s.availableFor(one.Fingerprint)
	if len(candidates) == 0 {
		return nil, nil
	}
	m := s.match(candidates[0], s.unpromised(later))
	t := m.steps[0].transaction
	whole := m.net()
	// If all the matched plans could run again, doing so is never wrong. They are spared
	// only where they would end in this very tree, and nobody has reset anything since.
	if s.leavesAsIs(whole, t) && (!s.fitsAgain(whole) || m.exact && s.allStand(t)) {
		s.promise(m)
		return t, nil
	}
	if m.doubt != nil {
		return nil, &Undecided{m.doubt}
	}
	return nil, nil
}

// builtOn answers a plan that does not fit. It looks ahead only if the history
// leaves a choice.
func (s *Series) builtOn(fingerprint string, later Later) *transaction {
	candidates := s.availableFor(fingerprint)
	if len(candidates) == 0 {
		return nil
	}
	if len(candidates) == 1 && s.ahead(candidates[0]) {
		return candidates[0]
	}
	m := s.match(candidates[0], s.unpromised(later))
	if t := m.steps[0].transaction; m.exact || s.ahead(t) {
		s.promise(m)
		return t
	}
	return nil
}

// leavesAsIs reports whether a change leaves the paths of t as the tree has them.
func (h *history) leavesAsIs(change net, t *transaction) bool {
	return !slices.ContainsFunc(t.journal.Files, func(file tree.Transition) bool { return !change[file.Path].After.Equal(h.now(file.Path)) })
}

// repeated answers a plan that does not fit and whose transactions the series has
// gone past, as when the input holds a plan twice. It refuses if a plan from before
// that transaction has run again after it: then the job was started over, and this
// plan is needed again too.
func (s *Series) repeated(all []*transaction) *transaction {
	s.index(0)
	for _, t := range slices.Backward(all) {
		if !s.stands(t) {
			continue
		}
		startedOver := slices.ContainsFunc(s.connected(t, s.stands)[1:], func(later *transaction) bool {
			return slices.ContainsFunc(s.byPlan[later.Fingerprint], func(twin *transaction) bool { return twin.at < t.at && s.stands(twin) })
		})
		if !startedOver {
			return t
		}
	}
	return nil
}
