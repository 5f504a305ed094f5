package state

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// State that an earlier step of a container build left lies in a lower layer of
// overlayfs, where a directory cannot be renamed. It is copied instead. The copy
// gets its new name in one rename, and holds a file that names the entry it
// replaces, so that it counts from that moment although both are there.
const (
	copyName       = ".copying"
	replacesPrefix = "replaces."
	copyUpName     = ".copy-up"
)

func (d *Dir) moveByCopy(from, to Entry) error {
	if err := tree.IgnoreAbsence(d.removeAll(d.dir, copyName, false)); err != nil {
		return err
	}
	copied, _, err := d.subdirectory(d.dir, copyName, true)
	if err != nil {
		return err
	}
	defer copied.Close()
	marker := replacesPrefix + string(from.Status)
	_, err = writeFile(copied, marker, plainFile, text(""), nil)
	if err == nil {
		err = copied.Chmod(0o700)
	}
	if err != nil {
		return err
	}
	if to.Status == Active || to.Status == Retained {
		err = d.copyInto(copied, d.dir, from.Name())
	} else {
		err = d.Barrier.SyncNode(copied)
	}
	if err != nil {
		return err
	}
	if err := d.dir.Rename(copyName, d.dir, to.Name()); err != nil {
		return err
	}
	if err := d.Sync(); err != nil {
		return err
	}
	d.superseded = append(d.superseded, from)
	return d.removeSuperseded()
}

// copyInto fills to, durably, with what a directory holds.
func (d *Dir) copyInto(to, parent vfs.Dir, name string) error {
	from, err := parent.OpenDir(name)
	if err != nil {
		return err
	}
	defer from.Close()
	names, err := from.Names()
	if err != nil {
		return err
	}
	for _, name := range names {
		info, err := from.Stat(name)
		if err == nil && info.Mode.IsDir() {
			var folder vfs.Dir
			folder, _, err = d.subdirectory(to, name, true)
			if err == nil {
				err = d.copyInto(folder, from, name)
				folder.Close()
			}
		} else if err == nil && !strings.HasPrefix(name, replacesPrefix) {
			_, err = d.duplicate(from, name, to, name)
		}
		if err != nil {
			return err
		}
	}
	return d.Barrier.SyncNode(to)
}

// findSuperseded takes out of the lists each entry that a copy has replaced.
func (l *Listing) findSuperseded() error {
	for _, e := range slices.Clone(l.Unfinished) {
		for _, other := range slices.Concat(l.Unfinished, l.receiptWithID(e.ID)) {
			if other.ID != e.ID || other.Status == e.Status {
				continue
			}
			copied, err := l.view.OpenView(e.Name())
			if err != nil {
				return stateFailed(err)
			}
			_, err = copied.Stat(replacesPrefix + string(other.Status))
			copied.Close()
			if err == nil {
				list := l.listOf(other.Status)
				*list = slices.DeleteFunc(*list, func(e Entry) bool { return e == other })
				l.superseded = append(l.superseded, other)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return stateFailed(err)
			}
		}
	}
	return nil
}

func (l *Listing) receiptWithID(id string) []Entry {
	if e, found := Find(l.Receipts, id); found {
		return []Entry{e}
	}
	return nil
}

// removeSuperseded must be durable before the copy, which alone marks them, goes.
func (d *Dir) removeSuperseded() error {
	if len(d.superseded) == 0 {
		return nil
	}
	for _, e := range d.superseded {
		if err := d.removeAll(d.dir, e.Name(), false); err != nil {
			return err
		}
	}
	d.superseded = nil
	return d.Sync()
}

// copyUpLinked copies up each file of the root that an entry holds a link to. In a
// lower layer it would otherwise count that link for good, and no plan could touch it.
func (d *Dir) copyUpLinked(e Entry) error {
	work, err := d.openWork(e)
	if err != nil {
		return tree.IgnoreAbsence(err)
	}
	defer work.Close()
	linked := map[uint64]bool{}
	err = eachLinked(work.View(), func(_ string, info vfs.Info) error {
		linked[info.Inode] = true
		return nil
	})
	if err != nil || len(linked) == 0 {
		return err
	}
	cursor := d.Root.Cursor()
	defer cursor.Close()
	return eachLinked(d.Root.View(), func(path string, info vfs.Info) error {
		if !linked[info.Inode] {
			return nil
		}
		dir, name, err := cursor.Parent(path)
		if err != nil {
			return err
		}
		// Linking copies a file up. Where it fails, the file only stays as it is.
		_, err = link(dir, name, d.dir, copyUpName)
		if err != nil {
			return err
		}
		return tree.IgnoreAbsence(d.dir.Remove(copyUpName))
	})
}

// eachLinked visits the files below a directory that have several names.
func eachLinked(root tree.View, visit func(path string, info vfs.Info) error) error {
	return root.Walk(func(path string, info vfs.Info) error {
		if _, name := portable.Split(path); info.Mode.IsDir() && portable.Reserved(name) {
			return fs.SkipDir
		}
		if !info.Mode.IsDir() && info.Links > 1 {
			return visit(path, info)
		}
		return nil
	})
}
