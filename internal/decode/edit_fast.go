package decode

// The short cuts for edits, which are nearly all of a plan's bytes. Each gives
// up at anything unusual, and leaves it to readEdit.

import (
	"encoding/binary"

	"wvbatch/internal/scan"
	"wvbatch/internal/textedit"
)

// readUsualEdit reads an edit that has just the members of editMembers, in that
// order and without spaces. It reports false for any other.
func (d *decoder) readUsualEdit(e *edit) bool {
	data, i := d.Data, d.Pos
	var startLine, startChar, endLine, endChar uint32
	if startLine, i = numberAfter(data, i, `{"startLine":`); i < 0 {
		return false
	}
	if startChar, i = numberAfter(data, i, `,"startChar":`); i < 0 {
		return false
	}
	if endLine, i = numberAfter(data, i, `,"endLine":`); i < 0 {
		return false
	}
	if endChar, i = numberAfter(data, i, `,"endChar":`); i < 0 {
		return false
	}
	e.start, e.end, d.Pos = textedit.At(startLine, startChar), textedit.At(endLine, endChar), i
	return d.textAfter(`,"before":"`, &e.before) && d.textAfter(`,"after":"`, &e.after) &&
		d.textAfter(`,"provenance":"`, &e.provenance) && d.Literal("}")
}

// numberAfter reads a label and an integer. The end is -1 if they are not there.
func numberAfter(data []byte, i int, label string) (value uint32, end int) {
	if !labelAt(data, i, label) {
		return 0, -1
	}
	if value, end = digits(data, i+len(label)); end == i+len(label) {
		return 0, -1
	}
	return value, end
}

func (d *decoder) textAfter(label string, text *scan.Text) bool {
	if !labelAt(d.Data, d.Pos, label) {
		return false
	}
	d.Pos += len(label) - 1
	*text = d.Text()
	return true
}

// labelAt compares a label of 8 to 16 bytes as two words, which may overlap.
func labelAt(data []byte, i int, label string) bool {
	if len(data)-i < len(label) {
		return false
	}
	tail := len(label) - 8
	return binary.LittleEndian.Uint64(data[i:]) == binary.LittleEndian.Uint64([]byte(label)) &&
		binary.LittleEndian.Uint64(data[i+tail:]) == binary.LittleEndian.Uint64([]byte(label[tail:]))
}

// readKnownMembers reads members of editMembers, in any order and layout, for as
// long as nothing is odd about them. It reports whether there was one, and then
// stops after a value.
func (d *decoder) readKnownMembers(f *editFields) bool {
	const longest = len(`"provenance": 0`)
	data, start := d.Data, d.Pos
	for i := scan.SkipSpace(data, start); len(data)-i >= longest; i = scan.SkipSpace(data, i+1) {
		window := (*[longest]byte)(data[i:])
		label := &editLabels[labelSlot(window[:])]
		if label.length == 0 || f.seen&(1<<label.index) != 0 ||
			binary.LittleEndian.Uint64(window[:]) != label.head || binary.LittleEndian.Uint64(window[label.length-8:]) != label.tail {
			break
		}
		if i += label.length; data[i] == ' ' {
			i++
		}
		if label.index >= len(f.numbers) && data[i] != '"' {
			break
		}
		if label.index < len(f.numbers) {
			value, end := digits(data, i)
			if end == i || end == len(data) || data[end] != ',' && data[end] != '}' && !scan.IsSpace(data[end]) {
				break
			}
			f.numbers[label.index], d.Pos = value, end
		} else {
			d.Pos = i
			f.texts[label.index-len(f.numbers)] = d.Text()
		}
		f.seen |= 1 << label.index
		if i = d.Pos; i == len(data) || data[i] != ',' {
			break
		}
	}
	return d.Pos != start
}

// editLabels holds each of editMembers with its quotes and colon, as two words.
var editLabels = func() (table [32]struct {
	head, tail    uint64
	length, index int
}) {
	for index, name := range editMembers {
		label := []byte(`"` + name + `":`)
		slot := &table[labelSlot(label)]
		slot.head, slot.tail = binary.LittleEndian.Uint64(label), binary.LittleEndian.Uint64(label[len(label)-8:])
		slot.length, slot.index = len(label), index
	}
	return table
}()

// labelSlot is a hash that differs for each of editMembers.
func labelSlot(label []byte) byte { return (label[0] + label[7]) % 32 }
