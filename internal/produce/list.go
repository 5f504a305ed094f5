package produce

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// Names lists a directory in order. "" and "." name the root.
func (t *Tree) Names(dir string) (names []string, err error) {
	err = t.list(dir, func(_ vfs.View, name string) error {
		names = append(names, name)
		return nil
	})
	return names, err
}

// ReadDir is like Names, but describes each entry.
func (t *Tree) ReadDir(dir string) (entries []fs.DirEntry, err error) {
	err = t.list(dir, func(dir vfs.View, name string) error {
		info, err := dir.Stat(name)
		if err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(fileInfo{name, info}))
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return entries, err
}

func (t *Tree) list(dir string, use func(dir vfs.View, name string) error) error {
	dir = path.Clean(dir)
	if dir == "." {
		dir = ""
	} else if err := reachable(dir); err != nil {
		return err
	}
	return t.withCursor(func(cursor *tree.ViewCursor) error {
		open, err := cursor.Dir(dir)
		if err != nil {
			return err
		}
		names, err := open.Names()
		slices.Sort(names)
		for i := 0; i < len(names) && err == nil; i++ {
			err = use(open, names[i])
		}
		return err
	})
}

type fileInfo struct {
	name string
	info vfs.Info
}

func (f fileInfo) Name() string       { return f.name }
func (f fileInfo) Size() int64        { return f.info.Size }
func (f fileInfo) Mode() fs.FileMode  { return f.info.Mode }
func (f fileInfo) ModTime() time.Time { return time.Unix(0, f.info.ModTime) }
func (f fileInfo) IsDir() bool        { return f.info.Mode.IsDir() }
func (f fileInfo) Sys() any           { return f.info }
