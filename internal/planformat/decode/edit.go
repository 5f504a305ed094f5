package decode

import (
	"slices"

	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/text/textedit"
	"wvbatch/plan"
)

// edit is where a change is made. Neither holds a pointer, so a million of them
// cost the collector nothing.
type edit struct {
	start, end textedit.Position // of a byte edit, these are offsets in the file
	offset     int               // in the record
	change     int32
	// ends holds where each number ends, from offset, if readRun read them.
	ends [4]uint8
}

// change is all of an edit but its place. A rename makes one change in many
// places, and edits that readRun finds alike share it.
type change struct {
	before, after, provenance scan.Text
	// Its part of the operation's editExtensions.
	extensionsFrom, extensionsTo int32
}

func (op *operation) extensionsOf(c *change) []extension {
	return op.editExtensions[c.extensionsFrom:c.extensionsTo]
}

// withRoom grows a list by doubling, which leaves less garbage than append's small steps.
func withRoom[T any](list []T, more int) []T {
	if cap(list)-len(list) >= more {
		return list
	}
	return slices.Grow(list, max(more, len(list)))
}

// editMembers is in the order in which producers write them.
var editMembers = [...]string{"startLine", "startChar", "endLine", "endChar", "before", "after", "provenance"}

const allEditMembers = 1<<len(editMembers) - 1

// editMemberIndex returns the index of a name in editMembers, or -1.
func editMemberIndex(name []byte) int {
	for i, member := range &editMembers {
		if len(name) == len(member) && name[0] == member[0] && string(name) == member {
			return i
		}
	}
	return -1
}

// editFields are the known members of an edit, as far as they have been read.
type editFields struct {
	numbers [4]uint32
	texts   [3]scan.Text
	seen    uint
}

// enterEdits is enter for either list of edits.
func (r *operationReader) enterEdits(what string) bool {
	more := r.enter(plan.ErrInvalidPlan, what, '[', levelEdits)
	if more && len(r.op.edits) > 0 {
		r.failf(plan.ErrInvalidPlan, r.Pos, `the operation has both "edits" and "byteEdits"; give one of them`)
	}
	return more
}

// beginEdit moves to the next edit, and returns how many the file may still have.
func (r *operationReader) beginEdit() int64 {
	r.Peek()
	r.editIndex = len(r.op.edits)
	left := r.limit(plan.MaxFileEdits) - int64(r.editIndex)
	if left <= 0 {
		r.within(plan.MaxFileEdits, int64(r.editIndex)+1, plan.ErrPlanTooLarge, r.Pos, "the file has too many edits")
	}
	return left
}

func (r *operationReader) readEdits() {
	usual := !r.generalOnly && r.limit(plan.MaxJSONDepth) >= levelEdit
	var last repeatable
	for more := r.enterEdits(`"edits"`); more; more = r.Next(']') {
		left := r.beginEdit()
		if usual && left > 0 && r.readUsualEdits(&last, left) {
			continue
		}
		// One producer writes all its edits alike, so a miss at the first ends the guessing.
		usual = usual && r.editIndex > 0
		last = repeatable{}
		e := edit{offset: r.Pos, change: int32(len(r.op.changes))}
		var f editFields
		r.readEditMembers(&f, e.offset, r.enter(plan.ErrInvalidPlan, "an edit", '{', levelEdit))
		e.start = textedit.At(f.numbers[0], f.numbers[1])
		e.end = textedit.At(f.numbers[2], f.numbers[3])
		r.op.edits = append(withRoom(r.op.edits, 1), e)
	}
	r.editIndex = -1
}

// readEditMembers reads the rest of any edit that began at start, and adds its change.
func (r *operationReader) readEditMembers(f *editFields, start int, more bool) {
	op := &r.op
	from := len(op.editExtensions)
	for ; more; more = r.Next('}') {
		if f.seen != allEditMembers && !r.generalOnly && r.readKnownMembers(f) {
			continue
		}
		name, offset := r.Name()
		i := editMemberIndex(name)
		switch {
		case i < 0:
			op.editExtensions = append(op.editExtensions, r.extensions.read(name, offset, levelEdit))
			continue
		case f.seen&(1<<i) != 0:
			r.Repeated(name, offset)
		case i < len(f.numbers):
			f.numbers[i] = uint32(r.integer(plan.ErrInvalidPlan, name, maxPosition))
		default:
			f.texts[i-len(f.numbers)] = r.text(plan.ErrInvalidPlan, name)
		}
		f.seen |= 1 << i
	}
	for i := 0; f.seen != allEditMembers && i < len(editMembers); i++ {
		if f.seen&(1<<i) == 0 {
			r.missing(plan.ErrInvalidPlan, start, "the edit", editMembers[i])
		}
	}
	op.changes = append(withRoom(op.changes, 1), change{f.texts[0], f.texts[1], f.texts[2], int32(from), int32(len(op.editExtensions))})
	r.sort(op.editExtensions[from:])
}

func (r *operationReader) readByteEdits() {
	for more := r.enterEdits(`"byteEdits"`); more; more = r.Next(']') {
		r.beginEdit()
		r.readByteEdit()
		r.op.bytewise = true
	}
	r.editIndex = -1
}

var byteEditMembers = [...]string{"offset", "before", "after"}

func (r *operationReader) readByteEdit() {
	op := &r.op
	e := edit{offset: r.Pos, change: int32(len(op.changes))}
	c := change{extensionsFrom: int32(len(op.editExtensions))}
	var seen [len(byteEditMembers)]bool
	var length int64
	for more := r.enter(plan.ErrInvalidPlan, "a byte edit", '{', levelEdit); more; more = r.Next('}') {
		name, offset := r.Name()
		i := slices.Index(byteEditMembers[:], string(name))
		switch {
		case i < 0:
			op.editExtensions = append(op.editExtensions, r.extensions.read(name, offset, levelEdit))
			continue
		case seen[i]:
			r.Repeated(name, offset)
		case string(name) == "offset":
			e.start = textedit.Position(r.integer(plan.ErrInvalidPlan, name, maxOffset))
		case string(name) == "before":
			c.before = r.text(plan.ErrInvalidPlan, name)
			length = r.base64Size("before", c.before, &r.decoded)
		default:
			c.after = r.text(plan.ErrInvalidPlan, name)
			r.base64Size("after", c.after, &r.decoded)
		}
		seen[i] = true
	}
	if i := slices.Index(seen[:], false); i >= 0 {
		r.missing(plan.ErrInvalidPlan, e.offset, "the byte edit", byteEditMembers[i])
	}
	e.end = e.start + textedit.Position(length)
	c.extensionsTo = int32(len(op.editExtensions))
	r.sort(op.extensionsOf(&c))
	op.edits = append(op.edits, e)
	op.changes = append(op.changes, c)
}
