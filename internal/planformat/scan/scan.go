// Package scan is the strict JSON tokenizer.
//
// # Strictness
//
// It reads RFC 8259 and refuses what other readers guess at: a name repeated in
// one object, bytes that are not UTF-8, and lone surrogates.
//
// # Spans
//
// Tokens are offsets into the input. Nothing is copied or unescaped until a
// caller asks, and no tree is built.
//
// # Errors
//
// The first error sticks and moves the scanner to the end of its input, so that
// loops end by themselves and a caller checks once. An error holds only an
// offset; [Pointer] turns that into a JSON Pointer when someone needs it.
package scan

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf8"
)

// Fault classifies an [Error].
type Fault uint8

// The faults.
const (
	Syntax    Fault = iota
	Truncated       // more input could fix it
	Content         // the grammar holds, but for a repeated name, bad UTF-8 or a lone surrogate
	TooDeep
	TooMany
)

// Error is the first thing wrong with the input.
type Error struct {
	Fault   Fault
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Scanner reads tokens from Data, starting at Pos.
type Scanner struct {
	Data []byte
	Pos  int
	Err  *Error

	// GrammarOnly lets [Content] faults pass, to find where a value ends.
	GrammarOnly bool
	// generalOnly turns the fast paths for strings off, for tests to compare.
	generalOnly bool
	// Release, if set, is called each time the scanner has moved some megabytes,
	// so that the owner of a mapped file can drop the pages behind it.
	Release    func()
	releasedAt int

	names [][]byte // of the objects that Value is inside
}

const releaseEvery = 8 << 20

// Reset points the scanner at new input and keeps its buffers.
func (s *Scanner) Reset(data []byte, release func()) {
	*s = Scanner{Data: data, Release: release, names: s.names[:0]}
}

// Seek moves to an offset, unless there has been an error.
func (s *Scanner) Seek(offset int) {
	if s.Err == nil {
		s.Pos = offset
	}
}

// Fail records an error, unless there is one already.
func (s *Scanner) Fail(fault Fault, offset int, message string) {
	if s.Err == nil {
		s.Err = &Error{fault, offset, message}
	}
	s.Pos = len(s.Data)
}

// Peek skips white space and returns the next byte, or 0 at the end.
func (s *Scanner) Peek() byte {
	for data, i := s.Data, s.Pos; uint(i) < uint(len(data)); i++ {
		if c := data[i]; c > ' ' || spaces>>c&1 == 0 {
			s.Pos = i
			return c
		}
	}
	s.Pos = len(s.Data)
	return 0
}

// spaces has a bit for each character that is white space.
const spaces uint64 = 1<<' ' | 1<<'\n' | 1<<'\r' | 1<<'\t'

// SkipSpace returns the offset of the first byte from i on that is not white space.
func SkipSpace(data []byte, i int) int {
	if i < len(data) && data[i] > ' ' {
		return i
	}
	return skipSpaces(data, i)
}

func skipSpaces(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && IsSpace(data[i]) {
		// Indentation comes in runs.
		i++
		if i+8 <= len(data) {
			i += bits.TrailingZeros64(binary.LittleEndian.Uint64(data[i:])^lowBits*' ') / 8
		}
	}
	return i
}

// IsSpace reports whether c is white space in JSON.
func IsSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// Open steps over the bracket that Peek returned, and reports whether the
// object or array has a first item. Read one as
//
//	for more := s.Open('}'); more; more = s.Next('}') { ... }
func (s *Scanner) Open(closer byte) bool {
	s.Pos++
	if s.Peek() == closer {
		s.Pos++
		return false
	}
	return s.Err == nil
}

// Next steps over what follows an item, and reports whether another comes.
func (s *Scanner) Next(closer byte) bool {
	switch s.Peek() {
	case ',':
		s.Pos++
		s.Reached(s.Pos)
		return true
	case closer:
		s.Pos++
	default:
		s.Unexpected(s.Pos, fmt.Sprintf("',' or %q", closer))
	}
	return false
}

// Reached calls Release if an offset is far from where that was last done.
func (s *Scanner) Reached(offset int) {
	if s.Release != nil && uint(offset-s.releasedAt+releaseEvery) >= 2*releaseEvery {
		s.releasedAt = offset
		s.Release()
	}
}

// Name reads a member's name and its colon, and returns the name unescaped
// with the offset of its opening quote. It leaves Pos at the value.
func (s *Scanner) Name() (name []byte, offset int) {
	if s.Peek() == '"' && !s.generalOnly {
		offset = s.Pos
		if end := plainText(s.Data, offset+1); end > 0 && s.Data[end+1] == ':' {
			s.Pos = end + 2
			s.Peek()
			return s.Data[offset+1 : end], offset
		}
	}
	if s.Peek() != '"' {
		s.Unexpected(s.Pos, "a member's name in double quotes")
		return nil, s.Pos
	}
	text := s.Text()
	if s.Peek() != ':' {
		s.Unexpected(s.Pos, "':'")
		return nil, s.Pos
	}
	s.Pos++
	s.Peek()
	return text.Value(s.Data), text.Start - 1
}

// End requires that only white space is left.
func (s *Scanner) End() {
	s.Peek()
	if s.Pos < len(s.Data) {
		s.Unexpected(s.Pos, "nothing more after a complete value")
	}
}

// Unexpected fails with what stands at offset and what should.
func (s *Scanner) Unexpected(offset int, want string) {
	if s.Err != nil {
		return
	}
	if offset >= len(s.Data) {
		s.Fail(Truncated, len(s.Data), "the text is cut off, expected "+want)
	} else if r, _ := utf8.DecodeRune(s.Data[offset:]); r < utf8.RuneSelf {
		s.Fail(Syntax, offset, fmt.Sprintf("found %q, expected %s", r, want))
	} else {
		s.Fail(Syntax, offset, "found a character that is not ASCII, expected "+want)
	}
}

// Literal steps over word if the input goes on with it.
func (s *Scanner) Literal(word string) bool {
	if end := s.Pos + len(word); end <= len(s.Data) && string(s.Data[s.Pos:end]) == word {
		s.Pos = end
		return true
	}
	return false
}

// Number reads a number, and reports whether it has neither a fraction nor an
// exponent.
func (s *Scanner) Number() (token []byte, integer bool) {
	start := s.Pos
	s.at('-')
	if !s.at('0') {
		s.digits()
	}
	whole := s.Pos
	if s.at('.') {
		s.digits()
	}
	if s.at('e') || s.at('E') {
		_ = s.at('+') || s.at('-')
		s.digits()
	}
	if s.Err != nil {
		return nil, false
	}
	return s.Data[start:s.Pos], s.Pos == whole
}

// at steps over c if it comes next.
func (s *Scanner) at(c byte) bool {
	if s.Pos < len(s.Data) && s.Data[s.Pos] == c {
		s.Pos++
		return true
	}
	return false
}

func (s *Scanner) digits() {
	data, i := s.Data, s.Pos
	for i < len(data) && data[i]-'0' < 10 {
		i++
	}
	if i == s.Pos {
		s.Unexpected(i, "a digit")
		return
	}
	s.Pos = i
}
