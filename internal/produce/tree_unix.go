//go:build unix

package produce

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// openFlags guard against a file that has just become a link or a pipe.
const openFlags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK

func identity(info fs.FileInfo) (device, links uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return uint64(stat.Dev), uint64(stat.Nlink) //nolint:unconvert // The types differ between systems.
}

func writable(dir string) bool {
	return unix.Faccessat(unix.AT_FDCWD, dir, unix.W_OK|unix.X_OK, unix.AT_EACCESS) == nil
}
