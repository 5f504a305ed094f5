// Package overlay shows a filesystem as it would be after some transactions,
// so that a dry run can build on earlier ones. It writes nothing in any root.
package overlay

import (
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"wvbatch/internal/journal"
	"wvbatch/internal/vfs"
)

// FS is a host filesystem with changes laid over it. Its directories are only
// for reading. Roots are named by absolute paths without links.
type FS struct {
	host vfs.FS
	Store

	mu  sync.RWMutex
	top node
}

// node is a path that changed, or a directory above one.
type node struct {
	kind     kind
	children map[string]*node
	file     File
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

// File is a file that a transaction would write.
type File struct {
	Contents Contents
	Mode     fs.FileMode
}

// New returns an overlay without changes. Close it after use.
func New(host vfs.FS) *FS { return &FS{host: host} }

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

// Record lays a transaction over the root. outputs is indexed like j.Files.
func (o *FS) Record(root string, j *journal.Journal, outputs []Contents) {
	o.mu.Lock()
	defer o.mu.Unlock()
	top := o.top.descend(segments(root))
	set := func(path string, to node) { *top.descend(strings.Split(path, "/")) = to }
	for _, path := range j.Made {
		set(path, node{kind: newDir})
	}
	for i, file := range j.Files {
		if file.After == nil {
			set(file.Path, node{kind: removed})
		} else {
			set(file.Path, node{kind: newFile, file: File{outputs[i], file.After.Mode}})
		}
	}
	for i := len(j.Emptied) - 1; i >= 0; i-- {
		set(j.Emptied[i].Path, node{kind: removed})
	}
}

// OpenRoot implements vfs.FS.
func (o *FS) OpenRoot(path string) (vfs.Dir, error) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	n, hostPath := &o.top, path
	for _, name := range segments(path) {
		child := n.children[name]
		if child == nil && n.kind == hostDir {
			return o.host.OpenRoot(path)
		}
		if err := child.notDirectory(name); err != nil {
			return nil, err
		}
		if n = child; n.kind == newDir {
			hostPath = filepath.Dir(hostPath)
		}
	}
	host, err := o.host.OpenRoot(hostPath)
	if err != nil {
		return nil, err
	}
	return &dir{Dir: host, fs: o, node: n}, nil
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
