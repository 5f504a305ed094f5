package sarif

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"wvbatch/internal/produce"
	"wvbatch/internal/safetext"
)

// Unit is what a column counts.
type Unit string

// The values of a run's columnKind.
const (
	UTF16      Unit = "utf16CodeUnits"
	CodePoints Unit = "unicodeCodePoints"
)

var errAmbiguous = errors.New("the log has no columnKind, and here it matters; give --column-kind " + string(UTF16) + " or " + string(CodePoints))

type span struct{ start, end int }

// text finds regions in one file.
type text struct {
	*produce.File
	unit  Unit   // "" if unknown
	lines []span // without their line ends, and the first without a BOM
}

func newText(file *produce.File, unit Unit, newlines []string) *text {
	t := &text{File: file, unit: unit}
	data := string(file.Data)
	start := len(data) - len(strings.TrimPrefix(data, "\ufeff"))
	for at := start; at < len(data); {
		i := slices.IndexFunc(newlines, func(newline string) bool { return newline != "" && strings.HasPrefix(data[at:], newline) })
		if i < 0 {
			at++
			continue
		}
		t.lines = append(t.lines, span{start, at})
		at += len(newlines[i])
		start = at
	}
	t.lines = append(t.lines, span{start, len(data)})
	return t
}

// locate returns the bytes of a region. Without a unit, both must agree.
func (t *text) locate(r *region) (span, error) {
	if t.unit != "" {
		return t.locateIn(r, t.unit)
	}
	a, errA := t.locateIn(r, UTF16)
	b, errB := t.locateIn(r, CodePoints)
	if errA != nil && errB != nil {
		return span{}, errA
	} else if errA != nil || errB != nil || a != b {
		return span{}, errAmbiguous
	}
	return a, nil
}

func (t *text) locateIn(r *region, unit Unit) (span, error) {
	var s span
	switch {
	case r.ByteOffset != nil && *r.ByteOffset >= 0:
		s = span{*r.ByteOffset, *r.ByteOffset + r.ByteLength}
	case r.StartLine > 0:
		endLine := cmp.Or(r.EndLine, r.StartLine)
		s = span{t.column(r.StartLine, cmp.Or(r.StartColumn, 1), unit), t.column(endLine, r.EndColumn, unit)}
	case r.CharOffset != nil && *r.CharOffset >= 0:
		s.start = t.advance(span{t.lines[0].start, len(t.Data)}, *r.CharOffset, unit)
		s.end = t.advance(span{s.start, len(t.Data)}, r.CharLength, unit)
	default:
		return s, errors.New("a region has no startLine, charOffset or byteOffset")
	}
	if s.start < 0 || s.end < s.start || s.end > len(t.Data) {
		return s, fmt.Errorf("%s does not fit the file; %s", r, adviceStale)
	}
	return s, nil
}

func (r *region) String() string {
	if r.StartLine > 0 {
		return fmt.Sprintf("the region at line %d, column %d", r.StartLine, cmp.Or(r.StartColumn, 1))
	}
	return fmt.Sprintf("the region at offset %d", *cmp.Or(r.ByteOffset, r.CharOffset))
}

// column returns an offset, or -1. Column 0 stands for the end of the line,
// and a column may reach over the line's end to the start of the next.
func (t *text) column(line, column int, unit Unit) int {
	if line < 1 || line > len(t.lines) {
		return -1
	}
	within := t.lines[line-1]
	if column == 0 {
		return within.end
	}
	if line < len(t.lines) {
		within.end = t.lines[line].start
	}
	return t.advance(within, column-1, unit)
}

// advance returns the offset that lies count units into a span, or -1.
func (t *text) advance(within span, count int, unit Unit) int {
	at := within.start
	for count > 0 && 0 <= at && at < within.end {
		r, size := utf8.DecodeRune(t.Data[at:])
		at, count = at+size, count-1
		if unit == UTF16 && utf16.RuneLen(r) == 2 {
			count--
		}
	}
	if count != 0 {
		return -1
	}
	return at
}

const adviceStale = "run the tool again on this checkout"

// checkDeleted compares the text that a replacement says it removes.
func (t *text) checkDeleted(at span, snippet content) (checked bool, err error) {
	want, given := snippet.bytes()
	if found := t.Data[at.start:at.end]; given && !bytes.Equal(withLF(found), withLF(want)) {
		return false, fmt.Errorf("the file has %s where the log has %s; %s", safetext.Quote(found), safetext.Quote(want), adviceStale)
	}
	return given, nil
}

// checkFinding compares the snippet of a result's own region. Tools put either
// the region or its whole lines there, so those lines must contain it.
func (t *text) checkFinding(r *region) (checked bool, err error) {
	if r == nil || r.Snippet.Text == nil {
		return false, nil
	}
	wholeLines := *r
	wholeLines.StartColumn, wholeLines.EndColumn = 0, 0
	at, err := t.locate(&wholeLines)
	if err != nil {
		return false, err
	}
	start := max(bytes.LastIndexByte(t.Data[:at.start], '\n')+1, min(at.start, t.lines[0].start))
	rest, _, _ := bytes.Cut(t.Data[at.end:], []byte("\n"))
	found, want := t.Data[start:at.end+len(rest)], bytes.TrimSpace([]byte(*r.Snippet.Text))
	holds := bytes.Contains(withLF(found), withLF(want))
	// A snippet that is less than its lines must be the region itself, or the
	// text has moved within them.
	if exact, err := t.locate(r); holds && !bytes.Equal(bytes.TrimSpace(withLF(found)), withLF(want)) && !errors.Is(err, errAmbiguous) {
		holds = err == nil && bytes.Contains(withLF(t.Data[exact.start:exact.end]), withLF(want))
	}
	if !holds {
		return false, fmt.Errorf("%s no longer holds %s; %s", r, safetext.Quote(want), adviceStale)
	}
	return true, nil
}

func (c content) bytes() (data []byte, given bool) {
	if c.Text != nil {
		return []byte(*c.Text), true
	}
	return c.Binary, c.Binary != nil
}

func withLF(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
