package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/vfs"
)

// MaxOpen is the number of directories that a Cursor holds open, however deep
// the path.
const MaxOpen = 4

// Obstacle is something that stands where a directory of the root must be.
type Obstacle struct {
	Path string
	Mode fs.FileMode // a directory's if it is on another filesystem
}

func (o *Obstacle) Error() string {
	switch {
	case o.Mode&fs.ModeSymlink != 0:
		return fmt.Sprintf("%q is a symbolic link", o.Path)
	case o.Mode.IsDir():
		return fmt.Sprintf("%q is on another filesystem", o.Path)
	}
	return fmt.Sprintf("%q is not a directory", o.Path)
}

// Cursor keeps the directories of the last path open, so that paths in sorted
// order cost few calls. It serves one goroutine.
type Cursor = walker[vfs.Dir]

// ViewCursor is a cursor that can only read.
type ViewCursor = walker[vfs.View]

type walker[D vfs.View] struct {
	top   level[D]
	rules rules
	open  func(D, string) (D, error)
	stack []level[D] // the deepest directories of the last path
	// listings has the names in the directories that hold a twin.
	listings map[string]map[string]bool
}

type level[D vfs.View] struct {
	path string
	dir  D
	info vfs.Info
}

// Parent returns the directory that holds path, and the name in it.
func (c *walker[D]) Parent(path string) (D, string, error) {
	parent, name := portable.Split(path)
	dir, err := c.Dir(parent)
	return dir, name, err
}

// Dir returns a directory, "" being the root. It is open until the next call.
// The error may be fs.ErrNotExist or an [*Obstacle].
func (c *walker[D]) Dir(path string) (D, error) {
	dir, _, err := c.Deepest(path)
	return dir, err
}

// Deepest is like Dir, but with an error it still returns the last directory on
// the way, and its path.
func (c *walker[D]) Deepest(path string) (dir D, reached string, err error) {
	for len(c.stack) > 0 && !Within(path, c.stack[len(c.stack)-1].path) {
		c.pop()
	}
	at := c.top
	if len(c.stack) > 0 {
		at = c.stack[len(c.stack)-1]
	}
	for at.path != path {
		rest := strings.TrimPrefix(path[len(at.path):], "/")
		name, _, _ := strings.Cut(rest, "/")
		next, err := c.enter(at.dir, name, path[:len(path)-len(rest)+len(name)])
		if err != nil {
			return at.dir, at.path, err
		}
		at = next
		c.stack = append(c.stack, next)
		if len(c.stack) >= MaxOpen {
			c.stack[0].dir.Close()
			c.stack = append(c.stack[:0], c.stack[1:]...)
		}
	}
	return at.dir, at.path, nil
}

func (c *walker[D]) enter(parent D, name, path string) (none level[D], err error) {
	if err := c.checkSpelling(parent, path); err != nil {
		return none, err
	}
	dir, err := c.open(parent, name)
	if errors.Is(err, vfs.ErrNotDir) {
		info, err := parent.Stat(name)
		if err != nil {
			return none, err
		}
		return none, &Obstacle{path, info.Mode &^ fs.ModeDir}
	}
	if err != nil {
		return none, err
	}
	info, err := dir.Stat(".")
	if err == nil && (info.Device != c.top.info.Device || info.MountPoint) {
		err = &Obstacle{path, info.Mode}
	}
	if err == nil && c.rules.guard != nil {
		err = c.rules.guard(dir, path)
	}
	if err != nil {
		dir.Close()
		return none, err
	}
	return level[D]{path, dir, info}, nil
}

// Info describes the directory that the last call reached, as it was when it was opened.
func (c *walker[D]) Info() vfs.Info {
	if len(c.stack) == 0 {
		return c.top.info
	}
	return c.stack[len(c.stack)-1].info
}

// checkSpelling fails with fs.ErrNotExist for a twin that dir does not list.
func (c *walker[D]) checkSpelling(dir D, path string) error {
	if !c.rules.twins[path] {
		return nil
	}
	parent, name := portable.Split(path)
	if c.listings[parent] == nil {
		names, err := dir.Names()
		if err != nil {
			return err
		}
		if c.listings == nil {
			c.listings = map[string]map[string]bool{}
		}
		c.listings[parent] = map[string]bool{}
		for _, name := range names {
			c.listings[parent][name] = true
		}
	}
	if !c.listings[parent][name] {
		return &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	}
	return nil
}

// Stat describes what is at path.
func (c *walker[D]) Stat(path string) (vfs.Info, error) {
	dir, name, err := c.Parent(path)
	if err == nil {
		err = c.checkSpelling(dir, path)
	}
	if err != nil {
		return vfs.Info{}, err
	}
	return dir.Stat(name)
}

// MakeDir returns a directory after making it, and its parents, if need be.
func MakeDir(c *Cursor, path string) (vfs.Dir, error) {
	for made := -1; ; {
		dir, reached, err := c.Deepest(path)
		if !errors.Is(err, fs.ErrNotExist) || len(reached) <= made {
			return dir, err
		}
		made = len(reached)
		name, _, _ := strings.Cut(strings.TrimPrefix(path[len(reached):], "/"), "/")
		if err := dir.Mkdir(name); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
}

func (c *walker[D]) pop() {
	c.stack[len(c.stack)-1].dir.Close()
	c.stack = c.stack[:len(c.stack)-1]
}

// Close closes the directories. The cursor can be used again.
func (c *walker[D]) Close() {
	for len(c.stack) > 0 {
		c.pop()
	}
	c.listings = nil
}

// Within reports whether path is dir or lies below it.
func Within(path, dir string) bool {
	return dir == "" || strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}
