package simfs

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"io/fs"
	"path"

	"wvbatch/internal/fs/vfs"
)

// Entry is a file, a directory or a link, as a user would compare it.
type Entry struct {
	Mode  fs.FileMode
	Owner vfs.Owner
	Data  string
	// Attributes are the extended ones, in the form of a URL's query.
	Attributes string
}

func (e Entry) String() string {
	return fmt.Sprintf("%v %d:%d %q %s", e.Mode, e.Owner.UID, e.Owner.GID, e.Data, e.Attributes)
}

// Tree holds entries by path.
type Tree map[string]Entry

// Tree returns everything below a directory, by paths relative to it.
func (f *FS) Tree(root string) Tree {
	f.mu.Lock()
	defer f.mu.Unlock()
	tree := Tree{}
	var walk func(prefix string, parent *inode)
	walk = func(prefix string, parent *inode) {
		for _, child := range parent.entries {
			name, n := child.name, f.inodes[child.inode]
			tree[prefix+name] = Entry{n.live.mode, n.live.owner, string(n.live.data), n.live.attributes}
			if len(n.entries) > 0 {
				walk(prefix+name+"/", n)
			}
		}
	}
	if n := f.find(root); n != nil {
		walk("", n)
	}
	return tree
}

// Stat describes what is at a path, if anything.
func (f *FS) Stat(name string) (info vfs.Info, found bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if n := f.find(name); n != nil {
		return n.info(), true
	}
	return vfs.Info{}, false
}

// Put acts as another program that makes or replaces an entry, with any missing
// parents, and syncs the entry and the directory that holds it.
func (f *FS) Put(name string, entry Entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.put(name, entry)
}

func (f *FS) syncNow(n *inode) {
	f.sync(n)
	n.persist()
}

func (f *FS) put(name string, entry Entry) *inode {
	parent := f.find(path.Dir(name))
	if parent == nil {
		parent = f.put(path.Dir(name), Entry{Mode: fs.ModeDir | 0o755, Owner: self})
	}
	n := f.newInode(entry.Mode)
	n.live.owner = entry.Owner
	n.live.data = []byte(entry.Data)
	n.live.attributes = entry.Attributes
	n.persist()
	f.record(parent, f.binding(path.Base(name), n))
	f.syncNow(parent)
	return n
}

// Overwrite acts as another program that writes a file in place, so that every
// link to it changes, and syncs it.
func (f *FS) Overwrite(name, data string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.find(name)
	n.live.data = []byte(data)
	n.doomed = false
	f.modified(n)
	n.persist()
}

// Delete acts as another program that removes an entry with all below it, and
// syncs the directory that held it.
func (f *FS) Delete(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	parent := f.find(path.Dir(name))
	f.empty(f.find(name))
	f.record(parent, change{free: f.key(path.Base(name))})
	f.syncNow(parent)
}

func (f *FS) empty(n *inode) {
	for key, child := range n.entries {
		f.empty(f.inodes[child.inode])
		f.record(n, change{free: key})
	}
}

var digestSeed = maphash.MakeSeed()

// Digest is equal, within one process, for filesystems that show the same
// names, contents, modes, owners, attributes and hard links.
func (f *FS) Digest() uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	text := make([]byte, 0, 4<<10)
	order := make([]int, len(f.inodes)) // in which inodes were first met
	met := 0
	var walk func(*inode)
	walk = func(n *inode) {
		if order[n.number] == 0 {
			met++
			order[n.number] = met
		}
		s := n.live
		for _, field := range []int{order[n.number], int(s.mode), s.owner.UID, s.owner.GID, len(s.data), len(s.attributes), len(n.entries)} {
			text = binary.AppendVarint(text, int64(field))
		}
		text = append(append(text, s.data...), s.attributes...)
		for _, key := range n.keys() {
			text = append(append(text, n.entries[key].name...), '/')
			walk(f.inodes[n.entries[key].inode])
		}
	}
	walk(f.inodes[top])
	return maphash.Bytes(digestSeed, text)
}
