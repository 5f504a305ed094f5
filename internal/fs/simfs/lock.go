package simfs

import (
	"io/fs"
	"syscall"

	"wvbatch/internal/fs/vfs"
)

func (d *dir) Lock(name string) (lock vfs.File, err error) {
	err = d.call("lock", name, func() syscall.Errno {
		n, errno := d.lookup(name)
		if errno == syscall.ENOENT {
			n, errno = d.add(name, 0o666)
		}
		switch {
		case errno != ok:
			return errno
		case n.live.mode&fs.ModeSymlink != 0:
			return syscall.ELOOP
		case n.live.mode.IsDir():
			return syscall.EISDIR
		case !n.locked:
			held := &file{handle: d.fs.newHandle(n, name)}
			n.locked = true
			held.locks = true
			lock = held
		}
		return ok
	})
	if err == nil && lock == nil {
		err = &fs.PathError{Op: "lock", Path: name, Err: vfs.ErrLocked}
	}
	return lock, err
}

func (d *dir) Locked(name string) (locked bool, err error) {
	err = d.call("lock", name, func() syscall.Errno {
		n, _ := d.lookup(name)
		locked = n != nil && n.locked
		return ok
	})
	return locked, err
}
