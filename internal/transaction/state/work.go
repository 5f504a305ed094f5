package state

import (
	"errors"
	"io/fs"
	"strconv"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
)

// The files of a work directory are named after the index of their path.
const (
	backupSuffix = ".old"
	outputSuffix = ".new"
	spareSuffix  = ".tmp"   // on its way back into the tree
	copySuffix   = ".spare" // stands in for a backup that went back itself
)

// filePath spreads the files of a large plan over folders, in the runs that
// workers take, so that they do not queue on one directory's lock.
func filePath(folders, i int, suffix string) string {
	const run = 32
	if folders == 0 {
		return strconv.Itoa(i) + suffix
	}
	return strconv.Itoa(i/run%folders) + "/" + strconv.Itoa(i) + suffix
}

// Work is the directory of a transaction that this process makes.
type Work struct {
	// Journal is filled in by the caller, but for the ID and the layout.
	Journal *journal.Journal

	state *Dir
	entry Entry
	root  tree.Root
	size  int64 // of the stored journal
	// passesACL says that a file made here gets an ACL that it may have to lose.
	passesACL bool
}

// Begin makes a staging directory for so many paths and workers. After an error,
// [Dir.Settle] removes what there is of it.
func (d *Dir) Begin(paths, workers int) (*Work, error) {
	w := &Work{state: d, entry: d.newEntry()}
	// Without atomic moves, a crash could keep only the half of an exchange that
	// takes the old file's name away.
	w.Journal = &journal.Journal{ID: w.entry.ID, Swaps: d.traits.Exchange && (d.traits.AtomicMoves || !d.Barrier.Durable())}
	if workers > 1 && paths >= 512 {
		w.Journal.Folders = min(4*workers, paths/128, 64)
	}
	d.add(w.entry)
	var err error
	w.root, err = d.makeWork(w.entry, w.Journal.Folders)
	if err != nil {
		return nil, StageFailed("the work directory", err)
	}
	attributes, err := w.root.Attributes(".")
	if err != nil {
		w.Close()
		return nil, StageFailed("the work directory", err)
	}
	w.passesACL = attributes.Inherited() != nil
	return w, nil
}

// makeWork makes an entry's directory and folders.
func (d *Dir) makeWork(e Entry, folders int) (tree.Root, error) {
	dir, _, err := d.subdirectory(d.dir, e.Name(), true)
	if err != nil {
		return tree.Root{}, err
	}
	// Its files come from directories that others may not be allowed into.
	err = dir.Chmod(0o700)
	if vfs.NotAllowed(err) {
		err = nil
	}
	for i := 0; i < folders && err == nil; i++ {
		var folder vfs.Dir
		folder, _, err = d.subdirectory(dir, strconv.Itoa(i), true)
		if err == nil {
			folder.Close()
		}
	}
	if err != nil {
		dir.Close()
		return tree.Root{}, err
	}
	return tree.NewRoot(dir)
}

// StageFailed explains why something could not be written in the state directory.
func StageFailed(what string, err error) *plan.Error {
	return failf(plan.ErrStageFailed, plan.PhaseStage, err, "%s could not be written in %s: %v; check the disk's free space and permissions, and run again", what, Path, err)
}

// Entry returns the directory's present entry.
func (w *Work) Entry() Entry { return w.entry }

// Began returns when the directory was made, by the filesystem's own clock.
func (w *Work) Began() int64 { return w.root.Info.ChangeTime }

// Move gives the transaction another status, durably. After an error it may have
// either. The directory is closed meanwhile, since not every system lets a handle
// follow it.
func (w *Work) Move(to Status) error {
	w.Close()
	if err := w.state.rename(&w.entry, to); err != nil {
		return err
	}
	if err := w.state.Barrier.SyncShared(w.state.dir); err != nil || to != Active {
		return err
	}
	root, err := w.state.openWork(w.entry)
	if err == nil {
		w.root = root
	}
	return err
}

// Close closes the directory, and leaves it as it is.
func (w *Work) Close() { w.root.Close() }

// WriteJournal stores the journal.
func (w *Work) WriteJournal(encoded []byte) error {
	w.size = int64(len(encoded))
	_, err := writeFile(w.root.Dir, journalName, plainFile, bytesOf(encoded), w.written)
	return err
}

func (w *Work) written(file vfs.File) error {
	w.state.Barrier.Written(file)
	return nil
}

// Staged names what must be durable before the first file changes. That includes
// the sources, since a fresh checkout's data may not be on the disk yet, and the
// way to the state, which a killed process may have made.
func (w *Work) Staged(asides []bool) (files, directories []string) {
	j := w.Journal
	here := w.entry.Path() + "/"
	files = []string{here + journalName}
	for i, file := range j.Files {
		if file.Before != nil && !file.Before.IsLink() {
			if j.Swaps || asides[i] {
				files = append(files, file.Path)
			}
			if !j.Swaps {
				files = append(files, here+filePath(j.Folders, i, backupSuffix))
			}
		}
		if file.After != nil && !file.After.IsLink() {
			files = append(files, here+w.outputPath(i, file.Before != nil))
		}
	}
	return files, append(w.Directories(), "", ToolsPath)
}

// Directories returns the paths of the directory and its folders.
func (w *Work) Directories() []string {
	directories := []string{w.entry.Path()}
	for i := range w.Journal.Folders {
		directories = append(directories, directories[0]+"/"+strconv.Itoa(i))
	}
	return directories
}

func (w *Work) outputPath(i int, replaces bool) string {
	if w.Journal.Swaps && replaces {
		return filePath(w.Journal.Folders, i, backupSuffix)
	}
	return filePath(w.Journal.Folders, i, outputSuffix)
}

// Files reaches the backups and outputs of a work directory. It serves one goroutine.
type Files struct {
	work   *Work
	cursor *tree.Cursor
}

// Files returns a new way to the files. Close it after use.
func (w *Work) Files() Files { return Files{w, w.root.Cursor()} }

// Close closes the folders.
func (f Files) Close() { f.cursor.Close() }

func (f Files) backup(i int) (vfs.Dir, string, error) {
	return f.cursor.Parent(filePath(f.work.Journal.Folders, i, backupSuffix))
}

// LinkBackup keeps a second name of the file at path i, if the filesystem lets it.
func (f Files) LinkBackup(i int, dir vfs.Dir, name string) (linked bool, err error) {
	folder, backup, err := f.backup(i)
	if err != nil {
		return false, err
	}
	return link(dir, name, folder, backup)
}

// ErrModeLost says that a copy by this user cannot have a file's mode.
var ErrModeLost = errors.New("a copy does not keep the mode")

// CopyBackup keeps a copy of the file at path i, and reports whether that has its owner.
func (f Files) CopyBackup(i int, info vfs.Info, attributes vfs.Attributes, fill Fill) (sameOwner bool, err error) {
	folder, backup, err := f.backup(i)
	if err != nil {
		return false, err
	}
	kept, err := writeFile(folder, backup, f.exactly(Metadata{Mode: tree.ModeOf(info), Owner: &info.Owner, Attributes: attributes}), fill, f.work.written)
	if err == nil && kept.mode != tree.ModeOf(info) {
		return false, ErrModeLost
	}
	return kept.owner == info.Owner, err
}

// WriteOutput stores the new file for path i, and returns the mode that it got.
func (f Files) WriteOutput(i int, replaces bool, m Metadata, fill Fill) (fs.FileMode, error) {
	folder, name, err := f.cursor.Parent(f.work.outputPath(i, replaces))
	if err != nil {
		return 0, err
	}
	m.guardsGroup = true
	kept, err := writeFile(folder, name, f.exactly(m), fill, f.work.written)
	return kept.mode, err
}

// exactly makes a file get no attribute but its own, at no cost where it has none.
func (f Files) exactly(m Metadata) Metadata {
	if len(m.Attributes) > 0 {
		return m
	}
	m.Attributes = nil
	if f.work.passesACL {
		m.Attributes = vfs.Attributes{}
	}
	return m
}

// Install gives path i its new state. With aside, the old file itself takes the
// place of its copy, so that a rollback can bring it back with its owner.
func (f Files) Install(i int, dir vfs.Dir, name string, aside bool) error {
	j := f.work.Journal
	file := j.Files[i]
	folder, output, err := f.cursor.Parent(f.work.outputPath(i, file.Before != nil))
	switch {
	case err != nil:
		return err
	case file.Before == nil:
	case j.Swaps && file.After != nil:
		return folder.Exchange(output, dir, name)
	case j.Swaps || aside:
		if err := dir.Rename(name, folder, strconv.Itoa(i)+backupSuffix); err != nil || file.After == nil {
			return err
		}
	case file.After == nil:
		return dir.Remove(name)
	default:
		return folder.Rename(output, dir, name)
	}
	return folder.RenameNew(output, dir, name)
}
