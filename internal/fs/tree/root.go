// Package tree reaches the paths below a root without following links, and
// describes changes to them.
package tree

import (
	"errors"
	"io/fs"
	"path"

	"wvbatch/internal/fs/vfs"
)

// Root is an open root that can be changed.
type Root struct {
	vfs.Dir
	Info vfs.Info
}

// View is an open root that can only be read.
type View struct {
	vfs.View
	Info vfs.Info
	// Guard, if set, sees each directory that a cursor enters, and can refuse it.
	Guard func(dir vfs.View, path string) error
	// Twins are paths that count as present only if they are spelled just so,
	// also on a filesystem that ignores case or Unicode form.
	Twins map[string]bool
}

// rules are what a cursor holds each directory to.
type rules struct {
	guard func(vfs.View, string) error
	twins map[string]bool
}

// Open opens a root by a path of the host.
func Open(host vfs.FS, path string) (Root, error) {
	dir, err := host.OpenRoot(path)
	if err != nil {
		return Root{}, err
	}
	return NewRoot(dir)
}

// NewRoot takes a directory for a root. With an error it closes the directory.
func NewRoot(dir vfs.Dir) (Root, error) {
	view, err := NewView(dir)
	return Root{dir, view.Info}, err
}

// NewView is like [NewRoot], for reading.
func NewView(dir vfs.View) (View, error) {
	info, err := dir.Stat(".")
	if err != nil {
		dir.Close()
	}
	return View{View: dir, Info: info}, err
}

// View returns the root for reading. The two share a handle, so close only one.
func (r Root) View() View { return View{View: r.Dir, Info: r.Info} }

// Cursor returns a new cursor. Close it after use.
func (r Root) Cursor() *Cursor {
	return &Cursor{top: level[vfs.Dir]{"", r.Dir, r.Info}, open: vfs.Dir.OpenDir}
}

// Cursor returns a new cursor. Close it after use.
func (v View) Cursor() *ViewCursor {
	return &ViewCursor{top: level[vfs.View]{"", v.View, v.Info}, rules: rules{v.Guard, v.Twins}, open: vfs.View.OpenView}
}

// Walk calls visit for everything below the root, each directory before what it
// holds. visit may return fs.SkipDir. Walk passes over what vanishes meanwhile,
// may not be read, or lies on another filesystem.
func (v View) Walk(visit func(path string, info vfs.Info) error) error {
	cursor := v.Cursor()
	defer cursor.Close()
	passOver := func(err error) error {
		if _, blocked := errors.AsType[*Obstacle](err); blocked || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		}
		return err
	}
	var walk func(parent string) error
	walk = func(parent string) error {
		dir, err := cursor.Dir(parent)
		if err != nil {
			return passOver(err)
		}
		names, err := dir.Names()
		for i := 0; i < len(names) && passOver(err) == nil; i++ {
			child := path.Join(parent, names[i])
			var info vfs.Info
			info, err = cursor.Stat(child)
			if err != nil {
				continue
			}
			if err := visit(child, info); errors.Is(err, fs.SkipDir) {
				continue
			} else if err != nil {
				return err
			}
			if info.Mode.IsDir() {
				if err := walk(child); err != nil {
					return err
				}
			}
		}
		return passOver(err)
	}
	return walk("")
}

// Absent reports whether an error of a Cursor means that nothing is at the path.
func Absent(err error) bool {
	if obstacle, ok := errors.AsType[*Obstacle](err); ok {
		return obstacle.Mode.IsRegular()
	}
	return errors.Is(err, fs.ErrNotExist)
}

// IgnoreAbsence returns nil for an error that means that nothing is at the path.
func IgnoreAbsence(err error) error {
	if Absent(err) {
		return nil
	}
	return err
}
