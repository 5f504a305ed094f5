package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"wvbatch/internal/journal"
	"wvbatch/internal/portable"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
	"wvbatch/plan"
)

// rollBack restores the tree from an active entry, in the reverse order of the
// commit, and makes the entry staging. Only the first touched files can have
// changed. It restores all that it can; after an error the entry is still
// active, with every backup.
func (s *session) rollBack(e *entry, j *journal.Journal, touched int) *plan.Error {
	work, err := s.dir.OpenDir(e.name())
	if err != nil {
		return rollbackFailed(*e, err)
	}
	defer work.Close()
	r := rollback{session: s, entry: *e, work: work, cursor: s.root.Cursor()}
	defer r.cursor.Close()

	r.note(statePath, s.dropRecord(e.id))
	for _, dir := range j.Emptied {
		r.note(dir.Path, r.restoreDirectory(dir))
	}
	for i, file := range slices.Backward(j.Files[:touched]) {
		r.note(file.Path, r.restoreFile(i, file))
	}
	for _, path := range slices.Backward(j.Made) {
		r.note(path, removeIfEmpty(r.cursor, path))
	}
	if r.failures > 1 {
		r.first.Message += fmt.Sprintf("; %d more paths are not restored either", r.failures-1)
	}
	if r.first != nil {
		return r.first
	}

	// A path that looked restored may be an earlier process's unsynced work, so
	// every directory is synced.
	err = s.barrier.ForRollback().Sync(func() (vfs.Dir, []string, []string) {
		all := map[string]bool{"": true, statePath: true}
		for _, file := range j.Files {
			journal.AddParents(all, file.Path)
		}
		return nil, nil, slices.Sorted(maps.Keys(all))
	})
	if err == nil {
		// On disk: the whole old tree.
		err = s.move(e, staging)
	}
	if err != nil {
		return rollbackFailed(r.entry, err)
	}
	return nil
}

type rollback struct {
	*session
	entry  entry
	work   vfs.Dir
	cursor *tree.Cursor

	first    *plan.Error // in portable path order, as files go in reverse
	failures int
}

func (r *rollback) note(path string, err error) {
	if err == nil {
		return
	}
	r.failures++
	if problem, ok := errors.AsType[*plan.Error](err); ok {
		r.first = problem
	} else if r.first == nil {
		r.first = rollbackFailed(r.entry, fmt.Errorf("%q: %w", path, err))
	} else {
		return
	}
	r.first.Path = path
}

func (r *rollback) restoreDirectory(want journal.Directory) error {
	dir, err := r.cursor.MakeDir(want.Path)
	if err == nil {
		_, err = setAttributes(dir, func() (vfs.Info, error) { return dir.Stat(".") }, want.Mode, &want.Owner)
	}
	return err
}

func (r *rollback) restoreFile(i int, file journal.File) error {
	now, err := r.cursor.Stat(file.Path)
	if tree.Absent(err) {
		if file.Before == nil {
			return nil
		}
		if err = r.putBack(i, file, vfs.Dir.RenameNew); errors.Is(err, fs.ErrExist) {
			return r.foreign(i, file)
		}
		return err
	} else if err != nil {
		return err
	}
	// The backup's own inode was never replaced, whatever was written to it since.
	if backup, err := r.work.Stat(backupName(i)); err == nil && backup.SameFile(now) {
		return nil
	}
	dir, name, err := r.cursor.Parent(file.Path)
	if err != nil {
		return err
	}
	if old, err := tree.Matches(dir, name, now, file.Before); old || err != nil {
		return err
	}
	if ours, err := tree.Matches(dir, name, now, file.After); err != nil {
		return err
	} else if !ours {
		return r.foreign(i, file)
	}
	ifUnchanged := func(change func() error) error {
		if last, err := dir.Stat(name); err != nil {
			return err
		} else if last != now {
			return r.foreign(i, file)
		}
		return change()
	}
	if file.Before == nil {
		return ifUnchanged(func() error { return dir.Remove(name) })
	}
	return r.putBack(i, file, func(work vfs.Dir, spare string, dir vfs.Dir, name string) error {
		return ifUnchanged(func() error { return work.Rename(spare, dir, name) })
	})
}

// putBack renames a spare name of the backup into the tree. The backup itself
// stays, in case only the half of the rename that removes a name persists.
func (r *rollback) putBack(i int, file journal.File, rename func(vfs.Dir, string, vfs.Dir, string) error) error {
	if sound, err := backupSound(r.work, i, file); err != nil {
		return err
	} else if !sound {
		return r.failed("the backup of %q, %s, is missing or damaged; put the old file back, from version control for one, and run wvbatch recover",
			file.Path, r.backupPath(i))
	}
	spare := strconv.Itoa(i) + ".tmp"
	if err := r.work.Remove(spare); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := r.duplicate(r.work, backupName(i), r.work, spare); err != nil {
		return err
	}
	parent, name := portable.Split(file.Path)
	dir, err := r.cursor.MakeDir(parent)
	if err != nil {
		return err
	}
	return rename(r.work, spare, dir, name)
}

func backupSound(work vfs.Dir, i int, file journal.File) (bool, error) {
	info, err := work.Stat(backupName(i))
	if err != nil {
		return false, ignoreAbsence(err)
	}
	return tree.Matches(work, backupName(i), info, file.Before)
}

func (r *rollback) foreign(i int, file journal.File) *plan.Error {
	old := "it had no backup, as it did not exist"
	if file.Before != nil {
		old = "its backup is " + r.backupPath(i)
	}
	return r.failed("%q matches neither its old nor its new state, and was left as it is; %s; move the file away and run wvbatch recover", file.Path, old)
}

func (r *rollback) backupPath(i int) string { return r.entry.path() + "/" + backupName(i) }

func (r *rollback) failed(format string, args ...any) *plan.Error {
	return unsettled(r.entry, failf(plan.ErrRollbackFailed, plan.PhaseRollback, nil, format, args...))
}

func rollbackFailed(e entry, err error) *plan.Error {
	return unsettled(e, failf(plan.ErrRollbackFailed, plan.PhaseRollback, err,
		"the root could not be restored: %v; its backups are in %s; mend that and run wvbatch recover", err, e.path()))
}

func unsettled(e entry, problem *plan.Error) *plan.Error {
	problem.TransactionID = e.id
	return needsRecovery(problem)
}

func ignoreAbsence(err error) error {
	if tree.Absent(err) {
		return nil
	}
	return err
}
