package textedit

import (
	"bytes"
	"slices"

	"wvbatch/plan"
)

// Range replaces the bytes from Start up to End with Text. The functions here
// take ranges inside the source, sorted and not overlapping.
type Range struct {
	Start, End int
	Text       string
}

// PlanEdits turns ranges into a plan's edits. The source and the texts must be
// UTF-8, and no range may split a character.
func PlanEdits(source []byte, ranges []Range, provenance plan.Provenance) []plan.Edit {
	edits := slices.Grow([]plan.Edit(nil), len(ranges))
	at := locator{text: source, line: 1}
	before := ""
	for _, r := range ranges {
		// A search finds the same text again and again, so one copy serves.
		if old := source[r.Start:r.End]; string(old) != before {
			before = string(old)
		}
		edit := plan.Edit{Before: before, After: r.Text, Provenance: provenance}
		edit.StartLine, edit.StartChar = at.advance(r.Start)
		edit.EndLine, edit.EndChar = at.advance(r.End)
		edits = append(edits, edit)
	}
	return edits
}

// PlanByteEdits turns ranges into a plan's byte edits.
func PlanByteEdits(source []byte, ranges []Range) []plan.ByteEdit {
	edits := slices.Grow([]plan.ByteEdit(nil), len(ranges))
	for _, r := range ranges {
		edits = append(edits, plan.ByteEdit{Offset: int64(r.Start), Before: string(source[r.Start:r.End]), After: r.Text})
	}
	return edits
}

// locator turns rising byte offsets into positions, in one pass.
type locator struct {
	text       []byte
	offset     int
	line, char uint32
}

func (l *locator) advance(offset int) (line, char uint32) {
	passed := l.text[l.offset:offset]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		l.line += uint32(bytes.Count(passed[:last+1], []byte("\n")))
		l.char, passed = 0, passed[last+1:]
	}
	for _, b := range passed {
		switch {
		case b >= 0xf0: // leads a character that takes a surrogate pair
			l.char += 2
		case b&0xc0 != 0x80:
			l.char++
		}
	}
	l.offset = offset
	return l.line, l.char
}
