package state

import (
	"errors"
	"io/fs"
	"slices"

	"wvbatch/internal/fs/overlay"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state/journal"
)

// Snapshot is a root as recovery would leave it. Making one writes nothing, and
// takes no lock. Several goroutines may read it at once.
type Snapshot struct {
	Listing
	// Root refuses to enter a root inside it that is in the middle of a transaction.
	Root tree.View
	// Path is the root's, absolute and without links.
	Path string
	// Restored lists the files that recovery would change.
	Restored []string

	host tree.Root
	own  *overlay.FS // nil unless the snapshot made it
}

// Look returns a snapshot of a root. Close it after use. It fails with
// RECOVERY_REQUIRED if a transaction is still running there, if recovery would
// fail, or if a root around it is in the middle of a transaction.
func Look(host vfs.FS, path string) (*Snapshot, error) {
	changes := overlay.New(host)
	s, err := look(changes, path, false)
	if err != nil {
		changes.Close()
		return nil, err
	}
	s.own = changes
	return s, nil
}

// LookThrough is like [Look] for a root with the changes of earlier dry runs laid
// over it. It adds recovery to them.
func LookThrough(changes *overlay.FS, path string) (*Snapshot, error) {
	return look(changes, path, true)
}

func look(changes *overlay.FS, path string, shared bool) (s *Snapshot, err error) {
	s, err = Inspect(changes.Host(), path)
	if err != nil && (!shared || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, vfs.ErrNotDir)) {
		return nil, err
	}
	if err != nil {
		// An earlier plan may make the root.
		s = new(Snapshot)
		s.Path, err = changes.Host().RealPath(path)
		if err != nil {
			return nil, InvalidRoot(path, err)
		}
	}
	n := neighbours{changes.Host(), s.Path, changes.Recovered}
	interrupted := len(s.Unfinished)+len(s.superseded) > 0
	err = n.checkAround()
	if err == nil && interrupted {
		err = s.imagineRecovery(changes)
	}
	if err == nil && (interrupted || shared) {
		var dir vfs.View
		dir, err = changes.OpenView(s.Path)
		if err == nil {
			s.Root, err = tree.NewView(dir)
		}
		if err != nil {
			s.Root = tree.View{}
			err = InvalidRoot(path, err)
		}
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.Root.Guard = n.checkInside
	return s, nil
}

// Inspect is like [Look], but shows the root and its state as they lie.
func Inspect(host vfs.FS, path string) (*Snapshot, error) {
	root, err := tree.Open(host, path)
	if err != nil {
		return nil, InvalidRoot(path, err)
	}
	s := &Snapshot{Root: root.View(), host: root}
	s.Path, err = host.RealPath(path)
	if err != nil {
		s.Close()
		return nil, InvalidRoot(path, err)
	}
	s.view, err = openState(root)
	if s.view != nil {
		err = s.list()
	}
	if err == nil {
		err = s.requireWholeState(host)
	}
	if err == nil {
		err = s.inReference(func(reference vfs.Dir) error { return checkReferenceJournals(reference) })
	}
	if err != nil {
		s.Close()
		return nil, stateFailed(err)
	}
	return s, nil
}

func (s *Snapshot) inReference(do func(vfs.Dir) error) error {
	return s.in(ToolsPath+"/"+referenceName, do)
}

// in calls do with a directory of the host, if that exists.
func (s *Snapshot) in(path string, do func(vfs.Dir) error) error {
	cursor := s.host.Cursor()
	defer cursor.Close()
	dir, err := cursor.Dir(path)
	if _, blocked := errors.AsType[*tree.Obstacle](err); blocked {
		return errors.Join(vfs.ErrNotDir, err)
	}
	if err != nil {
		return tree.IgnoreAbsence(err)
	}
	return do(dir)
}

// Writable returns why a transaction could not keep its state in the root, or nil.
func (s *Snapshot) Writable() error {
	if s.view != nil {
		return stateFailed(s.view.Writable())
	}
	return stateFailed(s.Root.Writable())
}

// Close closes the root.
func (s *Snapshot) Close() {
	for _, view := range []vfs.View{s.view, s.Root.View, s.host.Dir} {
		if view != nil {
			view.Close()
		}
	}
	if s.own != nil {
		s.own.Close()
	}
}

// RequireSettled is for those who let another program read the disk. It fails with
// RECOVERY_REQUIRED unless the root, and all around and inside it, are as finished
// transactions left them.
func RequireSettled(host vfs.FS, path string) error {
	s, err := Inspect(host, path)
	if err != nil {
		return err
	}
	defer s.Close()
	if e, found := s.interrupted(); found {
		return notSettled(e, s.Path)
	}
	n := neighbours{host: host, path: s.Path}
	if err := n.checkAround(); err != nil {
		return err
	}
	return n.checkAllInside(s.Root)
}

// Journals returns the journals of a root's final transactions, oldest first, from
// its history and its receipts. It leaves out those that are damaged.
func (s *Snapshot) Journals() (journals []*journal.Journal, err error) {
	entries := slices.SortedFunc(slices.Values(slices.Concat(s.History, s.Receipts)), compareEntries)
	for _, e := range slices.CompactFunc(entries, func(a, b Entry) bool { return a.ID == b.ID }) {
		if j, err := s.ReadJournal(e); err == nil {
			journals = append(journals, j)
		} else if !IsDamage(err) {
			return nil, stateFailed(err)
		}
	}
	return journals, nil
}
