package staging

import (
	"bytes"
	"io"
	"io/fs"

	"wvbatch/internal/fs/vfs"
)

// Sink takes each operation once its preconditions hold. It serves one worker.
type Sink interface {
	Take(*Step) error
	Close()
}

// SinkFunc is a sink without state, which all workers can share.
type SinkFunc func(*Step) error

// Take calls f.
func (f SinkFunc) Take(step *Step) error { return f(step) }

// Close does nothing.
func (SinkFunc) Close() {}

// Shared returns f, for [Stager.Run].
func (f SinkFunc) Shared() Sink { return f }

// Step is one operation, carried out in memory. It lasts only for the call.
type Step struct {
	Operation int
	Source    *Source // nil for a create
	Output    *Output // nil for a delete
}

// Source is a file that was read and has the plan's hash.
type Source struct {
	Slot       int
	Info       vfs.Info // from before it was read
	Attributes vfs.Attributes
	Contents
}

// Output is a file to be written.
type Output struct {
	Slot  int
	Mode  fs.FileMode // a sink may set it to what the filesystem made of it
	Owner *vfs.Owner  // nil for the process's own
	Contents
}

// Contents are a file's bytes, or a link's target. Those of a large file that
// needs no edit are not held in memory.
type Contents struct {
	Size   int64
	data   []byte
	stream func(io.Writer) error
}

func inMemory(data []byte) Contents { return Contents{Size: int64(len(data)), data: data} }

// CopyTo writes the contents to w.
func (c Contents) CopyTo(w io.Writer) error {
	if c.stream != nil {
		return c.stream(w)
	}
	n, err := w.Write(c.data)
	if err == nil && n < len(c.data) {
		return io.ErrShortWrite
	}
	return err
}

// Bytes returns the contents whole.
func (c Contents) Bytes() ([]byte, error) {
	if c.stream == nil {
		return c.data, nil
	}
	whole := bytes.NewBuffer(make([]byte, 0, c.Size))
	err := c.stream(whole)
	return whole.Bytes(), err
}
