package tree

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"

	sha256 "github.com/minio/sha256-simd"

	"wvbatch/internal/vfs"
)

// State is what a transaction knows of a file.
type State struct {
	SHA256 [sha256.Size]byte
	Size   int64
	Mode   fs.FileMode // permissions only
}

// Why a file cannot be read.
var (
	ErrChanged    = errors.New("it changed while it was read")
	ErrNotRegular = errors.New("it is not a regular file")
)

// Read reads the file that info describes into buffer.
func Read(dir vfs.Dir, name string, info vfs.Info, buffer []byte) ([]byte, error) {
	file, err := open(dir, name, info)
	if err != nil {
		return nil, err
	}
	defer file.Close()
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
func ReadFile(dir vfs.Dir, name string) ([]byte, error) {
	info, err := dir.Stat(name)
	if err != nil {
		return nil, err
	}
	return Read(dir, name, info, nil)
}

// open is given an earlier Stat because merely opening a device can act on it.
func open(dir vfs.Dir, name string, info vfs.Info) (vfs.File, error) {
	if !info.Mode.IsRegular() {
		return nil, ErrNotRegular
	}
	return dir.Open(name)
}

var copyBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// Copy writes the file that info describes to w.
func Copy(w io.Writer, dir vfs.Dir, name string, info vfs.Info) (int64, error) {
	file, err := open(dir, name, info)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	buffer := copyBuffers.Get().(*[128 << 10]byte)
	defer copyBuffers.Put(buffer)
	return io.CopyBuffer(w, file, buffer[:])
}

// Matches reports whether the file that info describes is in a state.
func Matches(dir vfs.Dir, name string, info vfs.Info, want *State) (bool, error) {
	if want == nil || !info.Mode.IsRegular() || info.Size != want.Size || info.Permissions() != want.Mode {
		return false, nil
	}
	digest := sha256.New()
	_, err := Copy(digest, dir, name, info)
	return err == nil && [sha256.Size]byte(digest.Sum(nil)) == want.SHA256, err
}
