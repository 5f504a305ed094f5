package scan

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// Form says how a string is spelled.
type Form uint8

// The forms, from the simplest.
const (
	Plain     Form = iota // without escapes
	Escaped               // with only the escapes that RFC 8785 writes
	Irregular             // with others
)

// Text is a string token: the span between its quotes.
type Text struct {
	Start, End int
	Form       Form
}

// Value returns the unescaped text. It is part of data if the form is [Plain].
func (t Text) Value(data []byte) []byte {
	if t.Form == Plain {
		return data[t.Start:t.End]
	}
	return Unescape(make([]byte, 0, t.End-t.Start), data[t.Start:t.End])
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// special marks the bytes of a word that are a quote, a backslash, a control
// character or not ASCII. Borrows can mark more, but only above a true mark.
func special(word uint64) uint64 {
	return (word | (word - lowBits*' ') | (word ^ lowBits*'"' - lowBits) | (word ^ lowBits*'\\' - lowBits)) & highBits
}

// shortText is plainText without vectors, for up to 15 bytes of ASCII.
func shortText(data []byte, i int) int {
	if len(data)-i < 18 {
		return 0
	}
	window := (*[17]byte)(data[i:])
	n := bits.TrailingZeros64(special(binary.LittleEndian.Uint64(window[:]))) / 8
	if n == 8 {
		n += bits.TrailingZeros64(special(binary.LittleEndian.Uint64(window[8:]))) / 8
	}
	if n == 16 || window[n] != '"' {
		return 0
	}
	return i + n
}

// Text reads the string whose opening quote Peek returned.
func (s *Scanner) Text() Text {
	start := s.Pos + 1
	if end := plainText(s.Data, start); end > 0 && !s.generalOnly {
		s.Pos = end + 1
		return Text{Start: start, End: end}
	}
	return s.anyText()
}

func (s *Scanner) anyText() Text {
	data := s.Data
	text := Text{Start: s.Pos + 1}
	for i, long := text.Start, text.Start+longText; i < len(data); {
		if i >= long {
			s.Reached(i)
			if vectors && !s.generalOnly {
				i = skipCommon(data[:min(len(data), i+releaseEvery)], i, &text.Form)
			}
			long = i + longText
		}
		if i+8 <= len(data) {
			marks := special(binary.LittleEndian.Uint64(data[i:]))
			if marks == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(marks) / 8
		}
		switch c := data[i]; {
		case c == '"':
			text.End, s.Pos = i, i+1
			return text
		case c == '\\' && i+1 < len(data) && unescaped[data[i+1]] != 0 && data[i+1] != '/':
			text.Form = max(text.Form, Escaped)
			i += 2
		case c == '\\':
			var form Form
			i, form = s.rareEscape(i)
			text.Form = max(text.Form, form)
		case c >= utf8.RuneSelf:
			i = s.runes(i)
		case c < ' ':
			s.Fail(Syntax, i, fmt.Sprintf("a string holds the raw control character %q, which must be escaped", c))
			return Text{}
		default:
			i++
		}
	}
	s.Unexpected(len(data), "the closing quote of a string")
	return Text{}
}

// longText is how far a string goes before vectors pay.
const longText = 32

// textMasks has a bit for each byte of a block inside a string.
type textMasks struct {
	quotes, backslashes uint64
	rare                uint64 // control characters, and all that is not ASCII
	letters             uint64 // n, r and t
}

// skipCommon steps over printable ASCII and the common escapes, a block at a
// time. It stops before the last byte of data, and never inside an escape.
func skipCommon(data []byte, i int, form *Form) int {
	var batch [16]textMasks
	var carry uint64
	for size := 1; len(data)-i > blockSize; size = min(2*size, len(batch)) {
		masks := batch[:min(size, (len(data)-i-1)/blockSize)]
		classifyText(data[i:], masks)
		for j := range masks {
			m := &masks[j]
			escaped := escapedBytes(m.backslashes, &carry)
			stops := m.rare | m.quotes&^escaped | escaped&^(m.quotes|m.backslashes|m.letters)
			first := stops & -stops
			if escaped&(first-1) != 0 {
				*form = max(*form, Escaped)
			}
			if stops != 0 {
				return i + bits.TrailingZeros64(first) - bits.OnesCount64(first&escaped)
			}
			i += blockSize
		}
	}
	return i - int(carry)
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// runes steps over characters that are not ASCII.
func (s *Scanner) runes(i int) int {
	for i < len(s.Data) && s.Data[i] >= utf8.RuneSelf {
		if s.Data[i]-0xc2 < 0xe0-0xc2 && i+1 < len(s.Data) && !utf8.RuneStart(s.Data[i+1]) {
			i += 2 // most alphabets
			continue
		}
		_, size := utf8.DecodeRune(s.Data[i:])
		if size == 1 && !s.GrammarOnly {
			s.Fail(Content, i, fmt.Sprintf("a string holds the byte 0x%02x, which is not UTF-8 here", s.Data[i]))
			return len(s.Data)
		}
		i += size
	}
	return i
}

// rareEscape steps over an escape other than the short ones of RFC 8785.
func (s *Scanner) rareEscape(i int) (next int, form Form) {
	rest := s.Data[i+1:]
	if len(rest) > 0 && rest[0] == '/' {
		return i + 2, Irregular
	}
	if len(rest) == 0 || rest[0] != 'u' {
		s.Unexpected(i+1, `one of "\/bfnrtu after a backslash`)
		return len(s.Data), Plain
	}
	unit, digits := hex4(rest[1:])
	switch {
	case digits < 4:
		s.Unexpected(i+2+digits, `four hex digits after \u`)
		return len(s.Data), Plain
	case unit < ' ' && !bytes.ContainsRune([]byte("\b\f\n\r\t"), unit) && (rest[4] <= '9' || rest[4] >= 'a'):
		return i + 6, Escaped
	case !utf16.IsSurrogate(unit) || s.GrammarOnly:
		return i + 6, Irregular
	}
	if second, ok := bytes.CutPrefix(rest[5:], []byte(`\u`)); ok {
		if low, digits := hex4(second); digits == 4 && utf16.DecodeRune(unit, low) != utf8.RuneError {
			return i + 12, Irregular
		}
	}
	s.Fail(Content, i, fmt.Sprintf(`a string holds \%s, half of a surrogate pair`, rest[:5]))
	return len(s.Data), Plain
}

// hex4 reads up to four hex digits.
func hex4(b []byte) (value rune, digits int) {
	for ; digits < 4 && digits < len(b); digits++ {
		switch c := b[digits]; {
		case c-'0' < 10:
			value = value<<4 | rune(c-'0')
		case c|0x20-'a' < 6:
			value = value<<4 | rune(c|0x20-'a'+10)
		default:
			return value, digits
		}
	}
	return value, digits
}

// Unescape appends the value of raw, the inside of a string that was scanned.
func Unescape(out, raw []byte) []byte {
	out, _ = UnescapePiece(out, raw, len(raw))
	return out
}

// LongestEscape is the length of an escaped surrogate pair.
const LongestEscape = 12

// UnescapePiece is like [Unescape] for what starts in the first bytes of raw, up
// to most, and also returns the rest.
func UnescapePiece(out, raw []byte, most int) (value, rest []byte) {
	for most = min(most, len(raw)); most > 0; {
		i := bytes.IndexByte(raw[:most], '\\')
		if i < 0 {
			return append(out, raw[:most]...), raw[most:]
		}
		r, size := DecodeEscape(raw[i:])
		out = utf8.AppendRune(append(out, raw[:i]...), r)
		raw, most = raw[i+size:], most-i-size
	}
	return out, raw
}

// DecodeEscape returns the character and length of the scanned escape that raw
// starts with.
func DecodeEscape(raw []byte) (r rune, size int) {
	if raw[1] != 'u' {
		return rune(unescaped[raw[1]]), 2
	}
	r, _ = hex4(raw[2:])
	if utf16.IsSurrogate(r) && len(raw) >= 12 && raw[6] == '\\' && raw[7] == 'u' {
		low, _ := hex4(raw[8:])
		return utf16.DecodeRune(r, low), 12
	}
	return r, 6
}

// UnescapedLen returns the length of what Unescape would append.
func UnescapedLen(raw []byte) int {
	length := 0
	for {
		i := bytes.IndexByte(raw, '\\')
		if i < 0 {
			return length + len(raw)
		}
		r, size := DecodeEscape(raw[i:])
		length += i + utf8.RuneLen(r)
		raw = raw[i+size:]
	}
}
