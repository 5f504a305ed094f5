package stream

import (
	"bytes"
	"errors"
	"io"
	"io/fs"

	"wvbatch/internal/fs/pool"
	"wvbatch/internal/input"
	"wvbatch/internal/input/record"
	"wvbatch/internal/input/spool"
)

const (
	chunkSize = 256 << 10
	// spoolAbove is the size from which a record leaves memory.
	spoolAbove = 32 << 20
)

// window is the input that has been read and not yet consumed. Records are
// slices of its chunks, which are never written twice.
type window struct {
	data  []byte
	place record.Place // of data[0]

	source     io.Reader
	opened     bool
	expected   int64 // the size of the input, if that is known
	err        error // why no more data comes
	spoolAbove int

	// While file is set, data is the end of the spool, from skipped on.
	file    *spool.File
	view    *spool.View
	skipped int64
	scratch []byte
	extend  func(*spool.File, *spool.View, []byte) ([]byte, error) // tests make it fail
}

func newWindow(source io.Reader) window {
	w := window{source: source, place: record.Place{Line: 1}, spoolAbove: spoolAbove, extend: extendSpool}
	switch sized := source.(type) {
	case interface{ Len() int }:
		w.expected = int64(sized.Len())
	case interface{ Stat() (fs.FileInfo, error) }:
		if info, err := sized.Stat(); err == nil && info.Mode().IsRegular() {
			w.expected = info.Size()
		}
	}
	return w
}

// fill adds to data, which it may move, and reports whether anything came.
func (w *window) fill() bool {
	if !w.opened {
		w.opened = true
		w.source, w.err = input.Open(w.source)
	}
	before := len(w.data)
	for len(w.data) == before && w.err == nil {
		if w.file != nil || len(w.data) >= w.spoolAbove {
			w.fillSpool()
		} else {
			w.fillMemory()
		}
	}
	return len(w.data) > before
}

func (w *window) fillMemory() {
	if len(w.data) == cap(w.data) {
		size := min(max(chunkSize, 4*len(w.data)), w.spoolAbove)
		// Take a short input in one piece, with a byte more to meet its end.
		if rest := w.expected - w.place.Offset; rest >= int64(len(w.data)) && rest < min(int64(16*size), int64(w.spoolAbove)) {
			size = int(rest) + 1
		}
		w.data = append(pool.Buffer(int64(size)), w.data...)
	}
	var n int
	n, w.err = w.source.Read(w.data[len(w.data):cap(w.data)])
	w.data = w.data[:len(w.data)+n]
}

// fillSpool leaves data as it was if it fails, since callers hold offsets in it.
func (w *window) fillSpool() {
	if w.file == nil {
		w.err = w.startSpool()
		if w.err != nil {
			return
		}
	}
	n, readErr := w.source.Read(w.scratch)
	var shown []byte
	shown, w.err = w.extend(w.file, w.view, w.scratch[:n])
	if w.err != nil {
		return
	}
	w.data, w.err = shown[w.skipped:], readErr
	// A release walks the whole mapping, so not after every chunk.
	const step = 8 << 20
	if len(shown)/step != (len(shown)-n)/step {
		w.view.Release()
	}
}

func (w *window) startSpool() error {
	file, err := spool.New()
	if err != nil {
		return err
	}
	view := new(spool.View)
	shown, err := w.extend(file, view, w.data)
	if err != nil {
		file.Close()
		return err
	}
	w.data = shown
	w.file = file
	w.view = view
	w.skipped = 0
	w.scratch = make([]byte, chunkSize)
	return nil
}

func extendSpool(file *spool.File, view *spool.View, data []byte) ([]byte, error) {
	if _, err := file.Append(data); err != nil {
		return nil, err
	}
	return view.Show(file)
}

// release returns what keeps a scan of data small in memory, or nil.
func (w *window) release() func() {
	if w.view == nil {
		return nil
	}
	return w.view.Release
}

// skip consumes n bytes.
func (w *window) skip(n int) {
	w.place = w.place.After(w.data[:n], w.release())
	w.data = w.data[n:]
	w.skipped += int64(n)
}

// take consumes n bytes as a record.
func (w *window) take(n int) *record.Record {
	start := w.place
	data := w.data[:n:n]
	offset := w.skipped
	w.skip(n)
	if w.file == nil {
		return record.New(start, data)
	}
	w.data = bytes.Clone(w.data)
	taken := record.Spooled(start, data, w.file, w.view, offset)
	w.file, w.view = nil, nil
	return taken
}

// drop consumes all that was read.
func (w *window) drop() {
	w.skip(len(w.data))
	if w.file != nil {
		w.close()
	}
}

func (w *window) close() {
	if w.file != nil {
		w.view.Close()
		w.file.Close()
	}
	w.data, w.file, w.view = nil, nil, nil
}

// atEnd reports whether it is known, without waiting, that no more data comes.
func (w *window) atEnd() bool {
	return w.err != nil || w.place.Offset+int64(len(w.data)) == w.expected && !w.fill()
}

// fillAll reads to the end of a file that fits in memory, and reports whether it did.
func (w *window) fillAll() bool {
	// Compressed input is larger than its file, and may be huge.
	for more := w.expected > 0 && w.expected < int64(w.spoolAbove); more; {
		more = w.fill() && int64(len(w.data)) <= w.expected
	}
	return w.err != nil && !w.failed()
}

// failed reports whether reading stopped before the end of the input.
func (w *window) failed() bool { return w.err != nil && !errors.Is(w.err, io.EOF) }

// takeFailure returns, once, why reading failed.
func (w *window) takeFailure() error {
	if !w.failed() {
		return nil
	}
	err := w.err
	w.err = io.EOF
	return err
}
