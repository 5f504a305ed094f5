package decode

import (
	"encoding/binary"
	"math/bits"
	"strconv"

	"wvbatch/internal/scan"
)

func (d *decoder) writeOperation(asLegacy bool) {
	op := &d.op
	if !asLegacy {
		d.out.Literal(`{"kind":"`)
		d.out.Literal(string(op.form.kind))
		d.out.Literal(`","value":`)
	}
	w := objectWriter{d: d, extensions: op.extensions}
	for _, member := range op.form.members {
		switch {
		case member.role < textCount:
			w.text(member.name, op.texts[member.role])
		case member.role == edits && len(op.edits) > 0:
			w.member(member.name)
			d.writeEdits()
		case member.role == permissions && op.executable:
			w.member(member.name)
			d.out.Literal(`{"executable":true}`)
		}
	}
	w.close()
	if !asLegacy {
		d.out.Literal("}")
	}
}

func (d *decoder) writeEdits() {
	separator := byte('[')
	for i := range d.op.edits {
		d.out.Buf = append(d.out.Buf, separator)
		separator = ','
		e := &d.op.edits[i]
		extensions := d.op.editExtensions[e.extensionsFrom:e.extensionsTo]
		if e.isBrief() && !d.generalOnly && (len(extensions) == 0 || string(extensions[0].Name) > "startLine") {
			d.out.Buf = e.appendBrief(d.out.Buf, d.Data)
			w := objectWriter{d: d, extensions: extensions, opened: true}
			w.close()
		} else {
			d.writeEdit(e, extensions)
		}
		d.out.Spill()
	}
	d.out.Literal("]")
}

// isBrief reports whether the edit's strings can be copied into the buffer as they are.
func (e *edit) isBrief() bool {
	return max(e.before.Form, e.after.Form, e.provenance.Form) < scan.Irregular && e.before.End-e.before.Start+e.after.End-e.after.Start < 1024
}

// appendBrief appends the edit up to the end of its last known member.
func (e *edit) appendBrief(out, data []byte) []byte {
	out = append(append(out, `{"after":"`...), data[e.after.Start:e.after.End]...)
	out = append(append(out, `","before":"`...), data[e.before.Start:e.before.End]...)
	out = appendInteger(append(out, `","endChar":`...), e.end.Char())
	out = appendInteger(append(out, `,"endLine":`...), e.end.Line())
	out = append(append(out, `,"provenance":"`...), data[e.provenance.Start:e.provenance.End]...)
	out = appendInteger(append(out, `","startChar":`...), e.start.Char())
	return appendInteger(append(out, `,"startLine":`...), e.start.Line())
}

func (d *decoder) writeEdit(e *edit, extensions []extension) {
	w := objectWriter{d: d, extensions: extensions}
	w.text("after", e.after)
	w.text("before", e.before)
	w.number("endChar", e.end.Char())
	w.number("endLine", e.end.Line())
	w.text("provenance", e.provenance)
	w.number("startChar", e.start.Char())
	w.number("startLine", e.start.Line())
	w.close()
}

// appendInteger looks a short number up. Making its digits would branch on
// their count, which changes from one edit to the next.
func appendInteger(out []byte, n uint32) []byte {
	if n >= uint32(len(decimals)) {
		return strconv.AppendUint(out, uint64(n), 10)
	}
	out = binary.LittleEndian.AppendUint32(out, decimals[n])
	return out[:len(out)-bits.LeadingZeros32(decimals[n])/8]
}

// decimals holds the digits of each number, the first in the lowest byte.
var decimals = func() (table [10_000]uint32) {
	for n := range uint32(len(table)) {
		if table[n] = '0' + n%10; n >= 10 {
			front := table[n/10]
			table[n] = front | table[n]<<(32-bits.LeadingZeros32(front)&^7)
		}
	}
	return table
}()

// objectWriter writes an object's known members, which its caller gives in
// canonical order, and merges the sorted extensions in.
type objectWriter struct {
	d          *decoder
	extensions []extension
	opened     bool
}

// member writes up to the colon after a known name.
func (w *objectWriter) member(name string) {
	for len(w.extensions) > 0 && string(w.extensions[0].Name) < name {
		w.extension()
	}
	w.separate()
	w.d.out.Buf = append(append(append(w.d.out.Buf, '"'), name...), '"', ':')
}

func (w *objectWriter) text(name string, value scan.Text) {
	w.member(name)
	w.d.out.Text(w.d.Data, value)
}

func (w *objectWriter) number(name string, value uint32) {
	w.member(name)
	w.d.out.Buf = appendInteger(w.d.out.Buf, value)
}

func (w *objectWriter) extension() {
	w.separate()
	w.d.writeExtension(&w.extensions[0])
	w.extensions = w.extensions[1:]
}

func (w *objectWriter) separate() {
	if w.opened {
		w.d.out.Literal(",")
	} else {
		w.d.out.Literal("{")
	}
	w.opened = true
}

func (w *objectWriter) close() {
	for len(w.extensions) > 0 {
		w.extension()
	}
	if !w.opened {
		w.d.out.Literal("{")
	}
	w.d.out.Literal("}")
}
