package state

import (
	"errors"
	"slices"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/transaction/state/journal"
)

// The journals of the latest transactions are kept, to prove what content cannot:
// that a delete was done, or that later plans built on a result.
const (
	MaxHistory      = 256
	maxHistoryBytes = 16 << 20
)

// AddToHistory is a step of the transaction, so a rollback takes it back.
func (w *Work) AddToHistory() error {
	if w.size > maxHistoryBytes {
		return nil
	}
	d := w.state
	e := Entry{Done, w.entry.ID, w.Journal.Fingerprint, w.size, w.entry.sequence}
	d.add(e)
	_, err := d.duplicate(w.root.Dir, journalName, d.dir, e.Name())
	return err
}

func (d *Dir) dropFromHistory(id string) error {
	if e, found := Find(d.History, id); found {
		return d.removeFile(e)
	}
	// Only an undo reaches further back.
	if len(d.History) > 0 && sequenceOf(id) > d.History[0].sequence {
		return nil
	}
	older, err := d.Older()
	if e, found := Find(older, id); found {
		return d.removeOlder(e)
	}
	return err
}

func (d *Dir) removeFile(e Entry) error {
	err := tree.IgnoreAbsence(d.dir.Remove(e.Name()))
	if err == nil {
		d.drop(e)
	}
	return err
}

// beyondHistory returns the oldest journals, as far as they pass the bounds.
func (d *Dir) beyondHistory() []Entry {
	count := 0
	size := int64(0)
	for i, e := range slices.Backward(d.History) {
		if e.Size <= maxHistoryBytes {
			count, size = count+1, size+e.Size
		}
		if count > MaxHistory || size > maxHistoryBytes {
			return slices.Clone(d.History[:i+1])
		}
	}
	return nil
}

// pruneHistory drops the journals beyond the bounds, except a newer version's.
func (d *Dir) pruneHistory() error {
	for _, e := range d.beyondHistory() {
		err := checkVersion(d.dir, e.Name())
		if err == nil {
			err = d.removeFile(e)
		}
		if tree.IgnoreAbsence(err) != nil && !errors.Is(err, journal.ErrNewer) {
			return err
		}
	}
	return nil
}
