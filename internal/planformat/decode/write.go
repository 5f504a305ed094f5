package decode

import (
	"slices"
	"strconv"

	"wvbatch/internal/planformat/scan"
	"wvbatch/plan"
)

// operationWriter writes the canonical form of an operation that was checked.
type operationWriter struct {
	out  *output
	op   *operation
	bare bool // write only the value, as a legacy plan does

	decimals *decimals
	template []byte
}

func (w *operationWriter) write() {
	op, out := w.op, w.out
	if !w.bare {
		out.Buf = append(append(append(out.Buf, `{"kind":"`...), op.form.kind...), `","value":`...)
	}
	value := objectWriter{out: out, extensions: op.extensions}
	for i := range op.form.members {
		// What changes nothing is left out.
		switch member := &op.form.members[i]; {
		case member.role < textCount && op.has(member.role):
			value.text(member.name, op.texts[member.role])
		case member.role == edits && len(op.edits) > 0 && !op.bytewise:
			value.member(member.name)
			w.writeEdits()
		case member.role == byteEdits && op.bytewise:
			value.member(member.name)
			w.writeByteEdits()
		case member.role == permissions && (op.executable || op.setsMode):
			value.member(member.name)
			out.Buf = append(strconv.AppendBool(append(out.Buf, `{"executable":`...), op.executable), '}')
		case member.role == symlink && op.symlink:
			value.member(member.name)
			out.Literal("true")
		}
	}
	value.close()
	if !w.bare {
		out.Literal("}")
	}
}

func (w *operationWriter) writeByteEdits() {
	separator := byte('[')
	for i := range w.op.edits {
		e := &w.op.edits[i]
		c := &w.op.changes[e.change]
		w.out.Buf = append(w.out.Buf, separator)
		separator = ','
		object := objectWriter{out: w.out, extensions: w.op.extensionsOf(c), edit: e.offset}
		object.text("after", c.after)
		object.text("before", c.before)
		object.member("offset")
		w.out.Buf = strconv.AppendUint(w.out.Buf, uint64(e.start), 10)
		object.close()
	}
	w.out.Literal("]")
}

func (w *operationWriter) writeEdits() {
	separator := byte('[')
	for edits := w.op.edits; len(edits) > 0; separator = ',' {
		alike := 1
		for alike < len(edits) && edits[alike].change == edits[0].change {
			alike++
		}
		if alike > 1 {
			w.writeRun(separator, edits[:alike])
		} else {
			w.out.Buf = append(w.out.Buf, separator)
			w.writeEdit(&edits[0])
			w.out.Spill()
		}
		edits = edits[alike:]
	}
	w.out.Literal("]")
}

func (w *operationWriter) writeEdit(e *edit) {
	if w.decimals == nil {
		w.decimals = sharedDecimals()
	}
	numbers := [4]uint32{e.end.Char(), e.end.Line(), e.start.Char(), e.start.Line()}
	c := &w.op.changes[e.change]
	if !w.isBrief(c) {
		w.writeAnyEdit(e, func(i int) { w.out.Buf = w.decimals.append(w.out.Buf, numbers[i]) })
		return
	}
	out := w.decimals.append(c.appendTexts(w.out.Buf, w.out.in.Data), numbers[0])
	out = w.decimals.append(append(out, `,"endLine":`...), numbers[1])
	out = w.decimals.append(c.appendProvenance(out, w.out.in.Data), numbers[2])
	w.out.Buf = w.decimals.append(append(out, `,"startLine":`...), numbers[3])
	w.closeBrief(e, c)
}

// writeAnyEdit calls number where each of the edit's numbers goes.
func (w *operationWriter) writeAnyEdit(e *edit, number func(index int)) {
	c := &w.op.changes[e.change]
	object := objectWriter{out: w.out, extensions: w.op.extensionsOf(c), edit: e.offset}
	object.text("after", c.after)
	object.text("before", c.before)
	object.member("endChar")
	number(0)
	object.member("endLine")
	number(1)
	object.text("provenance", c.provenance)
	object.member("startChar")
	number(2)
	object.member("startLine")
	number(3)
	object.close()
}

// isBrief reports whether a change's strings can be copied into the buffer as
// they are, with no extension between its members.
func (w *operationWriter) isBrief(c *change) bool {
	return max(c.before.Form, c.after.Form, c.provenance.Form) < scan.Irregular && c.before.End-c.before.Start+c.after.End-c.after.Start < 1024 &&
		!w.out.in.generalOnly && (c.extensionsFrom == c.extensionsTo || !sortsBefore(w.op.editExtensions[c.extensionsFrom].Name, "startLine"))
}

func (c *change) appendTexts(out, data []byte) []byte {
	out = append(append(out, `{"after":"`...), data[c.after.Start:c.after.End]...)
	out = append(append(out, `","before":"`...), data[c.before.Start:c.before.End]...)
	return append(out, `","endChar":`...)
}

func (c *change) appendProvenance(out, data []byte) []byte {
	out = append(append(out, `,"provenance":"`...), data[c.provenance.Start:c.provenance.End]...)
	return append(out, `","startChar":`...)
}

func (w *operationWriter) closeBrief(e *edit, c *change) {
	object := objectWriter{out: w.out, extensions: w.op.extensionsOf(c), edit: e.offset, opened: true}
	object.close()
}

// writeRun writes edits that share a change, whose text is made only once.
func (w *operationWriter) writeRun(separator byte, edits []edit) {
	out, counted := w.out, w.out.extensionBytes
	t := w.makeTemplate(&edits[0])
	if each := out.extensionBytes - counted; each > 0 && out.in.Err == nil {
		// Count up to the edit that passes the limit, if one does.
		more := min(int64(len(edits)-1), (out.in.limit(plan.MaxExtensionBytes)-out.extensionBytes)/each+1)
		out.countExtension(more*each, edits[more].offset)
	}
	const atOnce = 64
	for part := range slices.Chunk(edits, atOnce) {
		start := len(out.Buf)
		out.Buf = appendRun(out.Buf, out.in.Data, &t, part)
		out.Buf[start], separator = separator, ','
		out.Spill()
	}
}

func (w *operationWriter) makeTemplate(e *edit) (t template) {
	out, c := w.out, &w.op.changes[e.change]
	var cuts [len(t) + 1]int
	cuts[0] = len(out.Buf)
	cut := func(index int) { cuts[index+1] = len(out.Buf) }
	out.Hold(func() {
		out.Literal(",")
		if !w.isBrief(c) {
			w.writeAnyEdit(e, cut)
			return
		}
		out.Buf = c.appendTexts(out.Buf, out.in.Data)
		cut(0)
		out.Literal(`,"endLine":`)
		cut(1)
		out.Buf = c.appendProvenance(out.Buf, out.in.Data)
		cut(2)
		out.Literal(`,"startLine":`)
		cut(3)
		w.closeBrief(e, c)
	})
	cut(4)
	w.template = slices.Grow(append(w.template[:0], out.Buf[cuts[0]:]...), templateSlack)
	out.Buf = out.Buf[:cuts[0]]
	for i := range t {
		t[i] = w.template[cuts[i]-cuts[0] : cuts[i+1]-cuts[0]]
	}
	return t
}
