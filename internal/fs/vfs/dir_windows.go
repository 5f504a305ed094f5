package vfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// dir holds a handle and asks it for its present path on every call.
// Unlike on Unix, a directory above that is swapped for a link
// between the question and the call is followed.
type dir struct{ handle }

func (hostFS) OpenRoot(path string) (Dir, error) {
	return openDir(path, path, 0)
}

func openDir(path, name string, flags uint32) (Dir, error) {
	h, err := openPath(path, windows.GENERIC_READ, windows.OPEN_EXISTING, flags)
	if err != nil {
		return nil, failure("open", name, err)
	}
	d := &dir{handle{os.NewFile(uintptr(h), path), name}}
	info, err := d.stat()
	if err == nil && !info.Mode.IsDir() {
		err = failure("open", name, ErrNotDir)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// at calls do with the present path of an entry.
func (d *dir) at(op, name string, do func(path string) error) error {
	// Windows itself gives several errors for this, "not found" among them.
	if len(utf16.Encode([]rune(name))) > 255 {
		return NewError(op, name, syscall.ENAMETOOLONG)
	}
	buffer := make([]uint16, windows.MAX_PATH)
	for {
		n, err := windows.GetFinalPathNameByHandle(d.raw(), &buffer[0], uint32(len(buffer)), 0)
		if err != nil {
			return failure(op, name, err)
		}
		if int(n) < len(buffer) {
			return failure(op, name, do(filepath.Join(windows.UTF16ToString(buffer), name)))
		}
		buffer = make([]uint16, n+1)
	}
}

func (d *dir) between(op, name string, to Dir, toName string, do func(from, to string) error) error {
	return d.at(op, name, func(from string) error {
		return to.(*dir).at(op, toName, func(to string) error { return do(from, to) })
	})
}

func (d *dir) open(op, name string, access, disposition uint32) (f *file, err error) {
	err = d.at(op, name, func(path string) error {
		h, err := openPath(path, access, disposition, windows.FILE_FLAG_OPEN_REPARSE_POINT)
		if err != nil {
			return err
		}
		f = &file{handle{os.NewFile(uintptr(h), path), name}}
		return nil
	})
	return f, err
}

func (d *dir) openUnlessLink(op, name string, access, disposition uint32) (*file, error) {
	f, err := d.open(op, name, access, disposition)
	if err != nil {
		return nil, err
	}
	info, err := f.stat()
	if err == nil && info.Mode&fs.ModeSymlink != 0 {
		err = NewError(op, name, windows.ERROR_STOPPED_ON_SYMLINK)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (d *dir) Stat(name string) (Info, error) {
	f, err := d.open("stat", name, windows.FILE_READ_ATTRIBUTES, windows.OPEN_EXISTING)
	if err != nil {
		return Info{}, err
	}
	defer f.Close()
	return f.stat()
}

func (d *dir) Names() ([]string, error) {
	f, err := d.open("list", ".", windows.GENERIC_READ, windows.OPEN_EXISTING)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.file.Readdirnames(-1)
	return names, failure("list", d.name, err)
}

func (d *dir) OpenDir(name string) (child Dir, err error) {
	err = d.at("open", name, func(path string) (err error) {
		child, err = openDir(path, name, windows.FILE_FLAG_OPEN_REPARSE_POINT)
		return err
	})
	return child, err
}

func (d *dir) OpenView(name string) (View, error) { return d.OpenDir(name) }

// SyncFile opens the file for writing, as a flush demands.
func (d *dir) SyncFile(name string) error {
	var f *file
	err := whileHeld(func() (err error) {
		f, err = d.openUnlessLink("sync", name, windows.GENERIC_READ|windows.GENERIC_WRITE, windows.OPEN_EXISTING)
		return err
	})
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

func (d *dir) Readlink(name string) (target string, err error) {
	err = d.at("read the link", name, func(path string) (err error) {
		target, err = os.Readlink(path)
		return err
	})
	return filepath.ToSlash(target), err
}

// Symlink is not offered: Windows must know whether the target is a directory.
func (*dir) Symlink(_, name string, _ *Owner) error {
	return &fs.PathError{Op: "make the link", Path: name, Err: errors.ErrUnsupported}
}

func (d *dir) SetModTime(nanoseconds int64) error {
	return d.at("set the time of", ".", func(path string) error { return os.Chtimes(path, time.Time{}, time.Unix(0, nanoseconds)) })
}

// whileHeld repeats a call for up to two seconds while another program, such as
// a virus scanner or an indexer, has its file open.
func whileHeld(call func() error) error {
	for pause := time.Millisecond; ; pause *= 2 {
		err := call()
		if pause > time.Second || !errors.Is(err, windows.ERROR_SHARING_VIOLATION) && !errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			return err
		}
		time.Sleep(pause)
	}
}

func (d *dir) Open(name string) (io.ReadCloser, error) {
	f, err := d.openUnlessLink("open", name, windows.GENERIC_READ, windows.OPEN_EXISTING)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (d *dir) Writable() error {
	// On a directory this is the right to add a file.
	f, err := d.open("write to", ".", windows.FILE_WRITE_DATA, windows.OPEN_EXISTING)
	if err != nil {
		return err
	}
	return f.Close()
}

func (d *dir) Create(name string, _ fs.FileMode) (File, error) {
	f, err := d.open("create", name, windows.GENERIC_READ|windows.GENERIC_WRITE, windows.CREATE_NEW)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (d *dir) Mkdir(name string) error {
	return d.at("mkdir", name, func(path string) error { return os.Mkdir(path, 0o777) })
}

func (d *dir) Link(name string, to Dir, toName string) error {
	return d.between("link", name, to, toName, os.Link)
}

func (d *dir) Rename(name string, to Dir, toName string) error {
	// Windows would remove the first of two links to one file.
	if source, err := d.Stat(name); err == nil && source.Links > 1 {
		if target, err := to.Stat(toName); err == nil && source.SameFile(target) {
			return nil
		}
	}
	return d.move(name, to, toName, windows.MOVEFILE_REPLACE_EXISTING)
}

func (d *dir) RenameNew(name string, to Dir, toName string) error {
	return d.move(name, to, toName, 0)
}

func (d *dir) move(name string, to Dir, toName string, flags uint32) error {
	return d.between("rename", name, to, toName, func(from, to string) error {
		return withPath(from, func(from *uint16) error {
			return withPath(to, func(to *uint16) error {
				return whileHeld(func() error { return windows.MoveFileEx(from, to, flags) })
			})
		})
	})
}

func (d *dir) Remove(name string) error {
	return d.at("remove", name, func(path string) error {
		return whileHeld(func() error { return withPath(path, windows.DeleteFile) })
	})
}

func (d *dir) RemoveDir(name string) error {
	// Windows would remove a junction, and has an error of its own for a file.
	if info, err := d.Stat(name); err == nil && !info.Mode.IsDir() {
		return failure("remove", name, ErrNotDir)
	}
	return d.at("remove", name, func(path string) error { return withPath(path, windows.RemoveDirectory) })
}

func (d *dir) Lock(name string) (File, error) {
	f, err := d.openUnlessLink("lock", name, windows.GENERIC_READ|windows.GENERIC_WRITE, windows.OPEN_ALWAYS)
	if err != nil {
		return nil, err
	}
	const flags, everyByte = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY, ^uint32(0)
	if err := windows.LockFileEx(f.raw(), flags, 0, everyByte, everyByte, new(windows.Overlapped)); err != nil {
		f.Close()
		return nil, failure("lock", name, err)
	}
	return f, nil
}

func (d *dir) Locked(name string) (bool, error) {
	f, err := d.openUnlessLink("lock", name, windows.GENERIC_READ, windows.OPEN_EXISTING)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer f.Close()
	err = windows.LockFileEx(f.raw(), windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, new(windows.Overlapped))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return true, nil
	}
	return false, failure("lock", name, err)
}

// Sync is a best effort: Windows documents no way to make entries durable, but
// NTFS does so when a directory that is open for writing is flushed.
func (d *dir) Sync() error {
	f, err := d.open("sync", ".", windows.GENERIC_WRITE, windows.OPEN_EXISTING)
	if err == nil {
		defer f.Close()
		err = f.Sync()
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, windows.ERROR_INVALID_FUNCTION) {
		return nil
	}
	return err
}

// Chmod does nothing: a directory has no mode here.
func (*dir) Chmod(fs.FileMode) error { return nil }

func (*dir) Flush() error { return nil }
