package input

import (
	"bytes"
	"encoding/binary"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// UTF16Order returns the byte order of data that starts with the byte order mark
// of UTF-16, and nil for any other.
func UTF16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return binary.BigEndian
	}
	return nil
}

// FromUTF16 converts data that starts with the byte order mark of UTF-16, and
// drops the mark. A lone surrogate or an odd last byte becomes one byte that is
// not UTF-8.
func FromUTF16(data []byte) (text []byte, ok bool) {
	r := utf16Reader{order: UTF16Order(data), err: io.EOF}
	if r.order == nil {
		return nil, false
	}
	r.convert(data[2:])
	return r.text, true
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
			text = utf8.AppendRune(text, unit)
			raw = raw[2:]
			continue
		}
		if len(raw) < 4 {
			break
		}
		if pair := utf16.DecodeRune(unit, rune(r.order.Uint16(raw[2:]))); pair != utf8.RuneError {
			text = utf8.AppendRune(text, pair)
			raw = raw[4:]
		} else {
			text = append(text, notUTF8)
			raw = raw[2:]
		}
	}
	if len(raw) > 0 && r.err != nil {
		text = append(text, notUTF8)
	}
	r.raw = append(r.raw[:0], raw...)
	r.text, r.unread = text, text
}
