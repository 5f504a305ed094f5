package state

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
)

// Listing is what a state directory holds. Each list is oldest first.
type Listing struct {
	view vfs.View // nil if the root has no state

	Unfinished []Entry // staging, active or committed
	Receipts   []Entry
	History    []Entry
	undone     []Entry
	// superseded are the old names of entries that were moved by copying.
	superseded []Entry
	shielded   bool

	receiptOf map[string]string // ID by fingerprint; nil until it is needed
}

// list reads the entries. One that it does not know may be a later version's
// unfinished work, so it stops everything.
func (l *Listing) list() error {
	names, err := l.view.Names()
	if err != nil {
		return stateFailed(err)
	}
	*l = Listing{view: l.view}
	var entries []Entry
	for _, name := range names {
		if e, ok := ParseEntry(name); ok {
			entries = append(entries, e)
		} else if name == shieldName {
			l.shielded = true
		} else if !strings.HasPrefix(name, ".") {
			return needsRecovery(failf(plan.ErrRecoveryRequired, plan.PhaseLock, nil,
				"%q is unknown to this version, and was left as it is; use the newer wvbatch that wrote it, or move it away if it is not wvbatch's", Path+"/"+name))
		}
	}
	slices.SortFunc(entries, compareEntries)
	for _, e := range entries {
		list := l.listOf(e.Status)
		*list = append(*list, e)
	}
	return l.findSuperseded()
}

func (l *Listing) listOf(status Status) *[]Entry {
	switch status {
	case Retained:
		return &l.Receipts
	case Done:
		return &l.History
	case Undone:
		return &l.undone
	}
	return &l.Unfinished
}

func (l *Listing) add(e Entry) {
	list := l.listOf(e.Status)
	i, _ := slices.BinarySearchFunc(*list, e, compareEntries)
	*list = slices.Insert(*list, i, e)
}

func (l *Listing) drop(e Entry) {
	list := l.listOf(e.Status)
	if i, found := slices.BinarySearchFunc(*list, e, compareEntries); found {
		*list = slices.Delete(*list, i, i+1)
	}
}

// Find returns the entry of a transaction in one of a listing's lists.
func Find(list []Entry, id string) (Entry, bool) {
	if i, found := slices.BinarySearchFunc(list, Entry{ID: id, sequence: sequenceOf(id)}, compareEntries); found {
		return list[i], true
	}
	return Entry{}, false
}

// interrupted returns a transaction whose files or backups are not as a finished
// one leaves them.
func (l *Listing) interrupted() (Entry, bool) {
	for _, e := range slices.Backward(l.Unfinished) {
		if e.Status != Committed {
			return e, true
		}
	}
	return Entry{}, false
}

func (l *Listing) newEntry() Entry {
	var last int64
	for _, list := range [][]Entry{l.Unfinished, l.Receipts, l.History, l.undone} {
		if len(list) > 0 {
			last = max(last, list[len(list)-1].sequence)
		}
	}
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	return Entry{Status: Staging, ID: fmt.Sprintf("%06d-%x", last+1, random), sequence: last + 1}
}

// ReadJournal reads the journal of an entry.
func (l *Listing) ReadJournal(e Entry) (*journal.Journal, error) {
	if e.isFile() {
		return readJournal(l.view, e.Name(), e.ID)
	}
	work, err := l.view.OpenView(e.Name())
	if err != nil {
		return nil, err
	}
	defer work.Close()
	return readJournal(work, journalName, e.ID)
}

func readJournal(dir vfs.View, name, id string) (*journal.Journal, error) {
	data, err := tree.ReadFile(dir, name)
	if err != nil {
		return nil, err
	}
	j, err := journal.Decode(data)
	if err == nil && j.ID != id {
		err = errors.New("it belongs to another transaction")
	}
	if err != nil {
		return nil, &damage{err}
	}
	return j, nil
}

// checkVersion looks only at the start of a journal, which may be torn or absent.
func checkVersion(dir vfs.View, name string) error {
	if info, err := dir.Stat(name); tree.Absent(err) || err == nil && !info.Mode.IsRegular() {
		return nil
	}
	file, err := dir.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 64))
	if err != nil {
		return err
	}
	return journal.CheckVersion(head)
}
