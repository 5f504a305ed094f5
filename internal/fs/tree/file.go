package tree

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"wvbatch/internal/digest"
	"wvbatch/internal/fs/vfs"
)

// Why a file cannot be read.
var (
	ErrChanged    = errors.New("it changed while it was read")
	ErrNotRegular = errors.New("it is not a regular file")
)

// Read reads the file that info describes into buffer. A symbolic link's
// contents are its target.
func Read(dir vfs.View, name string, info vfs.Info, buffer []byte) ([]byte, error) {
	file, err := OpenFile(dir, name, info)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readWhole(file, info, buffer)
}

// ReadWithAttributes is like Read, and also returns a file's extended attributes.
func ReadWithAttributes(dir vfs.View, name string, info vfs.Info, buffer []byte) (data []byte, attributes vfs.Attributes, err error) {
	file, err := OpenFile(dir, name, info)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	data, err = readWhole(file, info, buffer)
	if err == nil && info.Mode.IsRegular() {
		attributes, err = vfs.AttributesOf(dir, name, file)
	}
	return data, attributes, err
}

func readWhole(file io.Reader, info vfs.Info, buffer []byte) ([]byte, error) {
	// Asking for a byte more shows a file that has grown, without a second call.
	size := int(info.Size)
	buffer = slices.Grow(buffer[:0], size+1)[:size+1]
	n, err := io.ReadAtLeast(file, buffer, max(size, 1))
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if n != size {
		return nil, ErrChanged
	}
	return buffer[:size], nil
}

// ReadFile reads a regular file.
func ReadFile(dir vfs.View, name string) ([]byte, error) {
	info, err := dir.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode.IsRegular() {
		return nil, ErrNotRegular
	}
	return Read(dir, name, info, nil)
}

// OpenFile opens a regular file or a symbolic link's target text. It takes an
// earlier Stat because merely opening a device can act on it.
func OpenFile(dir vfs.View, name string, info vfs.Info) (io.ReadCloser, error) {
	switch {
	case info.Mode.IsRegular():
		return dir.Open(name)
	case info.Mode&fs.ModeSymlink == 0:
		return nil, ErrNotRegular
	}
	target, err := dir.Readlink(name)
	return io.NopCloser(strings.NewReader(target)), err
}

var copyBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// Copy writes the file that info describes to w.
func Copy(w io.Writer, dir vfs.View, name string, info vfs.Info) (int64, error) {
	file, err := OpenFile(dir, name, info)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	buffer := copyBuffers.Get().(*[128 << 10]byte)
	defer copyBuffers.Put(buffer)
	return io.CopyBuffer(w, file, buffer[:])
}

// Matches reports whether the file that info describes is in a state.
func Matches(dir vfs.View, name string, info vfs.Info, want *State) (bool, error) {
	if want == nil || info.Size != want.Size || ModeOf(info) != want.Mode {
		return false, nil
	}
	hash := digest.New()
	_, err := Copy(hash, dir, name, info)
	return err == nil && [digest.Size]byte(hash.Sum(nil)) == want.SHA256, err
}
