package overlay

import (
	"io"
	"io/fs"
	"slices"

	"wvbatch/internal/fs/vfs"
)

// dir is a directory of the overlay. For a new one, host is the nearest that exists.
type dir struct {
	host vfs.View
	fs   *FS
	node *node
}

// lookup returns the change at a name, and whether the host decides instead.
func (d *dir) lookup(name string) (child *node, onHost bool) {
	d.fs.mu.RLock()
	defer d.fs.mu.RUnlock()
	child = d.node.children[name]
	if name == "." {
		child = d.node
	}
	return child, child == nil && d.node.kind == hostDir || child != nil && child.kind == hostDir
}

func (d *dir) Stat(name string) (vfs.Info, error) {
	child, onHost := d.lookup(name)
	if onHost {
		info, err := d.host.Stat(name)
		if info.Links > 1 && !info.Mode.IsDir() {
			d.fs.mu.RLock()
			defer d.fs.mu.RUnlock()
			info.Links -= min(d.fs.links[identity{info.Device, info.Inode}], info.Links-1)
		}
		return info, err
	}
	if child == nil {
		// Only the host knows whether it can hold such a name.
		if _, err := d.host.Stat(name); err != nil {
			return vfs.Info{}, err
		}
	}
	if child == nil || child.kind == removed {
		return vfs.Info{}, child.notDirectory(name)
	}
	info, err := d.host.Stat(".")
	info.Links = 1
	info.MountPoint = false
	info.Mode &^= fs.ModeSticky
	if child.kind == newFile {
		info.Mode, info.Size = child.state.Mode, child.state.Size
	}
	return info, err
}

func (d *dir) Names() (names []string, err error) {
	d.fs.mu.RLock()
	defer d.fs.mu.RUnlock()
	if d.node.kind == hostDir {
		names, err = d.host.Names()
		if err != nil {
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

func (d *dir) OpenView(name string) (vfs.View, error) {
	child, onHost := d.lookup(name)
	if !onHost {
		if err := child.notDirectory(name); err != nil {
			return nil, err
		}
		name = "."
	}
	host, err := d.host.OpenView(name)
	if err != nil {
		return nil, err
	}
	if child == nil {
		child = new(node)
	}
	return &dir{host, d.fs, child}, nil
}

func (d *dir) Open(name string) (io.ReadCloser, error) {
	child, onHost := d.lookup(name)
	if onHost {
		return d.host.Open(name)
	}
	contents, err := child.open(name, false)
	return io.NopCloser(contents), err
}

func (d *dir) Readlink(name string) (string, error) {
	child, onHost := d.lookup(name)
	if onHost {
		return d.host.Readlink(name)
	}
	contents, err := child.open(name, true)
	if err != nil {
		return "", err
	}
	target, err := io.ReadAll(contents)
	return string(target), err
}

// Attributes knows none of what a change would write.
func (d *dir) Attributes(name string) (vfs.Attributes, error) {
	if _, onHost := d.lookup(name); onHost {
		return d.host.Attributes(name)
	}
	return nil, nil
}

func (n *node) open(name string, link bool) (io.Reader, error) {
	switch {
	case n == nil || n.kind != newFile:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	case n.state.IsLink() != link:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return n.contents()
}

func (d *dir) Writable() error { return d.host.Writable() }
func (d *dir) Close() error    { return d.host.Close() }
