package state

import (
	"cmp"
	"errors"
	"slices"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
)

// maxUndone bounds the marks of undone transactions that outlive the next one.
const maxUndone = 256

// ReceiptOf returns the ID of a plan's newest receipt, or "".
func (l *Listing) ReceiptOf(fingerprint string) string {
	if l.receiptOf == nil {
		l.receiptOf = map[string]string{}
		for _, e := range l.Receipts {
			if j, err := l.ReadJournal(e); err == nil {
				l.receiptOf[j.Fingerprint] = e.ID
			}
		}
	}
	return l.receiptOf[fingerprint]
}

// StoredBytes returns the size of the receipts' backups, or a bound on it if that
// is at most enough.
func (l *Listing) StoredBytes(enough int64) (total int64, err error) {
	for i, e := range slices.Backward(l.Receipts) {
		switch j, err := l.ReadJournal(e); {
		case err == nil && i == len(l.Receipts)-1 && j.Stored > 0 && j.Stored <= enough:
			return j.Stored, nil
		case err == nil:
			total += j.BackupBytes()
		case !IsDamage(err):
			return 0, err
		}
	}
	return total, nil
}

// WasUndone reports whether a transaction without a receipt was rolled back, and
// its plan has not been applied again since.
func (l *Listing) WasUndone(id string) bool {
	_, found := Find(l.undone, id)
	return found
}

func (d *Dir) pruneUndone(applied string) error {
	for _, e := range slices.Clone(d.undone) {
		if e.Fingerprint == applied || len(d.undone) > maxUndone {
			if err := d.removeFile(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// Undo rolls back a retained transaction that passed [Dir.CheckUndo].
func (d *Dir) Undo(kept Entry, j *journal.Journal) error {
	mark := Entry{Undone, kept.ID, j.Fingerprint, 0, kept.sequence}
	if !d.WasUndone(kept.ID) {
		if _, err := writeFile(d.dir, mark.Name(), plainFile, text(""), nil); err != nil {
			return failf(plan.ErrUndoFailed, plan.PhaseRollback, err, "the undo could not be started, and nothing was touched: %v; fix that and run again", err)
		}
	}
	if err := d.move(&kept, Active); err != nil {
		return unsettled(kept, failf(plan.ErrUndoFailed, plan.PhaseRollback, err, "the undo could not be started: %v; fix that and run wvbatch recover", err))
	}
	// On disk: active-ID, as if the transaction had never become final.
	if problem := d.rollBack(&kept, j, nil); problem != nil {
		problem.Code = plan.ErrUndoFailed
		return problem
	}
	if err := d.remove(kept); err != nil {
		return cleanupFailed(kept, err)
	}
	return nil
}

// Discard deletes a receipt with its backups.
func (d *Dir) Discard(kept Entry) (err error) {
	// An undo that never began may have left its mark.
	if mark, found := Find(d.undone, kept.ID); found {
		err = d.removeFile(mark)
		if err == nil {
			err = d.Sync()
		}
	}
	if err == nil {
		err = d.move(&kept, Committed)
	}
	if err == nil {
		err = d.remove(kept)
	}
	if err != nil {
		return cleanupFailed(kept, err)
	}
	return nil
}

// CheckUndo compares every path and backup with a receipt.
func (d *Dir) CheckUndo(kept Entry, j *journal.Journal) error {
	root, err := d.View()
	if err != nil {
		return err
	}
	root.Twins = j.Twins()
	if path, err := root.FirstDifferent(j.Files); err != nil {
		return err
	} else if path != "" {
		return changedSince(path)
	}
	work, err := d.openWork(kept)
	if err != nil {
		return err
	}
	defer work.Close()
	s := newSurvey(kept, j, root, work.View())
	defer s.close()
	for _, dir := range j.Emptied {
		if info, err := s.files.Stat(dir.Path); err == nil && !s.paths[dir.Path] && info.Permissions() != dir.Mode {
			return undoConflict(dir.Path, "%q was removed by the transaction, and is there again with another mode; nothing was touched; move it away, or give it the mode %04o", dir.Path, dir.Mode.Perm())
		}
	}
	if err := s.checkRespelled(d.Root.View()); err != nil {
		return err
	}
	for i := range j.Files {
		if err := s.checkUndo(i); err != nil {
			return err
		}
	}
	return s.checkNotClosedSince()
}

// checkNotClosedSince is for an ACL what the comparison of modes is for chmod. The
// receipt does not hold the ACLs, but a new file got its own from a backup or its directory.
func (s *survey) checkNotClosedSince() error {
	closed := ""
	for i, file := range s.journal.Files {
		if file.Before != nil && keepsSomeOut(s.backups, s.backupPath(i)) {
			return nil
		}
		if closed == "" && file.After != nil && keepsSomeOut(s.files, file.Path) {
			closed = file.Path
		}
	}
	if closed == "" || s.journal.BackupBytes() == 0 {
		return nil
	}
	dir, _, err := s.files.Parent(closed)
	if err != nil {
		return err
	}
	if above, _ := dir.Attributes("."); above.Inherited().KeepsSomeOut() {
		return nil
	}
	return undoConflict(closed, "%q has got an ACL since the transaction, and the old file would let in whom that keeps out; nothing was touched; remove the ACL, and set it again after the undo", closed)
}

// keepsSomeOut says no for a link, and for what cannot be read.
func keepsSomeOut(cursor *tree.ViewCursor, path string) bool {
	if info, err := cursor.Stat(path); err != nil || !info.Mode.IsRegular() {
		return false
	}
	dir, name, _ := cursor.Parent(path) // still open from the Stat
	attributes, _ := dir.Attributes(name)
	return attributes.KeepsSomeOut()
}

func (s *survey) checkUndo(i int) error {
	file := s.journal.Files[i]
	parent, _ := portable.Split(file.Path)
	dir, reached, err := s.files.Deepest(parent)
	if obstacle, ok := errors.AsType[*tree.Obstacle](err); ok && !s.paths[obstacle.Path] {
		return changedSince(obstacle.Path)
	} else if !ok && tree.IgnoreAbsence(err) != nil {
		return err
	}
	if err := dir.Writable(); err != nil {
		return failf(plan.ErrUndoFailed, plan.PhaseRollback, err, "the directory %q may not be written, and nothing was touched: %v; fix that and run again", cmp.Or(reached, "."), err)
	}
	if file.Before == nil {
		return nil
	}
	if s.directories[file.Path] {
		if err := s.checkOnlyOurs(file.Path); err != nil {
			return err
		}
	}
	backup, err := s.soundBackup(i)
	if backup == "" && err == nil {
		return undoConflict(file.Path, "the backup of %q, %s/%s, differs from the receipt, and nothing was touched; restore the root from version control, and discard this receipt",
			file.Path, s.entry.Path(), s.backupPath(i))
	}
	return err
}

// checkRespelled looks at the new directories that this filesystem takes for old ones.
func (s *survey) checkRespelled(root tree.View) error {
	if !s.journal.Respells {
		return nil
	}
	anySpelling := root.Cursor()
	defer anySpelling.Close()
	folded := map[string]bool{}
	for _, dir := range s.journal.Emptied {
		_, err := anySpelling.Stat(dir.Path)
		folded[portable.Key(dir.Path)] = err == nil
	}
	for _, path := range s.journal.Made {
		if folded[portable.Key(path)] {
			if err := s.checkOnlyOurs(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkOnlyOurs refuses anything that the transaction did not put in a directory
// which has to go.
func (s *survey) checkOnlyOurs(path string) error {
	dir, err := s.files.Dir(path)
	if err != nil {
		return err
	}
	names, err := dir.Names()
	for i := 0; i < len(names) && err == nil; i++ {
		if below := path + "/" + names[i]; s.directories[below] {
			err = s.checkOnlyOurs(below)
		} else if !s.paths[below] {
			err = undoConflict(below, "%q is new since the transaction, and its directory has to make way; nothing was touched; move it away", below)
		}
	}
	return err
}

func changedSince(path string) error {
	return undoConflict(path, "%q has changed since the transaction, and nothing was touched; undo later transactions first, or put it back as this one left it", path)
}

func undoConflict(path, format string, args ...any) error {
	problem := failf(plan.ErrUndoConflict, plan.PhaseRollback, nil, format, args...)
	problem.Path = path
	return problem
}
