package produce

import (
	"bytes"
	"cmp"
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

	"github.com/dustin/go-humanize"

	"wvbatch/internal/portable"
	"wvbatch/plan"
)

// Why a [Tree] does not read a path.
var (
	ErrSymlink    = errors.New("a symbolic link")
	ErrNotRegular = errors.New("not a regular file")
	ErrBinary     = errors.New("not text")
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
	return t.read(buffer, path, false)
}

// ReadText is like ReadInto, but fails with [ErrBinary] without reading on
// where git would call the file binary. UTF-16 with a byte order mark is text.
func (t *Tree) ReadText(buffer []byte, path string) (*File, error) {
	return t.read(buffer, path, true)
}

// reading bounds the files that are open at once, over all trees.
var reading = make(chan struct{}, 32)

func (t *Tree) read(buffer []byte, path string, onlyText bool) (*File, error) {
	info, err := t.Lstat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, fmt.Errorf("it is %w", ErrSymlink)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("it is %w", ErrNotRegular)
	}
	reading <- struct{}{}
	defer func() { <-reading }()
	handle, err := os.OpenFile(t.host(path), openFlags, 0)
	if err != nil {
		return nil, cause(err)
	}
	defer handle.Close()

	const firstRead, sniffed = 1 << 20, 8000
	data, err := readUpTo(handle, buffer[:0], min(info.Size(), firstRead))
	if err != nil {
		return nil, err
	}
	if onlyText && bytes.IndexByte(data[:min(len(data), sniffed)], 0) >= 0 && !startsAsUTF16(data) {
		return nil, ErrBinary
	}
	if most := new(plan.Limits).Get(plan.MaxFileSourceBytes); info.Size() > most {
		return nil, fmt.Errorf("it is larger than %s", humanize.IBytes(uint64(most)))
	}
	if data, err = readUpTo(handle, data, info.Size()); err != nil {
		return nil, err
	}
	return &File{Path: path, Data: data, Executable: info.Mode()&0o100 != 0, Obstacle: t.obstacle(path, info)}, nil
}

// readUpTo reads on until data has a size. Should the file have grown, apply
// will find that the hash is not its own.
func readUpTo(r io.Reader, data []byte, size int64) ([]byte, error) {
	have := len(data)
	data = slices.Grow(data, int(size)-have)[:size]
	_, err := io.ReadFull(r, data[have:])
	return data, cause(err)
}

// obstacle returns why apply would refuse to touch a regular file, or nil.
func (t *Tree) obstacle(path string, info fs.FileInfo) error {
	switch device, links := identity(info); {
	case links > 1:
		return errors.New("the file has several hard links")
	case info.Mode()&0o222 == 0:
		return errors.New("the file is read-only")
	case device != t.device:
		return errors.New("the file lies on another filesystem than the root")
	}
	dir, _ := portable.Split(path)
	return t.enter(dir).obstacle
}

// Lstat describes an entry without following a link at any component.
func (t *Tree) Lstat(path string) (fs.FileInfo, error) {
	dir, name := portable.Split(path)
	if !filepath.IsLocal(name) || name == "." || path[0] == '/' || portable.Reserved(name) || strings.ContainsRune(name, filepath.Separator) {
		return nil, cmp.Or(checkPath(path), fs.ErrInvalid)
	}
	if err := t.enter(dir).err; err != nil {
		return nil, err
	}
	info, err := os.Lstat(t.host(path))
	return info, cause(err)
}

// Vacant returns why a file cannot be made at path, or nil.
func (t *Tree) Vacant(path string) error {
	if _, err := t.Lstat(path); err == nil {
		return errors.New("it exists already")
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir, _ := portable.Split(path)
	for t.enter(dir).err != nil {
		dir, _ = portable.Split(dir)
	}
	return t.enter(dir).obstacle
}

// directory says why the files in one are out of reach, or cannot be changed.
type directory struct{ err, obstacle error }

func (t *Tree) enter(dir string) *directory {
	if known, ok := t.dirs.Load(dir); ok {
		return known.(*directory)
	}
	found := new(directory)
	if dir != "" {
		switch info, err := t.Lstat(dir); {
		case err != nil:
			found.err = err
		case info.Mode()&fs.ModeSymlink != 0:
			found.err = fmt.Errorf("%q is %w", dir, ErrSymlink)
		case !info.IsDir():
			found.err = fmt.Errorf("%q is not a directory", dir)
		}
	}
	if found.err == nil && !writable(t.host(dir)) {
		found.obstacle = errors.New("its directory is read-only")
	}
	t.dirs.Store(dir, found)
	return found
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

// InReserved reports whether a path lies in git's or Weavatrix's own directory.
func InReserved(path string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		if portable.Reserved(segment) {
			return true
		}
	}
	return false
}
