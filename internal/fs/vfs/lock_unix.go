//go:build unix

package vfs

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

func (d *dir) Lock(name string) (File, error) {
	const flags = unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY
	fd, err := openAt(d.fd(), name, flags|unix.O_RDWR|unix.O_CREAT, 0o666)
	if errors.Is(err, unix.EACCES) {
		// Another user made the file. Only NFS needs it open for writing.
		if readOnly, again := openAt(d.fd(), name, flags|unix.O_RDONLY, 0); again == nil {
			fd, err = readOnly, nil
		}
	}
	if err != nil {
		return nil, failure("lock", name, err)
	}
	f := newFile(fd, name)
	if err := retry(func() error { return unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) }); err != nil {
		f.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, &fs.PathError{Op: "lock", Path: name, Err: ErrLocked}
		}
		return nil, failure("lock", name, err)
	}
	return lockFile{f}, nil
}

type lockFile struct{ *file }

// Close unlocks first: a child between fork and exec shares the descriptor,
// and would keep the lock for a moment longer.
func (l lockFile) Close() error {
	_ = unix.Flock(l.fd(), unix.LOCK_UN) // closing releases it in any case
	return l.file.Close()
}

func (d *dir) Locked(name string) (bool, error) {
	f, err := d.open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer lockFile{f}.Close()
	err = retry(func() error { return unix.Flock(f.fd(), unix.LOCK_SH|unix.LOCK_NB) })
	if errors.Is(err, unix.EWOULDBLOCK) {
		return true, nil
	}
	return false, failure("lock", name, err)
}
