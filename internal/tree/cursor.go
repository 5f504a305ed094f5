// Package tree reaches the paths below a root without following links.
package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"wvbatch/internal/portable"
	"wvbatch/internal/vfs"
)

// MaxOpen is the number of directories that a Cursor holds open, however deep
// the path.
const MaxOpen = 4

// Root is an open root.
type Root struct {
	vfs.Dir
	Info vfs.Info
}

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
type Cursor struct {
	root  Root
	stack []level // the deepest directories of the last path
}

type level struct {
	path string
	dir  vfs.Dir
}

// Cursor returns a new cursor. Close it after use.
func (r Root) Cursor() *Cursor { return &Cursor{root: r} }

// Parent returns the directory that holds path, and the name in it.
func (c *Cursor) Parent(path string) (vfs.Dir, string, error) {
	parent, name := portable.Split(path)
	dir, err := c.Dir(parent)
	return dir, name, err
}

// Dir returns a directory, "" being the root. It is open until the next call.
// The error may be fs.ErrNotExist or an [*Obstacle].
func (c *Cursor) Dir(path string) (vfs.Dir, error) {
	dir, _, err := c.Deepest(path)
	return dir, err
}

// Deepest is like Dir, but with an error it still returns the last directory on
// the way, and its path.
func (c *Cursor) Deepest(path string) (dir vfs.Dir, reached string, err error) {
	for len(c.stack) > 0 && !Within(path, c.stack[len(c.stack)-1].path) {
		c.pop()
	}
	at := level{"", c.root.Dir}
	if len(c.stack) > 0 {
		at = c.stack[len(c.stack)-1]
	}
	for at.path != path {
		rest := strings.TrimPrefix(path[len(at.path):], "/")
		name, _, _ := strings.Cut(rest, "/")
		next := level{path: path[:len(path)-len(rest)+len(name)]}
		if next.dir, err = c.open(at.dir, name, next.path); err != nil {
			return at.dir, at.path, err
		}
		if at, c.stack = next, append(c.stack, next); len(c.stack) >= MaxOpen {
			c.stack[0].dir.Close()
			c.stack = append(c.stack[:0], c.stack[1:]...)
		}
	}
	return at.dir, at.path, nil
}

func (c *Cursor) open(parent vfs.Dir, name, path string) (vfs.Dir, error) {
	dir, err := parent.OpenDir(name)
	if errors.Is(err, vfs.ErrNotDir) {
		info, err := parent.Stat(name)
		if err != nil {
			return nil, err
		}
		return nil, &Obstacle{path, info.Mode &^ fs.ModeDir}
	} else if err != nil {
		return nil, err
	}
	info, err := dir.Stat(".")
	if err == nil && info.Device != c.root.Info.Device {
		err = &Obstacle{path, info.Mode}
	}
	if err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

// Stat describes what is at path.
func (c *Cursor) Stat(path string) (vfs.Info, error) {
	dir, name, err := c.Parent(path)
	if err != nil {
		return vfs.Info{}, err
	}
	return dir.Stat(name)
}

// MakeDir returns a directory after making it, and its parents, if need be.
func (c *Cursor) MakeDir(path string) (vfs.Dir, error) {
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

func (c *Cursor) pop() {
	c.stack[len(c.stack)-1].dir.Close()
	c.stack = c.stack[:len(c.stack)-1]
}

// Close closes the directories. The cursor can be used again.
func (c *Cursor) Close() {
	for len(c.stack) > 0 {
		c.pop()
	}
}

// Within reports whether path is dir or lies below it.
func Within(path, dir string) bool {
	return dir == "" || strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}

// Absent reports whether an error of a Cursor means that nothing is at the path.
func Absent(err error) bool {
	if obstacle, ok := errors.AsType[*Obstacle](err); ok {
		return obstacle.Mode.IsRegular()
	}
	return errors.Is(err, fs.ErrNotExist)
}
