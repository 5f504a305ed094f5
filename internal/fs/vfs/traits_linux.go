package vfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

func (d *dir) Traits() Traits {
	var stat unix.Statfs_t
	if retry(func() error { return unix.Fstatfs(d.fd(), &stat) }) != nil {
		return Traits{}
	}
	local := Traits{SyncAll: kernelReportsSyncErrors(), Exchange: kernelExchanges()}
	switch uint32(stat.Type) {
	case unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC:
		local.AtomicMoves = true
	case unix.EXT4_SUPER_MAGIC:
		// The driver for ext2 has the same number, and no exchange.
		driver := d.askExt4Driver(stat.Fsid)
		local.AtomicMoves = driver.hasJournal
		local.Exchange = local.Exchange && driver.serves
	case unix.F2FS_SUPER_MAGIC:
	case unix.OVERLAYFS_SUPER_MAGIC:
		// What it can promise depends on an upper filesystem that it does not name.
		return Traits{Layered: true}
	default:
		return Traits{}
	}
	return local
}

// ext4Driver is what that says of a filesystem. All is false where sysfs is hidden.
type ext4Driver struct{ serves, hasJournal bool }

var ext4Answers sync.Map // by filesystem ID

func (d *dir) askExt4Driver(id unix.Fsid) ext4Driver {
	if known, ok := ext4Answers.Load(id); ok {
		return known.(ext4Driver)
	}
	info, _ := d.Stat(".")
	device, _ := os.Readlink(fmt.Sprintf("/sys/dev/block/%d:%d", unix.Major(info.Device), unix.Minor(info.Device)))
	task, unknown := os.ReadFile(filepath.Join("/sys/fs/ext4", filepath.Base(device), "journal_task"))
	_, noTask := strconv.Atoi(strings.TrimSpace(string(task)))
	answer := ext4Driver{serves: unknown == nil, hasJournal: noTask == nil}
	ext4Answers.Store(id, answer)
	return answer
}

// kernelExchanges tries an exchange of no files: a kernel or sandbox that lacks
// it refuses before it looks at the names.
var kernelExchanges = sync.OnceValue(func() bool {
	return errors.Is(unix.Renameat2(unix.AT_FDCWD, "", unix.AT_FDCWD, "", unix.RENAME_EXCHANGE), unix.ENOENT)
})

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
