package overlay

import (
	"io"
	"io/fs"
	"slices"

	"wvbatch/internal/vfs"
)

// dir is a directory with changes in or below it. For a new one, the embedded
// Dir is the nearest that exists.
type dir struct {
	vfs.Dir
	fs   *FS
	node *node
}

// lookup returns the change at a name, and whether the host decides instead.
func (d *dir) lookup(name string) (child *node, onHost bool) {
	d.fs.mu.RLock()
	defer d.fs.mu.RUnlock()
	if child = d.node.children[name]; name == "." {
		child = d.node
	}
	return child, child == nil && d.node.kind == hostDir || child != nil && child.kind == hostDir
}

func (d *dir) Stat(name string) (vfs.Info, error) {
	child, onHost := d.lookup(name)
	if onHost {
		return d.Dir.Stat(name)
	}
	if child == nil {
		// Only the host knows whether it can hold such a name.
		if _, err := d.Dir.Stat(name); err != nil {
			return vfs.Info{}, err
		}
	}
	if child == nil || child.kind == removed {
		return vfs.Info{}, child.notDirectory(name)
	}
	info, err := d.Dir.Stat(".")
	info.Links = 1
	if child.kind == newFile {
		info.Mode, info.Size = child.file.Mode, child.file.Contents.size
	}
	return info, err
}

func (d *dir) Names() (names []string, err error) {
	d.fs.mu.RLock()
	defer d.fs.mu.RUnlock()
	if d.node.kind == hostDir {
		if names, err = d.Dir.Names(); err != nil {
			return nil, err
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return d.node.children[name] != nil })
	for name, child := range d.node.children {
		if child.kind != removed {
			names = append(names, name)
		}
	}
	if d.node.hasState && !slices.Contains(names, ".weavatrix") {
		names = append(names, ".weavatrix")
	}
	return names, nil
}

func (d *dir) OpenDir(name string) (vfs.Dir, error) {
	child, onHost := d.lookup(name)
	if !onHost {
		if err := child.notDirectory(name); err != nil {
			return nil, err
		}
		name = "."
	}
	host, err := d.Dir.OpenDir(name)
	if err != nil || child == nil {
		return host, err
	}
	return &dir{Dir: host, fs: d.fs, node: child}, nil
}

func (d *dir) Open(name string) (vfs.File, error) {
	child, onHost := d.lookup(name)
	if onHost {
		return d.Dir.Open(name)
	}
	if child == nil || child.kind != newFile {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return &file{reader: d.fs.open(child.file.Contents)}, nil
}

// file can only be read and closed.
type file struct {
	vfs.File
	reader io.Reader
}

func (f *file) Read(p []byte) (int, error) { return f.reader.Read(p) }
func (f *file) Close() error               { return nil }
