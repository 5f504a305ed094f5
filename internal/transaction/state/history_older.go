package state

import (
	"errors"
	"io/fs"
	"slices"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/transaction/state/journal"
)

// olderName is a directory for the journals of a series that outgrows the history.
// They are kept until the whole series has left the history, so that it can be run
// again however long it is. Apart, they cost the transactions nothing. Earlier
// versions overlook a name with a dot.
const olderName = ".older"

// Older lists the journals that were moved out of the history, oldest first.
func (l *Listing) Older() (entries []Entry, err error) {
	if l.view == nil || len(l.History)+len(l.Receipts)+len(l.undone) == 0 {
		return nil, nil
	}
	dir, err := l.view.OpenView(olderName)
	if IsDamage(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Names()
	for _, name := range names {
		if e, ok := ParseEntry(name); ok && e.Status == Done {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, compareEntries)
	return entries, err
}

// ReadOlder reads a journal that [Listing.Older] lists.
func (l *Listing) ReadOlder(e Entry) (*journal.Journal, error) {
	dir, err := l.view.OpenView(olderName)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return readJournal(dir, e.Name(), e.ID)
}

// KeepSeries moves aside, before they are pruned, the journals of the running
// series, and the last ones of a series whose first are there already.
func (d *Dir) KeepSeries(running func(id string) bool) error {
	for _, e := range d.beyondHistory() {
		follows, err := d.follows(e)
		keep := running(e.ID)
		if err == nil && (!keep || !running(follows)) {
			var continues bool
			continues, err = d.reviewOlder(follows, running)
			keep = keep || continues
		}
		if err == nil && keep {
			err = d.moveToOlder(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// follows returns the ID of the transaction before one in its series, or "".
func (d *Dir) follows(e Entry) (string, error) {
	j, err := d.ReadJournal(e)
	if IsDamage(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return j.Follows, nil
}

// reviewOlder reports whether a journal is among the older ones. If it is not, they
// may have served their time, and are removed unless something still leads to them.
func (d *Dir) reviewOlder(id string, running func(id string) bool) (found bool, err error) {
	older, err := d.Older()
	_, found = Find(older, id)
	if found || len(older) == 0 || err != nil {
		return found, err
	}
	if slices.ContainsFunc(older, func(e Entry) bool { return running(e.ID) }) {
		return false, nil
	}
	for _, e := range d.History {
		follows, err := d.follows(e)
		if _, needed := Find(older, follows); needed || err != nil {
			return false, err
		}
	}
	return false, d.removeOlder(older...)
}

func (d *Dir) moveToOlder(e Entry) error {
	older, _, err := d.subdirectory(d.dir, olderName, false)
	if err != nil {
		return err
	}
	defer older.Close()
	err = d.dir.Rename(e.Name(), older, e.Name())
	if err == nil {
		d.drop(e)
	}
	return tree.IgnoreAbsence(err)
}

func (d *Dir) removeOlder(entries ...Entry) error {
	older, err := d.dir.OpenDir(olderName)
	if err != nil {
		return err
	}
	defer older.Close()
	for _, e := range entries {
		if err := older.Remove(e.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
