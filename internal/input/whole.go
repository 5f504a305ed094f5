package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// Limit is the size of the largest input that is read whole, both as it is
// stored and as text.
const Limit = 512 << 20

// ErrTooLarge refuses an input that is larger than [Limit].
var ErrTooLarge = errors.New("it is larger than 512 MiB, the limit for an input that is read whole; split it")

// ReadFile is [ReadAll] for the file of that name, or [Stdin]. Its errors name
// the file. It returns as soon as ctx ends.
func ReadFile(ctx context.Context, name string) ([]byte, error) {
	file, err := OpenFile(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := Interruptible(ctx, func() ([]byte, error) { return ReadAll(file.file) })
	if name == Stdin {
		name = "standard input"
	}
	if err != nil && ctx.Err() == nil && !errors.As(err, new(*fs.PathError)) {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return text, err
}

// ReadAll returns all the [Text] of r. Where gzip or UTF-16 breaks off, it returns
// the text so far and an error that matches io.ErrUnexpectedEOF.
func ReadAll(r io.Reader) ([]byte, error) { return readAll(r, Limit) }

func readAll(r io.Reader, limit int64) ([]byte, error) {
	stored, err := readStored(r, limit)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(stored, []byte(gzipMark)) && UTF16Order(stored) == nil {
		return bytes.TrimPrefix(stored, []byte(utf8Mark)), nil
	}
	// The first pass only counts, so that a bomb is refused without taking memory.
	size, _ := io.CopyN(io.Discard, OpenText(bytes.NewReader(stored)), limit+1)
	if size > limit {
		return nil, ErrTooLarge
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = text.ReadFrom(OpenText(bytes.NewReader(stored)))
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	return text.Bytes(), err
}

func readStored(r io.Reader, limit int64) ([]byte, error) {
	if file, ok := r.(interface{ Stat() (fs.FileInfo, error) }); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > limit {
				return nil, ErrTooLarge
			}
			stored := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
			_, err := stored.ReadFrom(&bounded{r, limit})
			return stored.Bytes(), err
		}
	}
	// Pieces are joined only once they are known to fit.
	var pieces [][]byte
	source := &bounded{r, limit}
	for size := 32 << 10; ; size = min(2*size, 8<<20) {
		piece := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err := io.CopyN(piece, source, int64(size))
		pieces = append(pieces, piece.Bytes())
		if errors.Is(err, io.EOF) {
			return bytes.Join(pieces, nil), nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// bounded fails once more than left bytes have been read.
type bounded struct {
	r    io.Reader
	left int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	b.left -= int64(n)
	if b.left < 0 {
		return 0, ErrTooLarge
	}
	return n, err
}
