// Package vfs is the one seam between wvbatch and a root's files, so that tests
// can put faults and power loss behind it.
//
// # Names
//
// Below a root, every call takes a single name relative to an open directory,
// and none follows a symbolic link.
//
// # Durability
//
// Nothing is durable until a method says so. Data may reach the disk after a
// later rename, changes to a directory may persist in any order, and syncing a
// file does not persist its name. A rename within one directory is atomic over
// a crash. A rename between two is a change to each, and either may persist
// alone.
//
// # Errors
//
// Test errors with errors.Is against fs.ErrNotExist, fs.ErrExist,
// fs.ErrPermission and the variables below. A call that fails may still have
// taken effect.
package vfs

import (
	"errors"
	"io"
	"io/fs"
)

// Failures that callers tell apart, beyond those of io/fs.
var (
	ErrNotDir      = errors.New("not a directory")
	ErrNotEmpty    = errors.New("directory not empty")
	ErrLocked      = errors.New("locked by another process")
	ErrCrossDevice = errors.New("on another filesystem")
)

// FS opens roots.
type FS interface {
	// OpenRoot opens a directory by a path of the host, following links.
	OpenRoot(path string) (Dir, error)
}

// Dir is an open directory. It stays the same directory when it is renamed,
// and several goroutines may use it at once.
type Dir interface {
	// Stat describes an entry, or the directory itself for ".".
	Stat(name string) (Info, error)
	// Names lists the entries, in any order.
	Names() ([]string, error)
	// OpenDir fails with ErrNotDir for anything else, a link included. "." gives
	// a second handle.
	OpenDir(name string) (Dir, error)
	// Open opens a file for reading. It fails for a link, and does not wait for
	// the other end of a pipe.
	Open(name string) (File, error)
	// Writable returns nil if this process may add and remove entries.
	Writable() error

	// Create makes a file for writing, or fails with fs.ErrExist. The umask may
	// clear bits of mode.
	Create(name string, mode fs.FileMode) (File, error)
	// Mkdir makes a directory with mode 0777, less the umask.
	Mkdir(name string) error
	// Link gives a file a second name, or fails with fs.ErrExist.
	Link(name string, to Dir, toName string) error
	// Rename moves an entry, replacing a file at the new name. If both names are
	// links to one file, it succeeds and does nothing.
	Rename(name string, to Dir, toName string) error
	// RenameNew moves a file to a name that is free, or fails with fs.ErrExist.
	RenameNew(name string, to Dir, toName string) error
	// Remove unlinks anything but a directory.
	Remove(name string) error
	// RemoveDir removes a directory, or fails with ErrNotEmpty.
	RemoveDir(name string) error
	// Lock takes an exclusive lock on a file, which it creates if need be, or
	// fails at once with ErrLocked. Closing the file, or the end of the process,
	// releases it.
	Lock(name string) (File, error)

	// Flush ends a barrier. On macOS a Sync only reaches the drive's cache, and
	// this empties that; elsewhere it does nothing.
	Flush() error
	// CanSyncAll reports whether SyncAll can be trusted on this filesystem.
	CanSyncAll() bool
	// SyncAll makes everything on the filesystem durable. It reports any write
	// that failed since this directory was opened, once.
	SyncAll() error

	Node
}

// File is an open file.
type File interface {
	io.ReadWriter
	Stat() (Info, error)
	// StartSync asks for write-out to begin. It promises nothing.
	StartSync()

	Node
}

// Node is what files and directories have in common.
type Node interface {
	Chmod(mode fs.FileMode) error
	Chown(owner Owner) error
	// Sync makes the mode, the owner and the contents durable: a file's data, or
	// a directory's entries. It does not persist the node's own name. After a
	// failure a file's data may be gone, whatever a second Sync says.
	Sync() error
	Close() error
}

// Owner is a user and a group. Chown leaves one that is -1 as it is.
type Owner struct {
	UID int `json:"uid"`
	GID int `json:"gid"`
}

// Info describes a file or directory.
type Info struct {
	Mode          fs.FileMode
	Size          int64
	Device, Inode uint64
	Links         uint64
	Owner         Owner
	// In nanoseconds. A write sets both; a link, unlink, rename, chmod or chown
	// sets ChangeTime.
	ModTime, ChangeTime int64
}

// Permissions returns the bits of the mode that Chmod sets.
func (i Info) Permissions() fs.FileMode {
	return i.Mode & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)
}

// SameFile reports whether both describe one file.
func (i Info) SameFile(other Info) bool {
	return i.Device == other.Device && i.Inode == other.Inode
}
