package state

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
)

// rollBack restores the tree from an active entry, and makes the entry staging.
// touched, unless it is nil, marks the only files that can have changed. It
// restores all that it can; after an error the entry is still active, with every
// backup.
func (d *Dir) rollBack(e *Entry, j *journal.Journal, touched []bool) *plan.Error {
	work, err := d.openWork(*e)
	if err != nil {
		return rollbackFailed(*e, err)
	}
	defer work.Close()
	r := rollback{state: d, survey: newSurvey(*e, j, d.Root.View(), work.View()), work: work.Cursor(), cursor: d.Root.Cursor(), touched: touched}
	defer r.close()

	r.note(Path, d.dropFromHistory(e.ID))
	// What is new goes first, since it may stand where something old was.
	r.restoreFiles(false)
	for _, path := range slices.Backward(j.Made) {
		r.note(path, RemoveIfEmpty(r.cursor, path))
	}
	r.close()
	for _, dir := range j.Emptied {
		r.note(dir.Path, r.restoreDirectory(dir))
	}
	// Where case is ignored, a file could land in a directory of the new spelling.
	if r.first == nil || !j.Respells {
		r.restoreFiles(true)
	}
	if r.failures > 1 {
		r.first.Message += fmt.Sprintf("; %d more paths are not restored either", r.failures-1)
	}
	if r.first != nil {
		return r.first
	}

	r.close() // Windows renames no directory with something open in it

	// A path that looked restored may be an earlier process's unsynced work, so
	// every directory is synced.
	err = d.Barrier.ForRollback().Sync(func() ([]string, []string) {
		all := map[string]bool{"": true, Path: true}
		for _, file := range j.Files {
			tree.AddParents(all, file.Path)
		}
		return nil, slices.Sorted(maps.Keys(all))
	})
	if err == nil {
		// On disk: the whole old tree.
		err = d.move(e, Staging)
	}
	if err != nil {
		return rollbackFailed(r.entry, err)
	}
	return nil
}

func (d *Dir) openWork(e Entry) (tree.Root, error) { return openRoot(d.dir, e.Name()) }

type rollback struct {
	*survey
	state        *Dir
	work, cursor *tree.Cursor
	touched      []bool

	first    *plan.Error
	failures int
}

func (r *rollback) close() {
	r.survey.close()
	r.work.Close()
	r.cursor.Close()
}

// note keeps the failure that the user can act on: a foreign file, if there is one.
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

// RemoveIfEmpty removes a directory, unless it holds something or is none.
func RemoveIfEmpty(cursor *tree.Cursor, path string) error {
	parent, name, err := cursor.Parent(path)
	if err == nil {
		err = parent.RemoveDir(name)
	}
	obstacle, blocked := errors.AsType[*tree.Obstacle](err)
	if tree.Absent(err) || blocked && !obstacle.Mode.IsDir() || errors.Is(err, vfs.ErrNotEmpty) || errors.Is(err, vfs.ErrNotDir) {
		return nil
	}
	return err
}

func (r *rollback) restoreDirectory(want tree.Directory) error {
	dir, err := tree.MakeDir(r.cursor, want.Path)
	if err == nil && r.journal.Respells {
		r.survey.close()
		_, err = r.files.Stat(want.Path)
		if errors.Is(err, fs.ErrNotExist) {
			return r.failed("%q cannot be made again, because a directory with another spelling of it holds other files; move those away and run wvbatch recover", want.Path)
		}
	}
	if err == nil {
		metadata := Metadata{Mode: want.Mode, Owner: &want.Owner, Attributes: want.Attributes}
		_, err = metadata.setOn(dir, func() (vfs.Info, error) { return dir.Stat(".") })
	}
	// A label that this user may not set must not keep the files from coming back.
	if errors.Is(err, ErrAttributeLost) {
		return nil
	}
	return err
}

// restoreFiles restores the paths that existed before, or those that did not.
func (r *rollback) restoreFiles(existed bool) {
	for i, file := range slices.Backward(r.journal.Files) {
		if (file.Before != nil) == existed && (r.touched == nil || r.touched[i]) {
			r.note(file.Path, r.restoreFile(i, file))
		}
	}
}

func (r *rollback) restoreFile(i int, file tree.Transition) error {
	found, now, err := r.judge(i)
	if err != nil || found == intact {
		return err
	}
	if found == missing {
		err = r.putBack(i, vfs.Dir.RenameNew)
		if errors.Is(err, fs.ErrExist) {
			return r.foreign(i)
		}
		return err
	}
	ifUnchanged := func(dir vfs.Dir, name string, change func() error) error {
		if last, err := dir.Stat(name); err != nil {
			return err
		} else if last != now {
			return r.foreign(i)
		}
		return change()
	}
	if file.Before != nil {
		return r.putBack(i, func(folder vfs.Dir, spare string, dir vfs.Dir, name string) error {
			return ifUnchanged(dir, name, func() error { return folder.Rename(spare, dir, name) })
		})
	}
	dir, name, err := r.cursor.Parent(file.Path)
	if err != nil {
		return err
	}
	return ifUnchanged(dir, name, func() error { return dir.Remove(name) })
}

// putBack renames a spare name of the backup into the tree. A backup always
// stays, in case only the half of the rename that removes a name persists.
func (r *rollback) putBack(i int, rename func(vfs.Dir, string, vfs.Dir, string) error) error {
	path, err := r.needBackup(i)
	if err != nil {
		return err
	}
	folder, backup, err := r.work.Parent(path)
	if err != nil {
		return err
	}
	spare := strconv.Itoa(i) + spareSuffix
	standIn := strconv.Itoa(i) + copySuffix
	if err := tree.IgnoreAbsence(folder.Remove(spare)); err != nil {
		return err
	}
	sameOwner, err := r.state.duplicate(folder, backup, folder, spare)
	if err == nil && !sameOwner && backup != standIn {
		// Only the backup itself has the file's owner, so the copy stays instead.
		err = folder.Rename(spare, folder, standIn)
		if err == nil {
			spare = backup
			err = r.state.Barrier.SyncNode(folder)
		}
	}
	if err != nil {
		return err
	}
	parent, name := portable.Split(r.journal.Files[i].Path)
	dir, err := tree.MakeDir(r.cursor, parent)
	if err != nil {
		return err
	}
	return rename(folder, spare, dir, name)
}
