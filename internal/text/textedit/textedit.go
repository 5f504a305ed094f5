// Package textedit applies a plan's edits to a file, takes them back, and makes
// them from byte ranges, in time linear in the file and the edits.
package textedit

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// Position is a line from 1 and a UTF-16 column from 0, packed so that
// positions compare as numbers.
type Position uint64

// At returns the position of a line and a column.
func At(line, char uint32) Position { return Position(line)<<32 | Position(char) }

// Line counts from 1.
func (p Position) Line() uint32 { return uint32(p >> 32) }

// Char counts from 0.
func (p Position) Char() uint32 { return uint32(p) }

func (p Position) String() string { return fmt.Sprintf("line %d, character %d", p.Line(), p.Char()) }

// Edit replaces a range. The functions here take edits sorted and not overlapping.
type Edit struct {
	Start, End    Position
	Before, After []byte
	Index         int // in the plan's array
}

// Rejection says why an edit does not fit.
type Rejection struct {
	Reason  plan.Reason
	Index   int
	Message string
}

// Apply appends the edited source, which must be UTF-8, to out. A position out
// of range is reported ahead of any text that differs.
func Apply(out, source []byte, edits []Edit) ([]byte, *Rejection) {
	at := cursor{text: source, position: At(1, 0)}
	var mismatch *Rejection
	copied := 0
	for i := range edits {
		edit := &edits[i]
		if !at.advance(edit.Start) {
			return nil, at.outOfRange(edit, "starts", edit.Start)
		}
		start := at.offset
		if !at.advance(edit.End) {
			return nil, at.outOfRange(edit, "ends", edit.End)
		}
		if found := source[start:at.offset]; mismatch == nil && !bytes.Equal(found, edit.Before) {
			mismatch = &Rejection{plan.ReasonBeforeMismatch, edit.Index, fmt.Sprintf(
				"expects %s at %s, found %s", words.Quote(edit.Before), edit.Start, words.Quote(found))}
		}
		out = append(append(out, source[copied:start]...), edit.After...)
		copied = at.offset
	}
	if mismatch != nil {
		return nil, mismatch
	}
	return append(out, source[copied:]...), nil
}

// Growth returns by how many bytes edits that fit lengthen a text.
func Growth(edits []Edit) int64 {
	var growth int64
	for i := range edits {
		growth += int64(len(edits[i].After) - len(edits[i].Before))
	}
	return growth
}

// Revert appends to out the text that edits turn into result, which must be
// UTF-8. It reports false if there is none.
func Revert(out, result []byte, edits []Edit) ([]byte, bool) {
	// The cursor walks the result, but counts positions as in the source.
	at := cursor{text: result, position: At(1, 0)}
	copied := 0
	for i := range edits {
		edit := &edits[i]
		if !at.advance(edit.Start) || !bytes.HasPrefix(result[at.offset:], edit.After) {
			return nil, false
		}
		before := cursor{text: edit.Before, position: edit.Start}
		if !before.advance(edit.End) || before.offset != len(edit.Before) {
			return nil, false
		}
		out = append(append(out, result[copied:at.offset]...), edit.Before...)
		copied = at.offset + len(edit.After)
		at.offset, at.position = copied, edit.End
	}
	return append(out, result[copied:]...), true
}

// cursor moves forward through a text.
type cursor struct {
	text     []byte
	offset   int
	position Position
}

// advance moves to a position, or as far towards it as the text goes.
func (c *cursor) advance(to Position) bool {
	if lines := int(to.Line() - c.position.Line()); lines > 0 && !c.skipLines(lines) {
		return false
	}
	text := c.text
	offset := c.offset
	position := c.position
	for position < to && offset < len(text) && text[offset] != '\n' {
		switch first := text[offset]; {
		case first < utf8.RuneSelf:
			offset, position = offset+1, position+1
		case first < 0xe0:
			offset, position = offset+2, position+1
		case first < 0xf0:
			offset, position = offset+3, position+1
		default:
			offset, position = offset+4, position+2
		}
	}
	c.offset, c.position = offset, position
	return position == to
}

func (c *cursor) skipLines(lines int) bool {
	line := c.position.Line()
	// Counting a block is much faster than finding each of its line ends.
	const block = 256
	for lines > 8 && len(c.text)-c.offset > block {
		found := bytes.Count(c.text[c.offset:c.offset+block], []byte{'\n'})
		if found >= lines {
			break
		}
		c.offset += block
		line += uint32(found)
		lines -= found
	}
	for ; lines > 0; lines-- {
		i := bytes.IndexByte(c.text[c.offset:], '\n')
		if i < 0 {
			break
		}
		c.offset, line = c.offset+i+1, line+1
	}
	c.position = At(line, 0)
	return lines == 0
}

// outOfRange explains why advance stopped.
func (c *cursor) outOfRange(edit *Edit, verb string, want Position) *Rejection {
	why := "inside a character of two UTF-16 units"
	if c.position.Line() < want.Line() {
		why = fmt.Sprintf("but the file ends on line %d", c.position.Line())
	} else if c.position < want {
		why = fmt.Sprintf("but that line ends at character %d", c.position.Char())
	}
	return &Rejection{plan.ReasonPositionOutOfRange, edit.Index, fmt.Sprintf("%s at %s, %s", verb, want, why)}
}
