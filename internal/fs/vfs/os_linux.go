package vfs

import (
	"sync"

	"golang.org/x/sys/unix"
)

func renameExclusive(fromFD int, from string, toFD int, to string) error {
	return unix.Renameat2(fromFD, from, toFD, to, unix.RENAME_NOREPLACE)
}

func surelyHasNoLink(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	return err == nil && unix.Close(fd) == nil
}

func (f *file) StartSync() {
	// Without a flag that waits, this leaves any write error for Sync to report.
	_ = unix.SyncFileRange(f.fd(), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

func (*dir) Flush() error { return nil }

func (d *dir) Exchange(name string, with Dir, withName string) error {
	return failure("exchange", withName, retry(func() error {
		return unix.Renameat2(d.fd(), name, with.(*dir).fd(), withName, unix.RENAME_EXCHANGE)
	}))
}

// Stat uses statx, which for the same price tells of attributes and mounts.
func (d *dir) Stat(name string) (Info, error) {
	if !hasStatx() {
		return d.fstatat(name)
	}
	var stat unix.Statx_t
	err := retry(func() error {
		return unix.Statx(d.fd(), name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, unix.STATX_BASIC_STATS, &stat)
	})
	if err != nil {
		return Info{}, failure("stat", name, err)
	}
	return Info{
		Mode:       modeOf(uint32(stat.Mode)),
		Size:       int64(stat.Size),
		Device:     unix.Mkdev(stat.Dev_major, stat.Dev_minor),
		Inode:      stat.Ino,
		Links:      uint64(stat.Nlink),
		Owner:      Owner{UID: int(stat.Uid), GID: int(stat.Gid)},
		ModTime:    stat.Mtime.Sec*1e9 + int64(stat.Mtime.Nsec),
		ChangeTime: stat.Ctime.Sec*1e9 + int64(stat.Ctime.Nsec),
		Immutable:  stat.Attributes&(unix.STATX_ATTR_IMMUTABLE|unix.STATX_ATTR_APPEND) != 0,
		MountPoint: stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0,
	}, nil
}

// Old kernels and some sandboxes lack the call.
var hasStatx = sync.OnceValue(func() bool { return unix.Statx(unix.AT_FDCWD, "/", 0, unix.STATX_TYPE, new(unix.Statx_t)) == nil })

func immutable(*unix.Stat_t) bool { return false }

func (d *dir) SyncAll() error {
	if err := retry(func() error { return unix.Syncfs(d.fd()) }); err != nil {
		return failure("sync the filesystem of", d.name, err)
	}
	// Without a journal, ext4 writes its last metadata after it has flushed the
	// drive's cache. An fsync flushes that once more.
	return d.Sync()
}
