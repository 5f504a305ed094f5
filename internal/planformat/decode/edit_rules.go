package decode

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/text/textedit"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

func (r *operationRules) checkEdits() {
	op := r.op
	r.plan.Edits += len(op.edits)
	r.within(plan.MaxPlanEdits, int64(r.plan.Edits), plan.ErrPlanTooLarge, op.start, "the plan has too many edits")
	first := textedit.At(1, 0)
	if op.bytewise {
		first = 0
	}
	// An edit that follows the one before it, with the same change, needs no more.
	reached := first
	checked := int32(-1)
	inOrder := true
	for i, edits := 0, op.edits; i < len(edits); i++ {
		e := &edits[i]
		if e.start < reached || e.end < e.start || e.change != checked {
			r.checkEdit(i, first)
			if r.Err != nil {
				return
			}
			checked, inOrder = e.change, inOrder && e.start >= reached
		}
		reached = e.end
	}
	if inOrder {
		return
	}
	op.sortEdits()
	for i := 1; i < len(op.order) && r.Err == nil; i++ {
		earlier, later := op.order[i-1], op.order[i]
		if start, end := op.edits[later].start, op.edits[earlier].end; start < end {
			r.failEdit(int(later), plan.ReasonOverlappingEdits, "edit %d starts at %s, before edit %d ends at %s; merge them into one",
				later, op.describe(start), earlier, op.describe(end))
		}
	}
}

func (r *operationRules) checkEdit(i int, first textedit.Position) {
	e := &r.op.edits[i]
	switch c := &r.op.changes[e.change]; {
	case e.start < first || e.end < first:
		r.failEdit(i, plan.ReasonInvalidEdit, "an edit is on line 0; lines count from 1")
	case e.end < e.start:
		r.failEdit(i, plan.ReasonInvalidEdit, "an edit starts at %s and ends before that, at %s", e.start, e.end)
	case sameText(r.Data, c.before, c.after):
		r.failEdit(i, plan.ReasonInvalidEdit, `an edit has equal "before" and "after"; leave it out`)
	case !r.op.bytewise && !proven(c.provenance.Value(r.Data)):
		r.failEdit(i, plan.ReasonUnprovenEdit, "an edit has the provenance %s; only %s, %s, %s and %s may be applied",
			words.Quote(c.provenance.Value(r.Data)), plan.ExactLSP, plan.Resolved, plan.Extracted, plan.LexicalExact)
	}
}

func (r *operationRules) failEdit(index int, reason plan.Reason, format string, args ...any) {
	err := r.failf(plan.ErrBasePlanInvalid, r.op.edits[index].offset, format, args...)
	err.Reason = reason
	err.EditIndex = new(index)
}

func (op *operation) describe(p textedit.Position) string {
	if op.bytewise {
		return fmt.Sprint("byte ", uint64(p))
	}
	return p.String()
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

func sameText(data []byte, a, b scan.Text) bool {
	if a.Form != scan.Irregular && b.Form != scan.Irregular {
		return bytes.Equal(data[a.Start:a.End], data[b.Start:b.End])
	}
	var bufferA, bufferB [128]byte // spares short texts an allocation
	return bytes.Equal(scan.Unescape(bufferA[:0], data[a.Start:a.End]), scan.Unescape(bufferB[:0], data[b.Start:b.End]))
}

func proven(provenance []byte) bool {
	switch plan.Provenance(provenance) {
	case plan.ExactLSP, plan.Resolved, plan.Extracted, plan.LexicalExact:
		return true
	}
	return false
}
