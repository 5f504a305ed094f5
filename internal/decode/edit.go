package decode

import (
	"encoding/binary"
	"slices"

	"wvbatch/internal/scan"
	"wvbatch/internal/textedit"
	"wvbatch/plan"
)

// edit holds no pointer, so a million of them cost the collector nothing.
type edit struct {
	offset                    int
	start, end                textedit.Position
	before, after, provenance scan.Text
	// Its part of the operation's editExtensions.
	extensionsFrom, extensionsTo int32
}

// editMembers is in the order in which producers write them.
var editMembers = [...]string{"startLine", "startChar", "endLine", "endChar", "before", "after", "provenance"}

func (d *decoder) readEdits() {
	op, most := &d.op, d.limit(plan.MaxFileEdits)
	usual := !d.generalOnly && d.limit(plan.MaxJSONDepth) >= levelEdit
	for more := d.enter(plan.ErrInvalidPlan, `"edits"`, '[', levelEdits); more; more = d.Next(']') {
		d.Peek()
		d.editIndex = len(op.edits)
		if int64(d.editIndex) >= most {
			d.within(plan.MaxFileEdits, most+1, plan.ErrPlanTooLarge, d.Pos, "the file has too many edits")
		}
		op.edits = append(op.edits, edit{offset: d.Pos})
		e := &op.edits[d.editIndex]
		// One producer writes all its edits alike, so one miss ends the guessing.
		if usual = usual && d.readUsualEdit(e); !usual {
			d.Seek(e.offset)
			d.readEdit(e)
		}
	}
	d.editIndex = -1
}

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

// readEdit reads any edit.
func (d *decoder) readEdit(e *edit) {
	op := &d.op
	e.extensionsFrom = int32(len(op.editExtensions))
	var numbers [4]uint32
	var texts [3]scan.Text
	var seen uint
	for more := d.enter(plan.ErrInvalidPlan, "an edit", '{', levelEdit); more; more = d.Next('}') {
		name, offset, i := d.editMember()
		switch {
		case i < 0:
			op.editExtensions = append(op.editExtensions, d.readExtension(name, offset, levelEdit))
			continue
		case seen&(1<<i) != 0:
			d.Repeated(name, offset)
		case i < len(numbers):
			numbers[i] = d.integer(plan.ErrInvalidPlan, name)
		default:
			texts[i-len(numbers)] = d.text(plan.ErrInvalidPlan, name)
		}
		seen |= 1 << i
	}
	for i := 0; seen != 1<<len(editMembers)-1 && i < len(editMembers); i++ {
		if seen&(1<<i) == 0 {
			d.missing(plan.ErrInvalidPlan, e.offset, "the edit", editMembers[i])
		}
	}
	e.start, e.end = textedit.At(numbers[0], numbers[1]), textedit.At(numbers[2], numbers[3])
	e.before, e.after, e.provenance = texts[0], texts[1], texts[2]
	e.extensionsTo = int32(len(op.editExtensions))
	d.sortExtensions(op.editExtensions[e.extensionsFrom:])
}

// editMember reads a name, and returns its index in editMembers, or -1.
func (d *decoder) editMember() (name []byte, offset, index int) {
	const longest = len(`"provenance":`)
	if d.Peek(); len(d.Data)-d.Pos >= longest && !d.generalOnly {
		window := (*[longest]byte)(d.Data[d.Pos:])
		guess := &editLabels[labelSlot(window[:])]
		if guess.length > 0 && binary.LittleEndian.Uint64(window[:]) == guess.head && binary.LittleEndian.Uint64(window[guess.length-8:]) == guess.tail {
			offset = d.Pos
			d.Pos += guess.length
			return window[1 : guess.length-2], offset, guess.index
		}
	}
	name, offset = d.Name()
	return name, offset, slices.IndexFunc(editMembers[:], func(member string) bool { return member == string(name) })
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
