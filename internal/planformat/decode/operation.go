package decode

import (
	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// span is a part of a record.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// operation is the one operation that the decoder holds, as spans.
type operation struct {
	form *form
	scalars
	extensions []extension

	edits          []edit
	changes        []change
	editExtensions []extension
	// order lists the edits by position. It is empty if they stand that way.
	order []int32
}

// scalars is the part of an operation that is cleared, where the rest is reused.
type scalars struct {
	span
	filesEntry span // of a legacy rename with edits
	seen       uint // a bit for each role
	texts      [textCount]scan.Text

	executable, setsMode, symlink bool
	bytewise                      bool // the edits are byte edits
}

func (op *operation) has(r role) bool { return op.seen&(1<<r) != 0 }

// forget drops what points into a record, and buffers too large to keep.
func (op *operation) forget() {
	if cap(op.edits)+cap(op.changes)+cap(op.extensions)+cap(op.editExtensions) > 1<<15 {
		*op = operation{}
	}
	clear(op.extensions[:cap(op.extensions)])
	clear(op.editExtensions[:cap(op.editExtensions)])
}

// operationReader reads the operation at Pos into op. It checks only the names
// and types of members.
type operationReader struct {
	*parser
	extensions *extensionReader
	format     *format
	op         operation
	decoded    []byte // room for checking base64
}

func (r *operationReader) begin(f *form) {
	r.extensions.flat.Reset()
	op := &r.op
	op.form = f
	op.scalars = scalars{span: span{start: r.Pos}}
	op.extensions = op.extensions[:0]
	op.edits = op.edits[:0]
	op.changes = op.changes[:0]
	op.editExtensions = op.editExtensions[:0]
	op.order = op.order[:0]
}

// readBare reads a value that has no kind beside it, as in a legacy plan.
func (r *operationReader) readBare(f *form) {
	r.begin(f)
	r.readValue()
	r.op.end = r.Pos
}

func (r *operationReader) read() {
	r.begin(nil)
	op := &r.op
	hasValue, skipped := false, 0
	more := r.enter(plan.ErrInvalidPlan, "an operation", '{', levelOperation)
	if more && !r.generalOnly && r.Literal(`"kind":"modify","value":`) {
		op.form, hasValue = &r.format.forms[modifyForm], true
		r.readValue()
		more = r.Next('}')
	}
	for ; more; more = r.Next('}') {
		switch name, offset := r.Name(); {
		case string(name) == "kind" && op.form == nil:
			op.form = r.readKind(name)
		case string(name) == "value" && !hasValue && op.form != nil:
			hasValue = true
			r.readValue()
		case string(name) == "value" && !hasValue:
			// The kind decides which of the value's members are extensions.
			hasValue, skipped = true, r.Pos
			r.Skip()
		case string(name) == "kind" || string(name) == "value":
			r.Repeated(name, offset)
		default:
			r.failf(plan.ErrInvalidPlan, offset, `an operation has only "kind" and "value"; move %s into the value`, words.Quote(name))
		}
	}
	op.end = r.Pos
	switch {
	case op.form == nil:
		r.missing(plan.ErrInvalidPlan, op.start, "the operation", "kind")
	case !hasValue:
		r.missing(plan.ErrInvalidPlan, op.start, "the operation", "value")
	case skipped > 0:
		r.Seek(skipped)
		r.readValue()
		r.Seek(op.end)
	}
}

func (r *operationReader) readKind(name []byte) *form {
	start := r.Pos
	kind := r.text(plan.ErrInvalidPlan, name).Value(r.Data)
	for i := range r.format.forms {
		if f := &r.format.forms[i]; string(f.kind) == string(kind) {
			return f
		}
	}
	r.failf(plan.ErrInvalidPlan, start, "the kind %s is unknown; it must be one of %v", words.Quote(kind), plan.Kinds())
	return nil
}

func (r *operationReader) readValue() {
	r.readMembers()
	r.sort(r.op.extensions)
}

func (r *operationReader) readMembers() {
	r.Peek()
	op, start := &r.op, r.Pos
	more := r.enter(plan.ErrInvalidPlan, "an operation's value", '{', levelValue)
	if more && op.form.kind == plan.KindModify && !r.generalOnly && r.readUsualModify() {
		more = r.Next('}')
	}
	for ; more; more = r.Next('}') {
		name, offset := r.Name()
		member := op.form.find(name)
		if member == nil {
			op.extensions = append(op.extensions, r.extensions.read(name, offset, levelValue))
			continue
		}
		if op.has(member.role) {
			r.Repeated(name, offset)
		}
		op.seen |= 1 << member.role
		switch member.role {
		case edits:
			r.readEdits()
		case byteEdits:
			r.readByteEdits()
		case permissions:
			r.readPermissions()
		case symlink:
			op.symlink = r.boolean(name)
		default:
			op.texts[member.role] = r.text(plan.ErrInvalidPlan, name)
		}
	}
	for i := range op.form.members {
		if member := &op.form.members[i]; member.required && !op.has(member.role) {
			r.missing(plan.ErrInvalidPlan, start, "the "+string(op.form.kind), member.name)
		}
	}
}

func (r *operationReader) readPermissions() {
	seen := false
	for more := r.enter(plan.ErrInvalidPlan, `"permissions"`, '{', levelEdits); more; more = r.Next('}') {
		switch name, offset := r.Name(); {
		case string(name) != "executable":
			r.failf(plan.ErrInvalidPlan, offset, `"permissions" has only the member "executable"; remove %s`, words.Quote(name))
		case seen:
			r.Repeated(name, offset)
		default:
			r.op.executable = r.boolean(name)
		}
		seen = true
	}
	r.op.setsMode = seen && r.op.form.kind != plan.KindCreate
}
