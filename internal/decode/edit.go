package decode

import (
	"encoding/binary"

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
		name, offset := d.Name()
		i := editMemberIndex(name)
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

func editMemberIndex(name []byte) int {
	switch string(name) {
	case "startLine":
		return 0
	case "startChar":
		return 1
	case "endLine":
		return 2
	case "endChar":
		return 3
	case "before":
		return 4
	case "after":
		return 5
	case "provenance":
		return 6
	}
	return -1
}

func (d *decoder) writeEdits() {
	separator := "["
	for i := range d.op.edits {
		d.out.Literal(separator)
		separator = ","
		if e := &d.op.edits[i]; e.extensionsFrom == e.extensionsTo && !d.generalOnly {
			d.writeBareEdit(e)
		} else {
			d.writeEdit(e)
		}
	}
	d.out.Literal("]")
}

// writeBareEdit is writeEdit for an edit without extensions.
func (d *decoder) writeBareEdit(e *edit) {
	out := &d.out
	out.Literal(`{"after":`)
	out.Text(d.Data, e.after)
	out.Literal(`,"before":`)
	out.Text(d.Data, e.before)
	buf := appendInteger(append(out.Buf, `,"endChar":`...), e.end.Char())
	buf = appendInteger(append(buf, `,"endLine":`...), e.end.Line())
	out.Buf = append(buf, `,"provenance":`...)
	out.Text(d.Data, e.provenance)
	buf = appendInteger(append(out.Buf, `,"startChar":`...), e.start.Char())
	buf = appendInteger(append(buf, `,"startLine":`...), e.start.Line())
	out.Buf = append(buf, '}')
}

func (d *decoder) writeEdit(e *edit) {
	w := objectWriter{d: d, extensions: d.op.editExtensions[e.extensionsFrom:e.extensionsTo]}
	w.text("after", e.after)
	w.text("before", e.before)
	w.number("endChar", e.end.Char())
	w.number("endLine", e.end.Line())
	w.text("provenance", e.provenance)
	w.number("startChar", e.start.Char())
	w.number("startLine", e.start.Line())
	w.close()
}

// appendInteger is quicker than strconv for the short numbers of positions.
func appendInteger(out []byte, n uint32) []byte {
	switch {
	case n < 10:
		return append(out, byte('0'+n))
	case n < 100:
		return append(out, byte('0'+n/10), byte('0'+n%10))
	}
	return append(appendInteger(out, n/100), byte('0'+n/10%10), byte('0'+n%10))
}
