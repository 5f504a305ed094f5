// Package canon writes RFC 8785 bytes from spans of scanned JSON. Text that is
// canonical already is copied as it stands.
package canon

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"wvbatch/internal/planformat/scan"
)

// spillSize keeps the buffer inside the processor's first cache.
const spillSize = 8 << 10

// Writer buffers canonical bytes. Callers append punctuation to Buf themselves.
type Writer struct {
	Buf []byte
	// Release, if set, is called after every few megabytes, as in [scan.Scanner].
	Release func()

	out     io.Writer
	written int64
	err     error
	held    bool     // nothing leaves the buffer
	members []Member // of the objects that value is inside
}

// Member is a name, unescaped, and where its value lies.
type Member struct {
	Name       []byte
	NameOffset int
	Start, End int
	// Canonical is the value's canonical form, if that is known already.
	Canonical []byte
}

// Sort puts members in canonical order. Equal names keep theirs.
func Sort(members []Member) {
	const few = 12
	if len(members) > few {
		slices.SortFunc(members, func(a, b Member) int { return compare(&a, &b) })
		return
	}
	// Nearly all objects are small, and the general sort takes long to start.
	for i := 1; i < len(members); i++ {
		for j := i; j > 0 && compare(&members[j-1], &members[j]) > 0; j-- {
			members[j-1], members[j] = members[j], members[j-1]
		}
	}
}

func compare(a, b *Member) int {
	if order := scan.CompareNames(a.Name, b.Name); order != 0 {
		return order
	}
	return a.NameOffset - b.NameOffset
}

// Reset makes the writer write to out. With nil, all stays in Buf.
func (w *Writer) Reset(out io.Writer) {
	*w = Writer{Buf: w.Buf[:0], Release: w.Release, out: out, held: out == nil, members: w.members[:0]}
}

// Len returns the number of bytes so far.
func (w *Writer) Len() int64 { return w.written + int64(len(w.Buf)) }

// Spill writes the buffer out if it is full.
func (w *Writer) Spill() {
	if len(w.Buf) >= spillSize && !w.held {
		w.drain()
	}
}

// Hold calls write, and keeps all that it writes at the end of Buf.
func (w *Writer) Hold(write func()) {
	held := w.held
	w.held = true
	write()
	w.held = held
}

// Flush writes the buffer out, and returns the first error of any write.
func (w *Writer) Flush() error {
	w.drain()
	return w.err
}

func (w *Writer) drain() {
	w.write(w.Buf)
	w.Buf = w.Buf[:0]
}

func (w *Writer) write(data []byte) {
	const releaseEvery = 8 << 20
	for len(data) > 0 {
		piece := data[:min(len(data), releaseEvery-int(w.written%releaseEvery))]
		if w.err == nil {
			_, w.err = w.out.Write(piece)
		}
		w.written += int64(len(piece))
		data = data[len(piece):]
		if w.written%releaseEvery == 0 && w.Release != nil {
			w.Release()
		}
	}
}

// Raw writes bytes that are canonical.
func (w *Writer) Raw(data []byte) {
	if len(data) >= spillSize && !w.held {
		w.drain()
		w.write(data)
		return
	}
	w.Buf = append(w.Buf, data...)
	w.Spill()
}

// Literal writes a short string that is canonical.
func (w *Writer) Literal(s string) { w.Buf = append(w.Buf, s...) }

// Name writes a member's name and its colon.
func (w *Writer) Name(name []byte) { w.Buf = append(AppendString(w.Buf, name), ':') }

// Text writes a string token of data.
func (w *Writer) Text(data []byte, text scan.Text) {
	raw := data[text.Start-1 : text.End+1]
	for text.Form == scan.Irregular {
		i := bytes.IndexByte(raw, '\\')
		if i < 0 {
			break
		}
		w.Raw(raw[:i])
		r, size := scan.DecodeEscape(raw[i:])
		if r < utf8.RuneSelf && needsEscape(byte(r)) {
			w.Buf = appendEscape(w.Buf, byte(r))
		} else {
			w.Buf = utf8.AppendRune(w.Buf, r)
		}
		raw = raw[i+size:]
	}
	w.Raw(raw)
}

// Member writes a name and a value that s has checked, and that holds no
// infinite number. It leaves s where it was.
func (w *Writer) Member(s *scan.Scanner, m *Member) {
	// A name without escapes or spaces takes two quotes and a colon more.
	if m.Start-m.NameOffset == len(m.Name)+3 {
		w.Buf = append(w.Buf, s.Data[m.NameOffset:m.Start]...)
	} else {
		w.Name(m.Name)
	}
	if m.Canonical != nil {
		w.Raw(m.Canonical)
	} else {
		w.Value(s, m.Start, m.End, false)
	}
}

// Value is like Member, for a value alone.
func (w *Writer) Value(s *scan.Scanner, start, end int, canonical bool) {
	if canonical {
		w.Raw(s.Data[start:end])
		return
	}
	resume := s.Pos
	s.Seek(start)
	w.value(s)
	s.Seek(resume)
}

func (w *Writer) value(s *scan.Scanner) {
	switch c := s.Peek(); c {
	case '{':
		w.object(s)
	case '[':
		w.Literal("[")
		for more := s.Open(']'); more; {
			w.value(s)
			more = s.Next(']')
			if more {
				w.Literal(",")
			}
		}
		w.Literal("]")
	case '"':
		w.Text(s.Data, s.Text())
	case 't', 'f', 'n':
		shape := s.Value(scan.Bounds{})
		w.Raw(s.Data[shape.Start:shape.End])
	default:
		if token, integer := s.Number(); scan.Exact(token, integer) {
			w.Raw(token)
		} else {
			w.Buf = appendNumber(w.Buf, scan.Float(token))
		}
	}
	w.Spill()
}

func (w *Writer) object(s *scan.Scanner) {
	first := len(w.members)
	for more := s.Open('}'); more; more = s.Next('}') {
		name, offset := s.Name()
		m := Member{Name: name, NameOffset: offset, Start: s.Pos}
		canonical := false
		switch c := s.Peek(); {
		case c == '"':
			canonical = s.Text().Form != scan.Irregular
		case c == '-' || c-'0' < 10:
			canonical = scan.Exact(s.Number())
		default:
			s.Skip()
		}
		m.End = s.Pos
		if canonical {
			m.Canonical = s.Data[m.Start:m.End]
		}
		w.members = append(w.members, m)
	}
	members := w.members[first:]
	Sort(members)
	w.Literal("{")
	for i := range members {
		if i > 0 {
			w.Literal(",")
		}
		w.Member(s, &members[i])
	}
	w.Literal("}")
	clear(w.members[first:])
	w.members = w.members[:first]
}

// appendNumber prints a finite number as ECMAScript does.
func appendNumber(out []byte, value float64) []byte {
	size := math.Abs(value)
	switch {
	case size == 0:
		return append(out, '0')
	case size >= 1e-6 && size < 1e21:
		return strconv.AppendFloat(out, value, 'f', -1, 64)
	}
	out = strconv.AppendFloat(out, value, 'e', -1, 64)
	// Go pads an exponent to two digits, and ECMAScript does not.
	if n := len(out); out[n-3] == '-' && out[n-2] == '0' {
		out = append(out[:n-2], out[n-1])
	}
	return out
}
