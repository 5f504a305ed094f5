// Package vfs is the seam between wvbatch and a root's files, so that tests can
// put faults and power loss behind it.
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
// a crash. A rename or exchange between two is a change to each, and either may
// persist alone, unless the filesystem has [Traits.AtomicMoves]. A symbolic
// link's target and owner are durable with its name.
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
	// RealPath makes such a path absolute, and resolves the links in the part of it
	// that exists.
	RealPath(path string) (string, error)
}

// View is an open directory that can only be read. Several goroutines may use
// it at once. On Unix it stays the same directory when it is renamed.
type View interface {
	// Stat describes an entry, or the directory itself for ".".
	Stat(name string) (Info, error)
	// Names lists the entries, in any order.
	Names() ([]string, error)
	// OpenView fails with ErrNotDir for anything but a directory, a link
	// included. "." gives a second handle.
	OpenView(name string) (View, error)
	// Open opens a file for reading. It fails for a link, and does not wait for
	// the other end of a pipe.
	Open(name string) (io.ReadCloser, error)
	// Readlink returns the target of a symbolic link.
	Readlink(name string) (string, error)
	// Attributes returns those of a regular file or a directory, which is the
	// directory itself for ".".
	Attributes(name string) (Attributes, error)
	// Writable returns nil if this process may add and remove entries.
	Writable() error
	Close() error
}

// Dir is an open directory that can be changed.
type Dir interface {
	View
	// OpenDir is like OpenView.
	OpenDir(name string) (Dir, error)
	// Traits tells what the directory's filesystem can do.
	Traits() Traits

	// Create makes a file for writing, or fails with fs.ErrExist. The umask may
	// clear bits of mode.
	Create(name string, mode fs.FileMode) (File, error)
	// Mkdir makes a directory with mode 0777, less the umask.
	Mkdir(name string) error
	// Symlink makes a symbolic link, or fails with fs.ErrExist. The link gets
	// owner, unless that is nil or the process may not set it.
	Symlink(target, name string, owner *Owner) error
	// Link gives a file a second name, or fails with fs.ErrExist.
	Link(name string, to Dir, toName string) error
	// Rename moves an entry, replacing a file at the new name. If both names are
	// links to one file, it succeeds and does nothing.
	Rename(name string, to Dir, toName string) error
	// RenameNew moves a file to a name that is free, or fails with fs.ErrExist.
	RenameNew(name string, to Dir, toName string) error
	// Exchange swaps two entries, where the filesystem has [Traits.Exchange].
	Exchange(name string, with Dir, withName string) error
	// Remove unlinks anything but a directory.
	Remove(name string) error
	// RemoveDir removes a directory, or fails with ErrNotEmpty or ErrNotDir.
	RemoveDir(name string) error
	// Lock takes an exclusive lock on a file, which it creates if need be, or
	// fails at once with ErrLocked. Closing the file, or the end of the process,
	// releases it.
	Lock(name string) (File, error)
	// Locked reports whether someone holds that lock. It writes nothing.
	Locked(name string) (bool, error)
	// SetModTime sets the directory's own time of modification, in nanoseconds.
	SetModTime(time int64) error

	// SyncFile is [Node.Sync] for a file that is not open.
	SyncFile(name string) error
	// Flush ends a barrier. On macOS a Sync only reaches the drive's cache, and
	// this empties that; elsewhere it does nothing.
	Flush() error
	// SyncAll makes everything on the filesystem durable. It reports any write
	// that failed since this directory was opened, once.
	SyncAll() error

	Node
}

// Traits are what a filesystem offers beyond the least that this package assumes.
type Traits struct {
	// SyncAll says that [Dir.SyncAll] can be trusted.
	SyncAll bool
	// Exchange says that [Dir.Exchange] works.
	Exchange bool
	// AtomicMoves says that a rename or exchange between two directories persists
	// in both or in neither, and before what it made possible, such as the reuse of
	// its name. A journal sees to that.
	AtomicMoves bool
	// Layered marks overlayfs. A directory of a lower layer cannot be renamed, and
	// a file there keeps its count of links until it is copied up.
	Layered bool
}

// File is a file that is open for writing.
type File interface {
	io.Writer
	Stat() (Info, error)
	// StartSync asks for write-out to begin. It promises nothing.
	StartSync()

	Node
}

// Node is what files and directories have in common.
type Node interface {
	Chmod(mode fs.FileMode) error
	Chown(owner Owner) error
	// SetAttributes sets all that it can of them, and removes an ACL that is not among
	// them. An ACL changes the mode.
	SetAttributes(Attributes) error
	// Sync makes the mode, the owner, the attributes and the contents durable: a file's
	// data, or a directory's entries. It does not persist the node's own name. After a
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
	// Immutable marks what is immutable or append-only, so that nobody may replace
	// it or remove from it.
	Immutable bool
	// MountPoint is set where the system tells.
	MountPoint bool
}

// Permissions returns the bits of the mode that Chmod sets.
func (i Info) Permissions() fs.FileMode {
	return i.Mode & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)
}

// SameFile reports whether both describe one file.
func (i Info) SameFile(other Info) bool {
	return i.Device == other.Device && i.Inode == other.Inode
}
