package decode

import (
	"wvbatch/internal/safetext"
	"wvbatch/internal/scan"
	"wvbatch/plan"
)

// operation is the one operation that the decoder holds, as spans.
type operation struct {
	form       *form
	start, end int
	texts      [textCount]scan.Text
	executable bool
	extensions []extension

	edits          []edit
	editExtensions []extension
	// order lists the edits by position. It is empty if they stand that way.
	order []int32
}

// forget drops what points into a record, and buffers too large to keep.
func (op *operation) forget() {
	if cap(op.edits)+cap(op.extensions)+cap(op.editExtensions) > 1<<14 {
		*op = operation{}
	}
	clear(op.extensions[:cap(op.extensions)])
	clear(op.editExtensions[:cap(op.editExtensions)])
}

// The members of an operation's value. The strings come first.
type role uint8

const (
	source role = iota
	target
	sourceHash
	contents
	textCount

	edits role = iota
	permissions
)

// form lists the members that one kind of value has, in canonical order.
type form struct {
	kind    plan.Kind
	members []knownMember
}

type knownMember struct {
	name     string
	role     role
	optional bool
}

var (
	modifyForm = &form{plan.KindModify, []knownMember{{"edits", edits, false}, {"path", source, false}, {"sha256", sourceHash, false}}}
	forms      = []*form{
		modifyForm,
		{plan.KindCreate, []knownMember{{"contents", contents, false}, {"path", target, false}, {"permissions", permissions, true}}},
		{plan.KindDelete, []knownMember{{"expectedSha256", sourceHash, false}, {"path", source, false}}},
		{plan.KindRename, []knownMember{{"edits", edits, true}, {"expectedSourceSha256", sourceHash, false}, {"from", source, false}, {"to", target, false}}},
	}
)

// readOperation reads the operation at Pos into d.op. In a legacy plan that is
// a bare modify value.
func (d *decoder) readOperation(legacy bool) {
	op := &d.op
	*op = operation{start: d.Pos, extensions: op.extensions[:0], edits: op.edits[:0], editExtensions: op.editExtensions[:0], order: op.order[:0]}
	if legacy {
		op.form = modifyForm
		d.readValue()
	} else {
		d.readKindAndValue()
	}
	op.end = d.Pos
}

func (d *decoder) readKindAndValue() {
	op := &d.op
	hasValue, skipped := false, 0
	more := d.enter(plan.ErrInvalidPlan, "an operation", '{', levelOperation)
	if more && !d.generalOnly && d.Literal(`"kind":"modify","value":`) {
		op.form, hasValue = modifyForm, true
		d.Peek()
		d.readValue()
		more = d.Next('}')
	}
	for ; more; more = d.Next('}') {
		switch name, offset := d.Name(); {
		case string(name) == "kind" && op.form == nil:
			op.form = d.readKind(name)
		case string(name) == "value" && !hasValue && op.form != nil:
			hasValue = true
			d.readValue()
		case string(name) == "value" && !hasValue:
			// The kind decides which of the value's members are extensions.
			hasValue, skipped = true, d.Pos
			d.Skip()
		case string(name) == "kind" || string(name) == "value":
			d.Repeated(name, offset)
		default:
			d.failf(plan.ErrInvalidPlan, offset, `an operation has only "kind" and "value"; move %s into the value`, safetext.Quote(name))
		}
	}
	switch {
	case op.form == nil:
		d.missing(plan.ErrInvalidPlan, op.start, "the operation", "kind")
	case !hasValue:
		d.missing(plan.ErrInvalidPlan, op.start, "the operation", "value")
	case skipped > 0:
		end := d.Pos
		d.Seek(skipped)
		d.readValue()
		d.Seek(end)
	}
}

func (d *decoder) readKind(name []byte) *form {
	start := d.Pos
	kind := d.text(plan.ErrInvalidPlan, name).Value(d.Data)
	for _, form := range forms {
		if string(form.kind) == string(kind) {
			return form
		}
	}
	d.failf(plan.ErrInvalidPlan, start, "the kind %s is unknown; it must be one of %v", safetext.Quote(kind), plan.Kinds())
	return nil
}

func (d *decoder) readValue() {
	op, start := &d.op, d.Pos
	var seen uint
	for more := d.enter(plan.ErrInvalidPlan, "an operation's value", '{', levelValue); more; more = d.Next('}') {
		name, offset := d.Name()
		i := 0
		for i < len(op.form.members) && op.form.members[i].name != string(name) {
			i++
		}
		if i == len(op.form.members) {
			op.extensions = append(op.extensions, d.readExtension(name, offset, levelValue))
			continue
		}
		if seen&(1<<i) != 0 {
			d.Repeated(name, offset)
		}
		seen |= 1 << i
		switch role := op.form.members[i].role; role {
		case edits:
			d.readEdits()
		case permissions:
			d.readPermissions()
		default:
			op.texts[role] = d.text(plan.ErrInvalidPlan, name)
		}
	}
	d.sort(op.extensions)
	for i, member := range op.form.members {
		if seen&(1<<i) == 0 && !member.optional {
			d.missing(plan.ErrInvalidPlan, start, "the "+string(op.form.kind), member.name)
		}
	}
}

func (d *decoder) readPermissions() {
	seen := false
	for more := d.enter(plan.ErrInvalidPlan, `"permissions"`, '{', levelEdits); more; more = d.Next('}') {
		switch name, offset := d.Name(); {
		case string(name) != "executable":
			d.failf(plan.ErrInvalidPlan, offset, `"permissions" has only the member "executable"; remove %s`, safetext.Quote(name))
		case seen:
			d.Repeated(name, offset)
		case d.Literal("true"):
			d.op.executable = true
		case !d.Literal("false"):
			d.failf(plan.ErrInvalidPlan, d.Pos, `"executable" must be a boolean, found %s`, d.typeAt(d.Pos))
		}
		seen = true
	}
}
