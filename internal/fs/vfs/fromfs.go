package vfs

import (
	"io"
	"io/fs"
	"path"
)

// FromFS shows an fs.FS as a view in which everything may be written, since
// many such trees, an embed.FS for one, have no permissions to speak of.
func FromFS(tree fs.FS) View { return fsView{tree, "."} }

type fsView struct {
	tree fs.FS
	dir  string
}

func (v fsView) Stat(name string) (Info, error) {
	info, err := fs.Lstat(v.tree, path.Join(v.dir, name))
	if err != nil {
		return Info{}, err
	}
	size := info.Size()
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := v.Readlink(name)
		if err != nil {
			return Info{}, err
		}
		size = int64(len(target))
	}
	return Info{Mode: info.Mode()&^fs.ModeSticky | 0o200, Size: size, Links: 1}, nil
}

func (v fsView) Names() ([]string, error) {
	entries, err := fs.ReadDir(v.tree, v.dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (v fsView) OpenView(name string) (View, error) {
	if info, err := v.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: ErrNotDir}
	}
	return fsView{v.tree, path.Join(v.dir, name)}, nil
}

func (v fsView) Open(name string) (io.ReadCloser, error) { return v.tree.Open(path.Join(v.dir, name)) }
func (v fsView) Readlink(name string) (string, error) {
	return fs.ReadLink(v.tree, path.Join(v.dir, name))
}
func (fsView) Attributes(string) (Attributes, error) { return nil, nil }
func (fsView) Writable() error                       { return nil }
func (fsView) Close() error                          { return nil }
