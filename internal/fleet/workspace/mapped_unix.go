//go:build unix

package workspace

import (
	"cmp"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// timesMappedWrites tries whether a write through mapped memory changes a file's time in dir.
// On tmpfs it does not, and overlayfs does not tell what lies below it.
func timesMappedWrites(dir string) bool {
	file, err := os.CreateTemp(dir, "mapped-")
	if err != nil {
		return false
	}
	defer func() { _ = os.Remove(file.Name()) }()
	defer file.Close()
	long := time.Unix(1e9, 0)
	if cmp.Or(file.Truncate(1), os.Chtimes(file.Name(), long, long)) != nil {
		return false
	}
	mapped, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return false
	}
	// Only a write that follows a read goes unnoticed.
	if mapped[0] == 0 {
		mapped[0] = 1
	}
	unmapErr := unix.Munmap(mapped)
	info, err := file.Stat()
	return cmp.Or(unmapErr, err) == nil && info.ModTime().After(long)
}
