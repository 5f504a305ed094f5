package lsp

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"wvbatch/internal/produce/rename/langserver"
	"wvbatch/internal/text/column"
)

// Encoding is the unit in which a position counts characters.
type Encoding string

// The encodings that the protocol defines.
const (
	UTF8  Encoding = "utf-8"
	UTF16 Encoding = "utf-16"
	UTF32 Encoding = "utf-32"
)

func (e Encoding) unit() column.Unit {
	switch e {
	case UTF8:
		return column.Bytes
	case UTF32:
		return column.CodePoints
	}
	return column.UTF16
}

// Lines converts between byte offsets and the protocol's positions, for which
// LF, CRLF and a lone CR each end a line.
type Lines struct {
	text   []byte
	starts []int
	index  *column.Index
}

// NewLines indexes a text. The first line starts after a byte order mark, as it
// does in an editor.
func NewLines(text []byte) *Lines {
	starts := []int{len(text) - len(bytes.TrimPrefix(text, []byte(Mark)))}
	for i, b := range text {
		if b == '\n' || b == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			starts = append(starts, i+1)
		}
	}
	return &Lines{text, starts, column.New(text)}
}

// Offset returns the byte that a position names. As the protocol says, one past
// the end of its line or of the text means that end.
func (l *Lines) Offset(at langserver.Position, encoding Encoding) (int, error) {
	if int64(at.Line) >= int64(len(l.starts)) {
		return len(l.text), nil
	}
	start := l.starts[at.Line]
	end := len(l.text)
	if next := int(at.Line) + 1; next < len(l.starts) {
		end = start + len(bytes.TrimRight(l.text[start:l.starts[next]], "\r\n"))
	}
	unit := encoding.unit()
	count := min(int64(l.index.Count(start, unit))+int64(at.Character), int64(l.index.Count(end, unit)))
	offset, exact := l.index.Offset(int(count), unit)
	if !exact {
		return 0, fmt.Errorf("line %d, character %d falls inside a character when counted in %s", at.Line, at.Character, encoding)
	}
	return offset, nil
}

// Position returns the position of a byte.
func (l *Lines) Position(offset int, encoding Encoding) langserver.Position {
	line, startsLine := slices.BinarySearch(l.starts, offset)
	if !startsLine {
		line = max(line-1, 0)
	}
	character := l.index.Count(offset, encoding.unit()) - l.index.Count(l.starts[line], encoding.unit())
	return langserver.Position{Line: uint32(line), Character: uint32(max(character, 0))}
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

var errMark = errors.New("the first line starts with a byte order mark, which some servers count as a character; " +
	"say which with --bom counted or --bom ignored")

// lines indexes a text as the server saw it.
func (o Options) lines(text []byte) *Lines {
	lines := NewLines(text)
	if o.BOM == BOMCounted {
		lines.starts[0] = 0
	}
	return lines
}

// offset is like [Lines.Offset], under the options.
func (o Options) offset(lines *Lines, at langserver.Position) (int, error) {
	if at.Line == 0 && lines.starts[0] > 0 && o.BOM != BOMIgnored {
		return 0, errMark
	}
	return lines.Offset(at, o.Encoding)
}
