// Package simfs is a filesystem in memory that knows what has reached its disk,
// so that tests can ask what a killed process or a power loss would leave.
//
// # Model
//
// It is as hostile as package vfs allows. Every inode has a live state, which
// calls see, and a durable one. Over a power loss:
//
//   - any subset of a directory's unsynced changes survives, unlinks too;
//   - a rename within a directory is one change, and one between two
//     directories is a change to each, which only Journaled ties together;
//   - unsynced data is kept, lost, cut or zeroed, and so is data whose sync
//     failed, whatever later syncs said;
//   - an unsynced mode, owner and set of attributes are each kept or lost.
//
// Afterwards link counts are correct and no directory has two names, as after
// a journal replay or fsck.
//
// # Assumptions
//
// The engine's promises rest on that model, and on the following. One conformance test
// runs against both this and the host.
//
//   - A sync that succeeds makes a file's data, mode, owner and attributes durable, or a
//     directory's entries. On macOS that takes F_FULLFSYNC too, and on Windows it is unproven.
//     syncfs does so for everything, and reports any failed write.
//   - What is durable stays so, and the tree was durable before the transaction.
//   - A symbolic link's target is durable with its name.
//   - The entries of a directory whose sync failed can be made durable by a later one.
//
// Permissions are not enforced, and links are never followed.
package simfs

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/vfs"
)

const (
	umask   = 0o027 // not the usual one, so that relying on it shows
	maxName = 255
)

// Options choose which kind of filesystem to imitate.
type Options struct {
	SyncAll    bool // SyncAll can be trusted, as for ext4 on Linux
	DriveCache bool // a Sync counts only after a Flush, as on macOS
	NoLinks    bool // Link fails, as on exFAT
	Journaled  bool // Exchange works, and moves are atomic over a crash, as on xfs
	Folding    bool // names that differ in case or Unicode form are one, as on macOS
}

// FS is a simulated filesystem. Its paths use "/", and all start at its top.
type FS struct {
	options Options

	mu      sync.Mutex
	inodes  []*inode // by number; 0 is no inode and 1 the top
	clock   int64
	handles int

	durableMoves []int64
}

type number int

const top number = 1

type inode struct {
	number       number
	live         state
	cached, disk state // as of the last Sync, and of the last one that counts
	doomed       bool  // a sync failed: the data on the disk will never grow

	links               int
	modTime, changeTime int64
	locked              bool

	// Directories only. The entries are the result of the changes.
	entries map[string]entry // by key
	changes []change
}

type state struct {
	mode       fs.FileMode
	owner      vfs.Owner
	attributes string // see [Entry.Attributes]
	data       []byte // only ever appended to or replaced, so it can be shared
	changes    int    // how many of a directory's changes
}

// entry is a name in a directory, as it was spelled when it was made.
type entry struct {
	name  string
	inode number
}

// change is what reaches the disk as a whole: it frees one key, or binds one,
// or both.
type change struct {
	free, bind string
	entry
	// move, if not zero, is shared with the change that persists along with this one.
	move int64
}

func (c change) applyTo(entries map[string]entry) {
	delete(entries, c.free)
	if c.bind != "" {
		entries[c.bind] = c.entry
	}
}

// key returns what a directory knows a name by.
func (f *FS) key(name string) string {
	if f.options.Folding {
		return portable.Key(name)
	}
	return name
}

func (f *FS) binding(name string, n *inode) change {
	return change{bind: f.key(name), entry: entry{name, n.number}}
}

func (f *FS) child(parent *inode, name string) *inode {
	return f.inodes[parent.entries[f.key(name)].inode]
}

// New returns an empty filesystem.
func New(options Options) *FS {
	f := &FS{options: options, inodes: []*inode{nil}}
	f.newInode(fs.ModeDir | 0o755).links = 1
	return f
}

// OpenRoot implements [vfs.FS].
func (f *FS) OpenRoot(path string) (vfs.Dir, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.find(path)
	if n == nil {
		return nil, vfs.NewError("open", path, syscall.ENOENT)
	}
	if !n.live.mode.IsDir() {
		return nil, vfs.NewError("open", path, syscall.ENOTDIR)
	}
	return &dir{f.newHandle(n, path)}, nil
}

// RealPath implements [vfs.FS].
func (*FS) RealPath(path string) (string, error) { return path, nil }

// OpenHandles counts the files and directories that have not been closed.
func (f *FS) OpenHandles() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.handles
}

// Kill returns the filesystem as the next process would find it if this one
// died now: no lock is held, and what was not durable still is not. The
// receiver is not affected.
func (f *FS) Kill() *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	next := &FS{options: f.options, clock: f.clock, inodes: make([]*inode, len(f.inodes)), durableMoves: slices.Clip(f.durableMoves)}
	for i, n := range f.inodes[top:] {
		twin := *n
		twin.locked = false
		twin.live.data = slices.Clip(n.live.data)
		twin.entries = maps.Clone(n.entries)
		twin.changes = slices.Clip(n.changes)
		next.inodes[top+number(i)] = &twin
	}
	return next
}

func segments(path string) []string {
	names := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == os.PathSeparator })
	return slices.DeleteFunc(names, func(name string) bool { return name == "." })
}

func (f *FS) find(path string) *inode {
	n := f.inodes[top]
	for _, name := range segments(path) {
		n = f.child(n, name)
		if n == nil {
			return nil
		}
	}
	return n
}

func (f *FS) now() int64 {
	f.clock++
	return f.clock
}

func (f *FS) newInode(mode fs.FileMode) *inode {
	initial := state{mode: mode, owner: self}
	n := &inode{number: number(len(f.inodes)), live: initial, cached: initial, disk: initial}
	f.modified(n)
	if mode.IsDir() {
		n.entries = map[string]entry{}
	}
	f.inodes = append(f.inodes, n)
	return n
}

var self = vfs.Owner{UID: max(os.Geteuid(), 0), GID: max(os.Getegid(), 0)}

func (f *FS) modified(n *inode) {
	n.modTime = f.now()
	n.changeTime = n.modTime
}

// record makes a change to a directory, not yet durably.
func (f *FS) record(parent *inode, c change) {
	f.addLinks(parent.entries[c.free].inode, -1)
	if c.bind != c.free {
		f.addLinks(parent.entries[c.bind].inode, -1)
	}
	f.addLinks(c.inode, +1)
	c.applyTo(parent.entries)
	// A journal never reuses a name before the move that freed it.
	for _, earlier := range parent.changes[parent.disk.changes:] {
		if earlier.move != 0 && earlier.free != "" && earlier.free == c.bind {
			f.durableMoves = append(f.durableMoves, earlier.move)
		}
	}
	parent.changes = append(parent.changes, c)
	parent.live.changes++
	f.modified(parent)
}

func (f *FS) addLinks(to number, count int) {
	if n := f.inodes[to]; n != nil {
		n.links += count
		n.changeTime = f.now()
	}
}

// sync makes an inode durable. A journal takes along the other half of each of a
// directory's moves.
func (f *FS) sync(n *inode) {
	if f.options.DriveCache {
		n.writeOut()
		return
	}
	for _, c := range n.changes[n.disk.changes:] {
		if c.move != 0 {
			f.durableMoves = append(f.durableMoves, c.move)
		}
	}
	n.persist()
}

// writeOut hands an inode to the drive.
func (n *inode) writeOut() {
	n.cached = n.live
	if n.doomed {
		n.cached.data = n.disk.data
	}
}

func (n *inode) persist() {
	n.writeOut()
	n.disk = n.cached
}

func (n *inode) loseWrites() {
	n.doomed = n.doomed || len(n.live.data) > len(n.cached.data)
}

func (n *inode) keys() []string {
	if len(n.entries) == 0 {
		return nil
	}
	keys := slices.AppendSeq(make([]string, 0, len(n.entries)), maps.Keys(n.entries))
	slices.Sort(keys)
	return keys
}

func (n *inode) info() vfs.Info {
	return vfs.Info{
		Mode: n.live.mode, Size: int64(len(n.live.data)), Owner: n.live.owner,
		Device: 1, Inode: uint64(n.number), Links: uint64(n.links),
		ModTime: n.modTime, ChangeTime: n.changeTime,
	}
}
