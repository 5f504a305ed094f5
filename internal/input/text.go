package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// Text is the text that [Open] gives, with errors for people. It refuses UTF-16
// that is not valid. Where gzip or UTF-16 breaks off, the error matches
// io.ErrUnexpectedEOF.
type Text struct {
	in     io.Reader
	zipped bool
	wide   bool
	lines  int // read so far, and counted only in UTF-16
	err    error
}

// OpenText returns the text of r. A failure to open it shows in the first Read.
func OpenText(r io.Reader) *Text {
	stored := bufio.NewReaderSize(r, 16)
	t := &Text{}
	t.zipped, t.err = starts(stored, gzipMark)
	if t.err == nil {
		t.in, t.err = Open(stored)
	}
	_, t.wide = t.in.(*utf16Reader)
	t.err = explainGzip(t.err)
	return t
}

func (t *Text) Read(p []byte) (int, error) {
	if t.err != nil {
		return 0, t.err
	}
	n, err := t.in.Read(p)
	t.err = explainGzip(err)
	if !t.wide {
		return n, t.err
	}
	valid, after, invalid := bytes.Cut(p[:n], []byte{notUTF8})
	t.lines += bytes.Count(valid, []byte("\n"))
	if invalid {
		t.err = t.explainUTF16(after)
	}
	return len(valid), t.err
}

// Damage returns the error of gzip data that is [Corrupt], or nil. It is for a
// reader that has met nonsense: the checksum that explains it comes later, so
// Damage reads on, for at most [Limit] bytes.
func (t *Text) Damage() error {
	if !t.zipped {
		return nil
	}
	_, err := io.CopyN(io.Discard, t, Limit)
	if Corrupt(err) {
		return err
	}
	return nil
}

// explainUTF16 tells a torn last character from a wrong one, by what follows it.
func (t *Text) explainUTF16(after []byte) error {
	if len(after) == 0 {
		_, err := io.ReadFull(t.in, make([]byte, 1))
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("the UTF-16 text ends inside a character: %w", io.ErrUnexpectedEOF)
		}
		if err != nil {
			return explainGzip(err)
		}
	}
	return fmt.Errorf("line %d is not valid UTF-16: it has half of a surrogate pair; make the file again", t.lines+1)
}

// explainGzip leaves other errors as they are.
func explainGzip(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the gzip data is cut short: %w; fetch or make it again", err)
	case Corrupt(err), errors.Is(err, gzip.ErrHeader):
		return fmt.Errorf("the gzip data is damaged: %w; fetch or make it again", err)
	}
	return err
}
