package decode

import (
	"bytes"
	"cmp"
	"slices"

	"wvbatch/internal/portable"
	"wvbatch/internal/safetext"
	"wvbatch/internal/scan"
	"wvbatch/plan"
)

// checkOperation holds d.op to the rules for one operation, and adds it to the plan.
func (d *decoder) checkOperation() {
	op := &d.op
	entry := Operation{Kind: op.form.kind, Executable: op.executable, Edits: len(op.edits), start: op.start, end: op.end}
	if entry.Kind != plan.KindCreate {
		entry.From = d.path(op.texts[source])
	}
	switch entry.Kind {
	case plan.KindModify:
		entry.To = entry.From
	case plan.KindCreate, plan.KindRename:
		entry.To = d.path(op.texts[target])
	}
	if d.Err != nil {
		return
	}
	if entry.Kind == plan.KindCreate {
		d.checkContents(op.texts[contents])
	} else {
		d.checkHash(&entry)
		d.checkEdits()
	}
	if d.problem != nil {
		d.problem.Path = cmp.Or(entry.From, entry.To)
		d.problem.Message = "in " + safetext.Quote(d.problem.Path) + ", " + d.problem.Message
	}
	d.plan.Operations = append(d.plan.Operations, entry)
}

func (d *decoder) path(text scan.Text) string {
	d.within(plan.MaxPathBytes, d.size(text, plan.MaxPathBytes), plan.ErrUnsafePath, text.Start, "the path is too long")
	if d.Err != nil {
		return ""
	}
	path := string(text.Value(d.Data))
	if err := portable.Check(path); err != nil {
		d.failf(plan.ErrUnsafePath, text.Start-1, "the path %s is refused: %v; use a portable path below the root, with / between its segments",
			safetext.Quote(path), err).Path = path
	}
	return path
}

func (d *decoder) checkContents(text scan.Text) {
	size := d.size(text, plan.MaxFileOutputBytes)
	d.within(plan.MaxFileOutputBytes, size, plan.ErrPlanTooLarge, text.Start-1, "the contents are too large")
	if int64(len(d.Data)) > d.limit(plan.MaxPlanOutputBytes) {
		d.createdBytes += int64(scan.UnescapedLen(d.Data[text.Start:text.End]))
		d.within(plan.MaxPlanOutputBytes, d.createdBytes, plan.ErrPlanTooLarge, text.Start-1, "the plan creates too many bytes")
	}
}

func (d *decoder) checkHash(entry *Operation) {
	text := d.op.texts[sourceHash]
	digits := text.Value(d.Data)
	if decodeHash(&entry.Hash, digits) {
		return
	}
	const format = "the hash %s is not 64 lowercase hex digits; give the SHA-256 of the whole file"
	if entry.Kind == plan.KindModify {
		d.failf(plan.ErrBasePlanInvalid, text.Start-1, format, safetext.Quote(digits)).Reason = plan.ReasonInvalidFile
	} else {
		d.failf(plan.ErrInvalidPlan, text.Start-1, format, safetext.Quote(digits))
	}
}

// hexValues has 0x10 plus the value of each lowercase hex digit.
var hexValues = func() (table [256]byte) {
	for value, digit := range "0123456789abcdef" {
		table[digit] = 0x10 | byte(value)
	}
	return table
}()

func decodeHash(hash *[32]byte, digits []byte) bool {
	if len(digits) != 2*len(hash) {
		return false
	}
	valid := byte(0x10)
	for i := range hash {
		high, low := hexValues[digits[2*i]], hexValues[digits[2*i+1]]
		hash[i] = high<<4 | low&0xf
		valid &= high & low
	}
	return valid != 0
}

func (d *decoder) checkEdits() {
	op := &d.op
	if len(op.edits) == 0 && op.form == modifyForm {
		d.failf(plan.ErrBasePlanInvalid, op.start, "a modify has no edits; leave the operation out").Reason = plan.ReasonInvalidFile
	}
	d.plan.Edits += len(op.edits)
	d.within(plan.MaxPlanEdits, int64(d.plan.Edits), plan.ErrPlanTooLarge, op.start, "the plan has too many edits")
	for i := 0; i < len(op.edits) && d.Err == nil; i++ {
		switch e := &op.edits[i]; {
		case e.start.Line() == 0 || e.end.Line() == 0:
			d.failEdit(i, plan.ReasonInvalidEdit, "an edit is on line 0; lines count from 1")
		case e.end < e.start:
			d.failEdit(i, plan.ReasonInvalidEdit, "an edit starts at %s and ends before that, at %s", e.start, e.end)
		case d.sameText(e.before, e.after):
			d.failEdit(i, plan.ReasonInvalidEdit, `an edit has equal "before" and "after"; leave it out`)
		case !proven(e.provenance.Value(d.Data)):
			d.failEdit(i, plan.ReasonUnprovenEdit, "an edit has the provenance %s; only %s, %s, %s and %s may be applied",
				safetext.Quote(e.provenance.Value(d.Data)), plan.ExactLSP, plan.Resolved, plan.Extracted, plan.LexicalExact)
		}
	}
	op.sortEdits()
	for i := 1; i < len(op.order) && d.Err == nil; i++ {
		earlier, later := op.order[i-1], op.order[i]
		if start, end := op.edits[later].start, op.edits[earlier].end; start < end {
			d.failEdit(int(later), plan.ReasonOverlappingEdits, "edit %d starts at %s, before edit %d ends at %s; merge them into one", later, start, earlier, end)
		}
	}
}

// sortEdits fills in op.order, unless each edit follows the one before it.
func (op *operation) sortEdits() {
	inOrder := true
	for i := 1; i < len(op.edits) && inOrder; i++ {
		inOrder = op.edits[i-1].end <= op.edits[i].start
	}
	if inOrder {
		return
	}
	for i := range op.edits {
		op.order = append(op.order, int32(i))
	}
	slices.SortFunc(op.order, func(i, j int32) int {
		a, b := &op.edits[i], &op.edits[j]
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end), cmp.Compare(i, j))
	})
}

func (d *decoder) failEdit(index int, reason plan.Reason, format string, args ...any) {
	err := d.failf(plan.ErrBasePlanInvalid, d.op.edits[index].offset, format, args...)
	err.Reason, err.EditIndex = reason, new(index)
}

func (d *decoder) sameText(a, b scan.Text) bool {
	if a.Form != scan.Irregular && b.Form != scan.Irregular {
		return bytes.Equal(d.Data[a.Start:a.End], d.Data[b.Start:b.End])
	}
	var bufferA, bufferB [128]byte // spares short texts an allocation
	return bytes.Equal(scan.Unescape(bufferA[:0], d.Data[a.Start:a.End]), scan.Unescape(bufferB[:0], d.Data[b.Start:b.End]))
}

func proven(provenance []byte) bool {
	switch plan.Provenance(provenance) {
	case plan.ExactLSP, plan.Resolved, plan.Extracted, plan.LexicalExact:
		return true
	}
	return false
}
