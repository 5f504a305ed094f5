package spool

import (
	"bytes"
	"io"
)

// mostInMemory is the size past which a Buffer needs a file.
const mostInMemory = 2 << 20

// Buffer collects what is written to it, in memory while that is little and then in
// a [File]. The zero value is ready for use. Close it after use.
type Buffer struct {
	file    *File
	spooled int64  // the size of the part in the file
	tail    []byte // the rest
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.tail = append(b.tail, p...)
	if len(b.tail) <= mostInMemory {
		return len(p), nil
	}
	if b.file == nil {
		file, err := New()
		if err != nil {
			return 0, err
		}
		b.file = file
	}
	if _, err := b.file.Append(b.tail); err != nil {
		return 0, err
	}
	b.spooled += int64(len(b.tail))
	b.tail = b.tail[:0]
	return len(p), nil
}

// Size returns how much was written.
func (b *Buffer) Size() int64 { return b.spooled + int64(len(b.tail)) }

// Section returns a reader of a part of what was written. It is valid until the next Write.
func (b *Buffer) Section(offset, size int64) io.Reader {
	inFile := min(max(b.spooled-offset, 0), size)
	inTail := b.tail[max(offset-b.spooled, 0):][:size-inFile]
	if inFile == 0 {
		return bytes.NewReader(inTail)
	}
	// The limit tells io.Copy that a small section needs only a small buffer.
	return io.LimitReader(io.MultiReader(b.file.Section(offset, inFile), bytes.NewReader(inTail)), size)
}

// Close frees the space.
func (b *Buffer) Close() error {
	if b.file == nil {
		return nil
	}
	return b.file.Close()
}
