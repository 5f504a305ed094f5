package decode

import (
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
	usual := !d.generalOnly && !d.extendedEdits && d.limit(plan.MaxJSONDepth) >= levelEdit
	for more := d.enter(plan.ErrInvalidPlan, `"edits"`, '[', levelEdits); more; more = d.Next(']') {
		d.Peek()
		d.editIndex = len(op.edits)
		if int64(d.editIndex) >= most {
			d.within(plan.MaxFileEdits, most+1, plan.ErrPlanTooLarge, d.Pos, "the file has too many edits")
		}
		op.edits = append(op.edits, edit{offset: d.Pos})
		e := &op.edits[d.editIndex]
		var previous *edit
		if d.editIndex > 0 {
			previous = &op.edits[d.editIndex-1]
		}
		// One producer writes all its edits alike, so one miss ends the guessing.
		if usual = usual && d.readUsualEdit(e, previous); !usual {
			d.Seek(e.offset)
			d.readEdit(e)
		}
	}
	d.editIndex, d.extendedEdits = -1, len(op.editExtensions) > 0
}

// editFields are the known members of an edit, as far as they have been read.
type editFields struct {
	numbers [4]uint32
	texts   [3]scan.Text
	seen    uint
}

// readEdit reads any edit.
func (d *decoder) readEdit(e *edit) {
	op := &d.op
	e.extensionsFrom = int32(len(op.editExtensions))
	var f editFields
	for more := d.enter(plan.ErrInvalidPlan, "an edit", '{', levelEdit); more; more = d.Next('}') {
		if !d.generalOnly && d.readKnownMembers(&f) {
			continue
		}
		name, offset := d.Name()
		i := slices.IndexFunc(editMembers[:], func(member string) bool { return member == string(name) })
		switch {
		case i < 0:
			op.editExtensions = append(op.editExtensions, d.readExtension(name, offset, levelEdit))
			continue
		case f.seen&(1<<i) != 0:
			d.Repeated(name, offset)
		case i < len(f.numbers):
			f.numbers[i] = d.integer(plan.ErrInvalidPlan, name)
		default:
			f.texts[i-len(f.numbers)] = d.text(plan.ErrInvalidPlan, name)
		}
		f.seen |= 1 << i
	}
	for i := 0; f.seen != 1<<len(editMembers)-1 && i < len(editMembers); i++ {
		if f.seen&(1<<i) == 0 {
			d.missing(plan.ErrInvalidPlan, e.offset, "the edit", editMembers[i])
		}
	}
	e.start, e.end = textedit.At(f.numbers[0], f.numbers[1]), textedit.At(f.numbers[2], f.numbers[3])
	e.before, e.after, e.provenance = f.texts[0], f.texts[1], f.texts[2]
	e.extensionsTo = int32(len(op.editExtensions))
	d.sort(op.editExtensions[e.extensionsFrom:])
}
