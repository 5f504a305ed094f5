// Package textinput undoes the ways in which text gets saved: gzip, a byte
// order mark, and UTF-16.
package textinput

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// Open returns the UTF-8 text of r. It waits for no more input than it needs to
// tell the form.
func Open(r io.Reader) (io.Reader, error) {
	// A read larger than this small buffer bypasses it.
	in := bufio.NewReaderSize(r, 16)
	zipped, err := starts(in, "\x1f\x8b")
	if zipped {
		var unzipped *gzip.Reader
		if unzipped, err = gzip.NewReader(bufio.NewReaderSize(in, 64<<10)); err == nil {
			in = bufio.NewReaderSize(unzipped, 16)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, mark := range []struct {
		bytes string
		order binary.ByteOrder
	}{{"\xef\xbb\xbf", nil}, {"\xff\xfe", binary.LittleEndian}, {"\xfe\xff", binary.BigEndian}} {
		if found, err := starts(in, mark.bytes); err != nil {
			return nil, err
		} else if !found {
			continue
		}
		if _, err := in.Discard(len(mark.bytes)); err != nil || mark.order == nil {
			return in, err
		}
		return &utf16Reader{in: in, order: mark.order, raw: make([]byte, 0, 64<<10)}, nil
	}
	return in, nil
}

// Corrupt reports whether a read error casts doubt on the text that came before it.
func Corrupt(err error) bool {
	_, garbled := errors.AsType[flate.CorruptInputError](err)
	return garbled || errors.Is(err, gzip.ErrChecksum)
}

// Verify returns the error of a gzip file of that size that is [Corrupt]. The
// checksum comes last, too late for a reader that acts on each line.
func Verify(file io.Reader, size int64) error {
	unzipped, err := gzip.NewReader(file)
	if err == nil {
		// Text does not shrink this much. A bomb is left to the limits, which stop it sooner.
		_, err = io.CopyN(io.Discard, unzipped, 200*size)
	}
	if Corrupt(err) {
		return err
	}
	return nil
}

func starts(in *bufio.Reader, prefix string) (bool, error) {
	for n := 1; n <= len(prefix); n++ {
		head, err := in.Peek(n)
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if string(head) != prefix[:n] {
			return false, err
		}
	}
	return true, nil
}

// utf16Reader converts UTF-16. The decoder of x/text would write U+FFFD for a
// lone surrogate, and so change a plan silently; this one writes a byte that is
// not UTF-8, which makes that record fail.
type utf16Reader struct {
	in           io.Reader
	order        binary.ByteOrder
	raw          []byte // read and not yet converted
	text, unread []byte
	err          error
}

const notUTF8 = 0xff

func (r *utf16Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		var n int
		n, r.err = r.in.Read(r.raw[len(r.raw):cap(r.raw)])
		r.convert(r.raw[:len(r.raw)+n])
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *utf16Reader) convert(raw []byte) {
	text := r.text[:0]
	for len(raw) >= 2 {
		unit := rune(r.order.Uint16(raw))
		if !utf16.IsSurrogate(unit) {
			text, raw = utf8.AppendRune(text, unit), raw[2:]
			continue
		}
		if len(raw) < 4 {
			break
		}
		if pair := utf16.DecodeRune(unit, rune(r.order.Uint16(raw[2:]))); pair != utf8.RuneError {
			text, raw = utf8.AppendRune(text, pair), raw[4:]
		} else {
			text, raw = append(text, notUTF8), raw[2:]
		}
	}
	if len(raw) > 0 && r.err != nil {
		text = append(text, notUTF8)
	}
	r.raw = append(r.raw[:0], raw...)
	r.text, r.unread = text, text
}
