package produce

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"wvbatch/internal/fs/pool"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// entry is a name in an open directory of a tree.
type entry struct {
	dir           vfs.View
	path, name    string
	info, dirInfo vfs.Info
}

// visit calls use with the entry at path.
func (t *Tree) visit(path string, use func(entry) error) error {
	if err := reachable(path); err != nil {
		return err
	}
	return t.withCursor(func(cursor *tree.ViewCursor) (err error) {
		e := entry{path: path}
		e.dir, e.name, err = cursor.Parent(path)
		if err != nil {
			return err
		}
		e.info, err = e.dir.Stat(e.name)
		if err != nil {
			return err
		}
		e.dirInfo = cursor.Info()
		return use(e)
	})
}

// reachable refuses a path that leaves the sources. It lets through names that
// no plan can hold, so that a match in such a file is still reported.
func reachable(path string) error {
	for name := range strings.SplitSeq(path, "/") {
		if !filepath.IsLocal(name) || name == "." || isReserved(name) || strings.ContainsRune(name, filepath.Separator) {
			return cmp.Or(checkPath(path), fs.ErrInvalid)
		}
	}
	return nil
}

// Read returns a regular file. Each path is read once, so all callers see the
// same contents.
func (t *Tree) Read(path string) (*File, error) {
	file, err := t.ReadEntry(path)
	if err == nil && file.Symlink {
		return nil, errIsSymlink
	}
	return file, err
}

// ReadEntry is like Read, but reads a symbolic link too.
func (t *Tree) ReadEntry(path string) (*File, error) {
	if file, ok := t.files.Load(path); ok {
		return file.(*File), nil
	}
	file, err := t.read(nil, path, anyEntry)
	if err != nil {
		return nil, err
	}
	first, _ := t.files.LoadOrStore(path, file)
	return first.(*File), nil
}

// ReadInto is like Read, but keeps nothing, and uses buffer for the contents if
// they fit.
func (t *Tree) ReadInto(buffer []byte, path string) (*File, error) {
	return t.read(buffer, path, anyFile)
}

// ReadText is like ReadInto, but fails with [ErrBinary] without reading on
// where [isBinary] holds.
func (t *Tree) ReadText(buffer []byte, path string) (*File, error) {
	return t.read(buffer, path, textFile)
}

// wanted is the kind of entry that a read accepts.
type wanted int

const (
	anyEntry wanted = iota
	anyFile
	textFile
)

var (
	errIsSymlink  = fmt.Errorf("it is %w", ErrSymlink)
	errNotRegular = fmt.Errorf("it is %w", ErrNotRegular)
)

func (t *Tree) read(buffer []byte, path string, want wanted) (file *File, err error) {
	err = t.visit(path, func(e entry) (err error) {
		found := &File{Path: path, Symlink: e.info.Mode&fs.ModeSymlink != 0}
		switch {
		case found.Symlink && want != anyEntry:
			return errIsSymlink
		case found.Symlink:
			var target string
			target, err = e.dir.Readlink(e.name)
			found.Data = []byte(target)
		default:
			found.Executable = e.info.Mode&0o100 != 0
			found.isGuarded = want == anyEntry && isGuarded(e)
			found.Data, err = t.readFile(e, buffer, want == textFile)
		}
		if err == nil {
			file = found
			found.Obstacle = t.obstacle(e)
		}
		return err
	})
	return file, err
}

func (t *Tree) readFile(e entry, buffer []byte, onlyText bool) ([]byte, error) {
	if !e.info.Mode.IsRegular() {
		return nil, errNotRegular
	}
	handle, err := e.dir.Open(e.name)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	const firstRead = 1 << 20
	data, err := readUpTo(handle, buffer[:0], min(e.info.Size, firstRead))
	switch limits := t.options.Limits; {
	case err != nil:
		return nil, err
	case onlyText && isBinary(data):
		return nil, ErrBinary
	case e.info.Size > limits.Get(plan.MaxFileSourceBytes):
		return nil, fmt.Errorf("it has %d bytes; %s", e.info.Size, words.Limit(limits, plan.MaxFileSourceBytes))
	}
	return readUpTo(handle, data, e.info.Size)
}

// readUpTo reads on until data has a size. Should the file have grown, apply
// will find that the hash is not its own.
func readUpTo(r io.Reader, data []byte, size int64) ([]byte, error) {
	have := len(data)
	if int64(cap(data)) < size {
		data = append(pool.Buffer(size), data...)
	}
	data = data[:size]
	_, err := io.ReadFull(r, data[have:])
	return data, err
}

// Copy streams a file of any size, or a link's target, to the writer that open
// returns for it.
func (t *Tree) Copy(path string, open func(fs.FileInfo) (io.Writer, error)) error {
	return t.visit(path, func(e entry) error {
		if e.info.Mode&fs.ModeSymlink == 0 && !e.info.Mode.IsRegular() {
			return errNotRegular
		}
		w, err := open(fileInfo{e.name, e.info})
		if err == nil {
			_, err = tree.Copy(w, e.dir, e.name, e.info)
		}
		return err
	})
}

// Lstat describes an entry without following a link at any component.
func (t *Tree) Lstat(path string) (info fs.FileInfo, err error) {
	err = t.visit(path, func(e entry) error {
		info = fileInfo{e.name, e.info}
		return nil
	})
	return info, err
}
