package sarif

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"wvbatch/internal/produce"
	"wvbatch/internal/text/column"
)

// Unit is what a column counts.
type Unit string

// The values of a run's columnKind, and Bytes, which the standard does not allow.
const (
	UTF16      Unit = "utf16CodeUnits"
	CodePoints Unit = "unicodeCodePoints"
	Bytes      Unit = "bytes"
)

func (u Unit) column() column.Unit {
	switch u {
	case UTF16:
		return column.UTF16
	case CodePoints:
		return column.CodePoints
	}
	return column.Bytes
}

// unclear is a fix that can be read in more than one way.
type unclear struct{ error }

var (
	errUnit = unclear{errors.New("the log does not say for certain what its columns count, and here it matters; " +
		"give --column-kind " + string(UTF16) + ", " + string(CodePoints) + " or " + string(Bytes))}
	errScreenColumns = unclear{errors.New("the tool counts columns as a screen shows them, which is not certain after a tab or a character beyond ASCII")}
	errTwoPlaces     = unclear{errors.New("its offset is not in the line that it names")}
)

const (
	mark        = "\ufeff"
	adviceStale = "run the tool again on these files"
)

type span struct{ start, end int }

// text finds regions in one file.
type text struct {
	*produce.File
	dialect dialect
	units   []Unit // all that the log may mean
	lines   []span // without their line ends, and the first without a BOM
	index   *column.Index
	// plain has the length of the printable ASCII that starts each line, for a
	// tool that counts screen columns.
	plain []int
	*interplay
}

func newText(file *produce.File, dialect dialect, units []Unit, newlines []string) *text {
	t := &text{File: file, dialect: dialect, units: units, index: column.New(file.Data)}
	data := file.Data
	start := len(data) - len(bytes.TrimPrefix(data, []byte(mark)))
	for at := start; at < len(data); {
		i := slices.IndexFunc(newlines, func(newline string) bool {
			return newline != "" && data[at] == newline[0] && bytes.HasPrefix(data[at:], []byte(newline))
		})
		if i < 0 {
			at++
			continue
		}
		t.lines = append(t.lines, span{start, at})
		at += len(newlines[i])
		start = at
	}
	t.lines = append(t.lines, span{start, len(data)})
	for i := 0; i < len(t.lines) && dialect.screenColumns; i++ {
		line := data[t.lines[i].start:t.lines[i].end]
		t.plain = append(t.plain, len(line)-len(bytes.TrimLeftFunc(line, func(r rune) bool { return ' ' <= r && r <= '~' })))
	}
	return t
}

// lineAt returns the line that holds a byte, or that the byte ends.
func (t *text) lineAt(offset int) span {
	return t.lines[max(sort.Search(len(t.lines), func(i int) bool { return t.lines[i].start > offset })-1, 0)]
}

// locate returns the bytes of a region. Where they depend on the unit, old is
// the text that they should hold, if that is known.
func (t *text) locate(r *region, old *string) (span, error) {
	readings, err := t.readings(r)
	if len(readings) > 1 && old != nil {
		readings = slices.DeleteFunc(readings, func(s span) bool { return string(t.Data[s.start:s.end]) != *old })
	}
	if err == nil && len(readings) != 1 {
		err = errUnit
	}
	if err != nil {
		return span{}, err
	}
	return readings[0], nil
}

// readings returns the different places that a region names, in the units in
// which it fits the file.
func (t *text) readings(r *region) (readings []span, err error) {
	for _, unit := range t.units {
		if s, misfit := t.locateIn(r, unit); misfit != nil {
			err = cmp.Or(err, misfit)
		} else if !slices.Contains(readings, s) {
			readings = append(readings, s)
		}
	}
	if len(readings) > 0 {
		err = nil
	}
	return readings, err
}

func (t *text) locateIn(r *region, unit Unit) (s span, err error) {
	byOffset := true
	switch {
	case r.ByteOffset != nil && *r.ByteOffset >= 0:
		s = span{*r.ByteOffset, *r.ByteOffset + r.ByteLength}
	case r.CharOffset != nil && *r.CharOffset >= 0 && (r.CharLength > 0 || r.EndColumn == 0):
		s.start = t.advance(span{t.lineStart(1, unit), len(t.Data)}, *r.CharOffset, unit)
		s.end = t.advance(span{s.start, len(t.Data)}, r.CharLength, unit)
	case r.StartLine > 0:
		s = span{t.column(r.StartLine, cmp.Or(r.StartColumn, 1), unit), t.column(cmp.Or(r.EndLine, r.StartLine), r.EndColumn, unit)}
		byOffset = false
		if t.dialect.screenColumns && (!t.isPlain(r.StartLine, r.StartColumn) || !t.isPlain(cmp.Or(r.EndLine, r.StartLine), r.EndColumn)) {
			return s, errScreenColumns
		}
	default:
		return s, errors.New("a region has no startLine, charOffset or byteOffset")
	}
	if s.start < 0 || s.end < s.start || s.end > len(t.Data) {
		return s, fmt.Errorf("%s does not fit the file; %s", r, adviceStale)
	}
	if byOffset && r.StartLine > 0 && (r.StartLine > len(t.lines) || t.lineAt(s.start) != t.lines[r.StartLine-1]) {
		return s, errTwoPlaces
	}
	return s, nil
}

func (t *text) isPlain(line, column int) bool {
	return line < 1 || line > len(t.plain) || column-1 <= t.plain[line-1]
}

func (r *region) String() string {
	if r.StartLine > 0 {
		return fmt.Sprintf("the region at line %d, column %d", r.StartLine, cmp.Or(r.StartColumn, 1))
	}
	return fmt.Sprintf("the region at offset %d", *cmp.Or(r.ByteOffset, r.CharOffset))
}

// lineStart returns where a line's count starts. Whoever counts bytes counts
// those of a BOM too.
func (t *text) lineStart(line int, unit Unit) int {
	if line == 1 && unit == Bytes {
		return 0
	}
	return t.lines[line-1].start
}

// column returns an offset, or -1. Column 0 stands for the end of the line,
// and a column may reach over the line's end to the start of the next.
func (t *text) column(line, column int, unit Unit) int {
	switch {
	case line < 1 || line > len(t.lines):
		return -1
	case column == 0:
		return t.lines[line-1].end
	case column == 1:
		return t.lines[line-1].start
	}
	within := span{t.lineStart(line, unit), len(t.Data)}
	if line < len(t.lines) {
		within.end = t.lines[line].start
	}
	return t.advance(within, column-1, unit)
}

// advance returns the offset that lies count units into a span, or -1.
func (t *text) advance(within span, count int, unit Unit) int {
	if within.start < 0 || count < 0 || count > len(t.Data) {
		return -1
	}
	at, exact := t.index.Offset(t.index.Count(within.start, unit.column())+count, unit.column())
	if !exact || at > within.end {
		return -1
	}
	return at
}
