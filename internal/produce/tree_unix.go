//go:build unix

package produce

import (
	"io/fs"
	"syscall"
)

func identity(info fs.FileInfo) (device, links uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return uint64(stat.Dev), uint64(stat.Nlink) //nolint:unconvert // The types differ between systems.
}
