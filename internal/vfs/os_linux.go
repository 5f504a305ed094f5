package vfs

import (
	"fmt"
	"sync"

	"golang.org/x/sys/unix"
)

func renameExclusive(fromFD int, from string, toFD int, to string) error {
	return unix.Renameat2(fromFD, from, toFD, to, unix.RENAME_NOREPLACE)
}

func (f *file) StartSync() {
	// Without a flag that waits, this leaves any write error for Sync to report.
	_ = unix.SyncFileRange(f.fd(), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

func (*dir) Flush() error { return nil }

func (d *dir) CanSyncAll() bool {
	var stat unix.Statfs_t
	if !kernelReportsSyncErrors() || retry(func() error { return unix.Fstatfs(d.fd(), &stat) }) != nil {
		return false
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC:
		return true
	}
	return false
}

var kernelReportsSyncErrors = sync.OnceValue(func() bool {
	var system unix.Utsname
	return unix.Uname(&system) == nil && reportsSyncErrors(unix.ByteSliceToString(system.Release[:]))
})

// reportsSyncErrors tells whether syncfs in a kernel release returns the errors
// of write-back, which it does from 5.8 on.
func reportsSyncErrors(release string) bool {
	var major, minor int
	_, err := fmt.Sscanf(release, "%d.%d", &major, &minor)
	return err == nil && (major > 5 || major == 5 && minor >= 8)
}

func (d *dir) SyncAll() error {
	if err := retry(func() error { return unix.Syncfs(d.fd()) }); err != nil {
		return failure("sync the filesystem of", d.name, err)
	}
	// Without a journal, ext4 writes its last metadata after it has flushed the
	// drive's cache. An fsync flushes that once more.
	return d.Sync()
}
