package produce

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"wvbatch/internal/portable"
)

// File is a file as the plan will find it.
type File struct {
	Path       string
	Data       []byte
	Executable bool
	// Obstacle is why apply would refuse to touch the file, or nil.
	Obstacle error

	checked, isUTF8 bool
}

// IsUTF8 reports whether a plan can edit the file's contents.
func (f *File) IsUTF8() bool {
	if !f.checked {
		f.checked, f.isUTF8 = true, utf8.Valid(f.Data)
	}
	return f.isUTF8
}

// Tree reads the files below a root, without following links or entering .git
// and .weavatrix. Several goroutines may use it at once. Its errors give the
// cause alone, and match fs.ErrNotExist where a file is missing.
type Tree struct {
	dir, resolved string
	device        uint64
	dirs, files   sync.Map // by path: *directory and *File
}

// OpenTree returns the tree below a directory.
func OpenTree(dir string) (*Tree, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(absolute)
	if err != nil {
		return nil, fmt.Errorf("cannot open the root %q: %w", dir, cause(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("the root %q is not a directory", dir)
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return nil, fmt.Errorf("cannot open the root %q: %w", dir, cause(err))
	}
	device, _ := identity(info)
	return &Tree{dir: absolute, resolved: resolved, device: device}, nil
}

// Dir returns the root's absolute path, with links resolved.
func (t *Tree) Dir() string { return t.resolved }

// Rel turns a path of the host, absolute or from the root, into a plan's path.
// It fails for one outside the root.
func (t *Tree) Rel(name string) (string, error) {
	candidates := []string{filepath.Clean(name)}
	if filepath.IsAbs(name) {
		for _, root := range []string{t.dir, t.resolved} {
			if rel, err := filepath.Rel(root, name); err == nil {
				candidates = append(candidates, rel)
			}
		}
	}
	if i := slices.IndexFunc(candidates, filepath.IsLocal); i >= 0 {
		return filepath.ToSlash(candidates[i]), nil
	}
	// The name may reach the root through a link that the root's own does not.
	if filepath.IsAbs(name) {
		for dir := filepath.Dir(candidates[0]); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved == t.resolved {
				return filepath.ToSlash(candidates[0][len(dir)+1:]), nil
			}
		}
	}
	return "", fmt.Errorf("%q lies outside the root %q; name the directory that the tool ran in with --root", name, t.dir)
}

// Read returns a regular file. Each path is read once, so all callers see the
// same contents.
func (t *Tree) Read(path string) (*File, error) {
	if file, ok := t.files.Load(path); ok {
		return file.(*File), nil
	}
	file, err := t.ReadInto(nil, path)
	if err != nil {
		return nil, err
	}
	first, _ := t.files.LoadOrStore(path, file)
	return first.(*File), nil
}

// ReadInto is like Read, but keeps nothing, and uses buffer for the contents if
// they fit.
func (t *Tree) ReadInto(buffer []byte, path string) (*File, error) {
	info, err := t.Lstat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, errors.New("it is a symbolic link")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	handle, err := os.Open(t.host(path))
	if err != nil {
		return nil, cause(err)
	}
	defer handle.Close()
	data := slices.Grow(buffer[:0], int(info.Size())+1)[:info.Size()+1]
	size, err := io.ReadAtLeast(handle, data, len(data)-1)
	if err != nil {
		return nil, cause(err)
	} else if size == len(data) {
		return nil, errors.New("it grew while it was read")
	}
	file := &File{Path: path, Data: data[:size], Executable: info.Mode()&0o100 != 0}
	switch device, links := identity(info); {
	case links > 1:
		file.Obstacle = errors.New("the file has several hard links")
	case info.Mode()&0o222 == 0:
		file.Obstacle = errors.New("the file is read-only")
	case device != t.device:
		file.Obstacle = errors.New("the file lies on another filesystem than the root")
	}
	return file, nil
}

// Lstat describes an entry without following a link at any component.
func (t *Tree) Lstat(path string) (fs.FileInfo, error) {
	dir, name := portable.Split(path)
	if !filepath.IsLocal(name) || name == "." || path[0] == '/' || portable.Reserved(name) || strings.ContainsRune(name, filepath.Separator) {
		return nil, checkPath(path)
	}
	if err := t.enter(dir); err != nil {
		return nil, err
	}
	info, err := os.Lstat(t.host(path))
	return info, cause(err)
}

// Vacant returns why a file cannot be made at path, or nil.
func (t *Tree) Vacant(path string) error {
	_, err := t.Lstat(path)
	if err == nil {
		return errors.New("it exists already")
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

type directory struct{ err error }

// enter returns why the files in a directory are out of reach, or nil.
func (t *Tree) enter(dir string) error {
	if dir == "" {
		return nil
	}
	if known, ok := t.dirs.Load(dir); ok {
		return known.(*directory).err
	}
	info, err := t.Lstat(dir)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		err = fmt.Errorf("%q is a symbolic link", dir)
	} else if err == nil && !info.IsDir() {
		err = fmt.Errorf("%q is not a directory", dir)
	}
	t.dirs.Store(dir, &directory{err})
	return err
}

func (t *Tree) host(path string) string {
	return t.resolved + string(filepath.Separator) + filepath.FromSlash(path)
}

func checkPath(path string) error {
	if err := portable.Check(path); err != nil {
		return fmt.Errorf("a plan cannot name the path: %w", err)
	}
	return nil
}

// cause strips the host's path from an error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
