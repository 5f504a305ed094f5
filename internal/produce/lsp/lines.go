package lsp

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"wvbatch/internal/langserver"
)

// Encoding is the unit in which a position counts characters.
type Encoding string

// The encodings that the protocol defines.
const (
	UTF8  Encoding = "utf-8"
	UTF16 Encoding = "utf-16"
	UTF32 Encoding = "utf-32"
)

// width returns the units of a character that takes size bytes.
func (e Encoding) width(r rune, size int) int {
	switch e {
	case UTF8:
		return size
	case UTF32:
		return 1
	}
	return utf16.RuneLen(r)
}

// Lines converts between byte offsets and the protocol's positions, for which
// LF, CRLF and a lone CR each end a line.
type Lines struct {
	text   []byte
	starts []int
}

// NewLines indexes a text.
func NewLines(text []byte) *Lines {
	starts := []int{0}
	for i, b := range text {
		if b == '\n' || b == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			starts = append(starts, i+1)
		}
	}
	return &Lines{text, starts}
}

// Offset returns the byte that a position names. As the protocol says, one past
// the end of its line or of the text means that end.
func (l *Lines) Offset(at langserver.Position, encoding Encoding) (int, error) {
	if int64(at.Line) >= int64(len(l.starts)) {
		return len(l.text), nil
	}
	offset, left := l.starts[at.Line], int64(at.Character)
	for left > 0 && offset < len(l.text) && l.text[offset] != '\n' && l.text[offset] != '\r' {
		r, size := utf8.DecodeRune(l.text[offset:])
		offset, left = offset+size, left-int64(encoding.width(r, size))
	}
	if left < 0 {
		return 0, fmt.Errorf("line %d, character %d falls inside a character when counted in %s", at.Line, at.Character, encoding)
	}
	return offset, nil
}

// Position returns the position of a byte.
func (l *Lines) Position(offset int, encoding Encoding) langserver.Position {
	line, startsLine := slices.BinarySearch(l.starts, offset)
	if !startsLine {
		line--
	}
	at := langserver.Position{Line: uint32(line)}
	for text := l.text[l.starts[line]:offset]; len(text) > 0; {
		r, size := utf8.DecodeRune(text)
		text, at.Character = text[size:], at.Character+uint32(encoding.width(r, size))
	}
	return at
}

// BOM says whether positions count a byte order mark. The protocol is silent:
// servers that read the file themselves mostly do, and editors do not.
type BOM string

// The readings. Without one, a position that depends on it is an error.
const (
	BOMCounted BOM = "counted"
	BOMIgnored BOM = "ignored"
)

// Mark is the byte order mark of UTF-8.
const Mark = "\ufeff"

// offset is like [Lines.Offset], under the options.
func (o Options) offset(lines *Lines, at langserver.Position) (int, error) {
	if at.Line == 0 && o.BOM != BOMCounted && bytes.HasPrefix(lines.text, []byte(Mark)) {
		if o.BOM != BOMIgnored {
			return 0, errors.New("the first line starts with a byte order mark, which some servers count as a character; " +
				"say which with --bom counted or --bom ignored")
		}
		lines = &Lines{lines.text, []int{len(Mark)}}
	}
	return lines.Offset(at, o.Encoding)
}
