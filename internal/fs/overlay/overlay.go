// Package overlay shows a filesystem as it would be after some changes: those of
// earlier dry runs, or those that recovery would make. It writes nothing in any root.
package overlay

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// FS is a host filesystem with changes laid over it. Roots are named by absolute
// paths without links.
type FS struct {
	Store
	host vfs.FS

	mu    sync.RWMutex
	top   node
	links map[identity]uint64 // names that files lose
}

type identity struct{ device, inode uint64 }

// node is a path that changed, or a directory above one.
type node struct {
	kind     kind
	children map[string]*node
	state    *tree.State
	contents Contents
	// hasState marks a root, where a real transaction would leave its state directory.
	hasState bool
}

type kind uint8

const (
	hostDir kind = iota
	newDir
	newFile
	removed
)

// Contents opens the bytes of a file that a change would write.
type Contents func() (io.Reader, error)

// New returns an overlay without changes. Close it after use.
func New(host vfs.FS) *FS { return &FS{host: host, links: map[identity]uint64{}} }

// Host returns the filesystem below the changes.
func (o *FS) Host() vfs.FS { return o.host }

func segments(root string) []string {
	return strings.FieldsFunc(filepath.ToSlash(root), func(r rune) bool { return r == '/' })
}

func (n *node) descend(names []string) *node {
	for _, name := range names {
		if n.children[name] == nil {
			if n.children == nil {
				n.children = map[string]*node{}
			}
			n.children[name] = new(node)
		}
		n = n.children[name]
	}
	return n
}

// AddState notes that a root would have a state directory, and so never be empty.
func (o *FS) AddState(root string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.top.descend(segments(root)).hasState = true
}

// Recovered reports whether [FS.AddState] was called for a root, which a real
// transaction would therefore have recovered.
func (o *FS) Recovered(root string) bool {
	o.mu.RLock()
	defer o.mu.RUnlock()
	n := o.find(root)
	return n != nil && n.hasState
}

// Untouched reports whether all below a root is as the host has it.
func (o *FS) Untouched(root string) bool {
	o.mu.RLock()
	defer o.mu.RUnlock()
	n := o.find(root)
	return n == nil || n.kind == hostDir && len(n.children) == 0
}

func (o *FS) find(root string) *node {
	n := &o.top
	for _, name := range segments(root) {
		n = n.children[name]
		if n == nil {
			break
		}
	}
	return n
}

// Unlink counts one link less for a file of the host.
func (o *FS) Unlink(file vfs.Info) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.links[identity{file.Device, file.Inode}]++
}

// Record lays a change over the root. outputs is indexed like change.Files.
func (o *FS) Record(root string, change *tree.Change, outputs []Contents) {
	o.mu.Lock()
	defer o.mu.Unlock()
	top := o.top.descend(segments(root))
	set := func(path string, to node) { *top.descend(strings.Split(path, "/")) = to }
	for _, file := range change.Files {
		if file.After == nil {
			set(file.Path, node{kind: removed})
		}
	}
	for _, dir := range slices.Backward(change.Emptied) {
		set(dir.Path, node{kind: removed})
	}
	for _, path := range change.Made {
		set(path, node{kind: newDir})
	}
	for i, file := range change.Files {
		if file.After != nil {
			set(file.Path, node{kind: newFile, state: file.After, contents: outputs[i]})
		}
	}
}

// OpenView opens a root.
func (o *FS) OpenView(path string) (vfs.View, error) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	n, hostPath := &o.top, path
	for _, name := range segments(path) {
		child := n.children[name]
		if child == nil && n.kind == hostDir {
			n = new(node)
			break
		}
		if err := child.notDirectory(name); err != nil {
			return nil, err
		}
		n = child
		if n.kind == newDir {
			hostPath = filepath.Dir(hostPath)
		}
	}
	host, err := o.host.OpenRoot(hostPath)
	if err != nil {
		return nil, err
	}
	return &dir{host, o, n}, nil
}

func (n *node) notDirectory(name string) error {
	switch {
	case n == nil || n.kind == removed:
		return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	case n.kind == newFile:
		return &fs.PathError{Op: "open", Path: name, Err: vfs.ErrNotDir}
	}
	return nil
}
