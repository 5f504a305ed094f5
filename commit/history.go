package commit

import (
	"errors"
	"maps"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/transaction/rerun"
	"wvbatch/internal/transaction/state"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
)

// history shows a root to the rerun rule: its stored transactions, and after them
// those that a preview has imagined.
type history struct {
	*progress
	root    tree.View
	listing *state.Listing
}

// manyImagined reports whether the imagined transactions alone fill the recent ones.
func (h history) manyImagined() bool { return len(h.imagined) > state.MaxHistory }

func (h history) Recent() []rerun.Entry {
	if h.manyImagined() {
		return h.imagined[len(h.imagined)-state.MaxHistory:]
	}
	return append(entriesOf(h.listing.History), h.imagined...)
}

func (h history) Older() ([]rerun.Entry, error) {
	stored, err := h.listing.Older()
	h.older = stored
	if !h.manyImagined() {
		return entriesOf(stored), err
	}
	return append(append(entriesOf(stored), entriesOf(h.listing.History)...), h.imagined[:len(h.imagined)-state.MaxHistory]...), err
}

func entriesOf(stored []state.Entry) []rerun.Entry {
	entries := make([]rerun.Entry, len(stored))
	for i, e := range stored {
		entries[i] = rerun.Entry{ID: e.ID, Fingerprint: e.Fingerprint}
	}
	return entries
}

func (h history) Journal(id string) (j *journal.Journal, err error) {
	j = h.journals[id]
	if j == nil {
		j, err = h.read(id)
	}
	switch {
	case errors.Is(err, journal.ErrNewer):
		// Unlike damage this stops the plan, which without the proof might run twice.
		return nil, failf(plan.ErrJournalCorrupt, "", journal.ErrNewer, "the journal of %s in %s cannot be used, and nothing was touched: %v; use that version", id, state.Path, err)
	case state.IsDamage(err):
		return nil, nil // the history only adds proof, so damage to it stops nothing
	case err == nil && j != nil && j.Respells:
		if h.twins == nil {
			h.twins = map[string]bool{}
		}
		maps.Copy(h.twins, j.Twins())
	}
	return j, err
}

func (h history) read(id string) (_ *journal.Journal, err error) {
	if e, found := state.Find(h.listing.History, id); found {
		return h.listing.ReadJournal(e)
	}
	e, found := state.Find(h.older, id)
	if !found {
		// The series has moved it there since.
		h.older, err = h.listing.Older()
		if err != nil {
			return nil, err
		}
		e, found = state.Find(h.older, id)
		if !found {
			return nil, nil
		}
	}
	return h.listing.ReadOlder(e)
}

func (h history) Holds(files []tree.Transition) (bool, error) {
	h.root.Twins = h.twins
	different, err := h.root.FirstDifferent(files)
	return err == nil && different == "", err
}
