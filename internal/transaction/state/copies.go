package state

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"wvbatch/internal/fs/overlay"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// copies are what a state directory holds, parents first, each with a way to make it again.
type copies []entryCopy

type entryCopy struct {
	path string
	info vfs.Info
	// make is nil for a directory.
	make func(dir vfs.Dir, name string) error
}

// partialName is that of a file or directory until it is whole.
const partialName = ".partial"

// listCopies returns the entries below a directory, with no way yet to make them.
func listCopies(from tree.View) (all copies, err error) {
	err = from.Walk(func(path string, info vfs.Info) error {
		if path == shieldName || path == copyName {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, partialName) {
			all = append(all, entryCopy{path: path, info: info})
		}
		return nil
	})
	return all, err
}

// linkedCopies are made as hard links to the files at a cursor, where that works.
func (d *Dir) linkedCopies(from tree.Root, cursor *tree.Cursor) (copies, error) {
	all, err := listCopies(from.View())
	for i, c := range all {
		if c.info.Mode.IsDir() {
			continue
		}
		all[i].make = func(to vfs.Dir, toName string) error {
			dir, name, err := cursor.Parent(c.path)
			if err == nil {
				_, err = d.duplicate(dir, name, to, toName)
			}
			return err
		}
	}
	return all, err
}

// storedCopies last when the files themselves are gone, but not beyond this process.
func (d *Dir) storedCopies(from tree.View, store *overlay.Store) (copies, error) {
	all, err := listCopies(from)
	if err != nil {
		return nil, err
	}
	cursor := from.Cursor()
	defer cursor.Close()
	for i, c := range all {
		if c.info.Mode.IsDir() {
			continue
		}
		dir, name, err := cursor.Parent(c.path)
		if err != nil {
			return nil, err
		}
		metadata, err := metadataOf(dir, name, c.info)
		if err != nil {
			return nil, err
		}
		contents, err := store.Put(c.info.Size, copyOf(dir, name, c.info))
		if err != nil {
			return nil, err
		}
		all[i].make = func(to vfs.Dir, toName string) error {
			_, err := writeFile(to, toName, metadata, fillFrom(contents), d.syncFile)
			return err
		}
	}
	return all, nil
}

func fillFrom(open overlay.Contents) Fill {
	return func(w io.Writer) error {
		contents, err := open()
		if err == nil {
			_, err = io.Copy(w, contents)
		}
		return err
	}
}

// missingIn returns the copies that a state directory lacks.
func (all copies) missingIn(state tree.View) (missing copies, err error) {
	cursor := state.Cursor()
	defer cursor.Close()
	for _, c := range all {
		if _, err := cursor.Stat(c.path); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, c)
		} else if err != nil {
			return nil, err
		}
	}
	return missing, nil
}

// active returns the transaction that the copies were made for.
func (all copies) active() (Entry, bool) {
	for _, c := range all {
		if e, ok := ParseEntry(c.path); ok && e.Status == Active && !strings.Contains(c.path, "/") {
			return e, true
		}
	}
	return Entry{}, false
}

// renamed returns the copies with those of one entry under the name of another.
func (all copies) renamed(from, to Entry) copies {
	all = slices.Clone(all)
	for i, c := range all {
		if tree.Within(c.path, from.Name()) {
			all[i].path = to.Name() + strings.TrimPrefix(c.path, from.Name())
		}
	}
	return all
}

// makeIn makes the copies below a directory. With oneByOne, each file gets its name
// only once it is whole.
func (d *Dir) makeIn(root tree.Root, some copies, oneByOne bool) error {
	cursor := root.Cursor()
	defer cursor.Close()
	for _, c := range some {
		dir, name, err := cursor.Parent(c.path)
		switch {
		case err != nil:
		case c.make == nil:
			err = d.makeDirectoryLike(dir, name, c.info)
		case oneByOne:
			err = c.makeWhole(dir, name)
		default:
			err = c.make(dir, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c entryCopy) makeWhole(dir vfs.Dir, name string) error {
	if err := tree.IgnoreAbsence(dir.Remove(partialName)); err != nil {
		return err
	}
	if err := c.make(dir, partialName); err != nil {
		return err
	}
	return dir.Rename(partialName, dir, name)
}

func (d *Dir) makeDirectoryLike(parent vfs.Dir, name string, info vfs.Info) error {
	dir, _, err := d.subdirectory(parent, name, true)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Chmod(info.Permissions()); !vfs.NotAllowed(err) {
		return err
	}
	return nil
}

// syncIn makes the names of the copies below a directory durable.
func (d *Dir) syncIn(root tree.Root, all copies) error {
	cursor := root.Cursor()
	defer cursor.Close()
	for _, c := range all {
		if c.make != nil {
			continue
		}
		dir, err := cursor.Dir(c.path)
		if err == nil {
			err = d.Barrier.SyncNode(dir)
		}
		if err != nil {
			return err
		}
	}
	return d.Barrier.SyncNode(root.Dir)
}

// restore durably puts back what the state directory lacks of some copies, and lists
// it anew. In a recovery, the killed process may have put back some and synced none.
func (d *Dir) restore(all copies, isRecovery bool) error {
	state, err := d.openState()
	if err != nil {
		return err
	}
	defer state.Close()
	// A transaction's directory that is gone is filled before it becomes active again.
	active, hasActive := all.active()
	_, err = state.Stat(active.Name())
	isGone := hasActive && errors.Is(err, fs.ErrNotExist)
	staged := active
	if isGone {
		staged.Status = Staging
		all = all.renamed(active, staged)
	}
	missing, err := all.missingIn(state.View())
	if err == nil {
		err = d.makeIn(state, missing, true)
	}
	mayBeUnsynced := len(missing) > 0 || isRecovery
	if err == nil && mayBeUnsynced {
		err = errors.Join(d.syncIn(state, all), d.Barrier.Sync(func() ([]string, []string) { return nil, []string{"", ToolsPath} }))
	}
	if err == nil && isGone {
		err = d.move(&staged, Active)
	}
	if err != nil {
		return err
	}
	return d.list()
}

// openState returns a second handle of the state directory.
func (d *Dir) openState() (tree.Root, error) { return openRoot(d.dir, ".") }

func openRoot(parent vfs.Dir, name string) (tree.Root, error) {
	dir, err := parent.OpenDir(name)
	if err != nil {
		return tree.Root{}, err
	}
	return tree.NewRoot(dir)
}
