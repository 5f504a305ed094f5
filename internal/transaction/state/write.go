package state

import (
	"io"
	"strings"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// Fill writes the contents of a file, or the target of a link.
type Fill func(io.Writer) error

func text(contents string) Fill { return bytesOf([]byte(contents)) }

func bytesOf(contents []byte) Fill {
	return func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	}
}

// writeFile makes a file or link. finish, if given, sees a file last.
func writeFile(dir vfs.Dir, name string, m Metadata, fill Fill, finish func(vfs.File) error) (kept achieved, err error) {
	if m.Mode == tree.LinkMode {
		return writeLink(dir, name, m.Owner, fill)
	}
	file, err := dir.Create(name, m.Mode.Perm())
	if err != nil {
		return kept, err
	}
	defer func() {
		if closeErr := file.Close(); err == nil {
			err = closeErr
		}
	}()
	if err := fill(file); err != nil {
		return kept, err
	}
	kept, err = m.setOn(file, file.Stat)
	if err != nil || finish == nil {
		return kept, err
	}
	return kept, finish(file)
}

func writeLink(dir vfs.Dir, name string, owner *vfs.Owner, fill Fill) (achieved, error) {
	var target strings.Builder
	if err := fill(&target); err != nil {
		return achieved{}, err
	}
	if err := dir.Symlink(target.String(), name, owner); err != nil {
		return achieved{}, err
	}
	info, err := dir.Stat(name)
	return achieved{tree.ModeOf(info), info.Owner}, err
}

// link gives a file a second name. Filesystems and policies refuse that with all
// sorts of errors, so any failure only means that the caller must copy. What a
// failed call may have made is removed.
func link(dir vfs.Dir, name string, to vfs.Dir, toName string) (linked bool, err error) {
	if dir.Link(name, to, toName) == nil {
		return true, nil
	}
	return false, tree.IgnoreAbsence(to.Remove(toName))
}

// duplicate gives a file a second name, as a link or else as a durable copy. It
// reports whether that has the file's owner.
func (d *Dir) duplicate(dir vfs.Dir, name string, to vfs.Dir, toName string) (sameOwner bool, err error) {
	if linked, err := link(dir, name, to, toName); linked || err != nil {
		return linked, err
	}
	info, err := dir.Stat(name)
	if err != nil {
		return false, err
	}
	metadata, err := metadataOf(dir, name, info)
	if err != nil {
		return false, err
	}
	kept, err := writeFile(to, toName, metadata, copyOf(dir, name, info), d.syncFile)
	return kept.owner == info.Owner, err
}

func (d *Dir) syncFile(file vfs.File) error { return d.Barrier.SyncNode(file) }

func copyOf(dir vfs.View, name string, info vfs.Info) Fill {
	return func(w io.Writer) error {
		_, err := tree.Copy(w, dir, name, info)
		return err
	}
}
