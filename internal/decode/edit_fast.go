package decode

// The short cuts for edits, which are nearly all of a plan's bytes. Each gives
// up at anything unusual, and leaves it to readEdit.

import (
	"bytes"
	"encoding/binary"

	"wvbatch/internal/scan"
	"wvbatch/internal/textedit"
)

// readUsualEdit reads an edit that has just the members of editMembers, in that
// order and without spaces. It reports false for any other. previous is the edit
// before it, which it read too, or nil.
func (d *decoder) readUsualEdit(e, previous *edit) bool {
	data, i := d.Data, d.Pos
	var numbers [4]uint32
	for n := range numbers {
		label := &usualLabels[n]
		if len(data)-i < 16 || !label.at((*[16]byte)(data[i:])) {
			return false
		}
		start := i + label.length
		if numbers[n], i = digits(data, start); i == start {
			return false
		}
	}
	e.start, e.end, d.Pos = textedit.At(numbers[0], numbers[1]), textedit.At(numbers[2], numbers[3]), i

	// A rename repeats one change, so the rest is often that of the edit before.
	if previous != nil {
		from, to := previous.before.Start-len(`,"before":"`), previous.provenance.End+len(`"}`)
		if bytes.HasPrefix(data[i:], data[from:to]) {
			e.before, e.after, e.provenance = shifted(previous.before, i-from), shifted(previous.after, i-from), shifted(previous.provenance, i-from)
			d.Pos += to - from
			return true
		}
	}
	return d.textAfter(`,"before":"`, &e.before) && d.textAfter(`,"after":"`, &e.after) &&
		d.textAfter(`,"provenance":"`, &e.provenance) && d.Literal("}")
}

var usualLabels = [4]label{newLabel(`{"startLine":`), newLabel(`,"startChar":`), newLabel(`,"endLine":`), newLabel(`,"endChar":`)}

func shifted(text scan.Text, by int) scan.Text {
	return scan.Text{Start: text.Start + by, End: text.End + by, Form: text.Form}
}

// textAfter reads a string after a prefix that ends with its opening quote.
func (d *decoder) textAfter(prefix string, text *scan.Text) bool {
	if !d.Literal(prefix) {
		return false
	}
	d.Pos--
	*text = d.Text()
	return true
}

// label is a text of 8 to 16 bytes, to be compared as two words.
type label struct {
	head, tail, tailMask uint64
	length               int
}

func newLabel(text string) label {
	var padded [16]byte
	copy(padded[:], text)
	return label{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:]), 1<<(8*(len(text)-8)) - 1, len(text)}
}

func (l *label) at(window *[16]byte) bool {
	return binary.LittleEndian.Uint64(window[:]) == l.head && binary.LittleEndian.Uint64(window[8:])&l.tailMask == l.tail
}

// readKnownMembers reads members of editMembers, in any order and layout, for as
// long as nothing is odd about them. It reports whether there was one, and then
// stops after a value.
func (d *decoder) readKnownMembers(f *editFields) bool {
	data, start := d.Data, d.Pos
	for i := scan.SkipSpace(data, start); len(data)-i >= 16; i = scan.SkipSpace(data, i+1) {
		window := (*[16]byte)(data[i:])
		label := &editLabels[labelSlot(window[:])]
		if label.length == 0 || f.seen&(1<<label.index) != 0 || !label.at(window) {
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

// editLabels holds each of editMembers with its quotes and colon.
var editLabels = func() (table [32]struct {
	label
	index int
}) {
	for index, name := range editMembers {
		text := `"` + name + `":`
		slot := &table[labelSlot([]byte(text))]
		slot.label, slot.index = newLabel(text), index
	}
	return table
}()

// labelSlot is a hash that differs for each of editMembers.
func labelSlot(label []byte) byte { return (label[0] + label[7]) % 32 }
