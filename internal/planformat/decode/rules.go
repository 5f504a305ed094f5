package decode

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"wvbatch/internal/planformat/claim"
	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// operationRules holds each operation to the rules, and adds it to the plan.
type operationRules struct {
	*parser
	op   *operation
	plan *Plan

	createdBytes int64
	decoded      []byte // room for checking base64
}

func (r *operationRules) add() {
	op := r.op
	r.plan.Operations = append(r.plan.Operations, Operation{
		Kind: op.form.kind, Edits: len(op.edits), Symlink: op.symlink, Executable: op.executable, SetsMode: op.setsMode, span: op.span, text: op.filesEntry,
	})
	entry := &r.plan.Operations[len(r.plan.Operations)-1]
	r.checkPaths(entry)
	if r.Err != nil {
		return
	}
	if entry.Kind != plan.KindCreate {
		r.checkHash(entry)
	}
	r.checkContents(entry)
	r.checkEffect(entry)
	r.checkEdits()
	if r.problem != nil {
		r.problem.Path = cmp.Or(entry.From, entry.To)
		r.problem.Message = "in " + words.Quote(r.problem.Path) + ", " + r.problem.Message
	}
}

func (r *operationRules) checkPaths(entry *Operation) {
	if entry.Kind != plan.KindCreate {
		entry.From = r.path(r.op.texts[source], r.plan.format)
	}
	switch entry.Kind {
	case plan.KindModify:
		entry.To = entry.From
	case plan.KindCreate, plan.KindRename:
		entry.To = r.path(r.op.texts[target], r.plan.format)
		if entry.To == entry.From {
			r.failf(plan.ErrOperationConflict, entry.start, "%q is renamed to itself; leave the operation out, or use modify", entry.To).Path = entry.To
		}
	}
}

// checkContents checks the whole new contents, if the operation has them.
func (r *operationRules) checkContents(entry *Operation) {
	op := r.op
	switch plain, encoded := op.has(contents), op.has(contentsBase64); {
	case !plain && !encoded && entry.Kind == plan.KindCreate:
		r.missing(plan.ErrInvalidPlan, op.start, "the create", "contents")
		return
	case !plain && !encoded:
		return
	case plain && encoded || len(op.edits) > 0:
		r.failf(plan.ErrInvalidPlan, op.start, `the operation gives its result twice; keep one of "contents", "contentsBase64", "edits" and "byteEdits"`)
	}
	text := op.texts[contents]
	size := int64(0)
	entry.base64 = op.has(contentsBase64)
	if entry.base64 {
		text = op.texts[contentsBase64]
		size = r.base64Size("contentsBase64", text, &r.decoded)
	} else if raw := int64(text.End - text.Start); raw > r.limit(plan.MaxFileOutputBytes) || op.symlink || int64(len(r.Data)) > r.limit(plan.MaxPlanOutputBytes) {
		// Otherwise no limit is in reach, and counting would be wasted.
		size = int64(scan.UnescapedLen(r.Data[text.Start:text.End]))
	}
	entry.Replaces = entry.Kind != plan.KindCreate
	entry.text = span{text.Start, text.End}
	entry.escaped = text.Form != scan.Plain
	r.createdBytes += size
	r.within(plan.MaxFileOutputBytes, size, plan.ErrPlanTooLarge, text.Start-1, "the contents are too large")
	r.within(plan.MaxPlanOutputBytes, r.createdBytes, plan.ErrPlanTooLarge, text.Start-1, "the plan creates too many bytes")
	if !op.symlink {
		return
	}
	r.within(plan.MaxPathBytes, size, plan.ErrPlanTooLarge, text.Start-1, "the link's target is too long")
	if r.Err != nil {
		return
	}
	if link := appendValue(nil, r.Data, text, entry.base64); len(link) == 0 || bytes.IndexByte(link, 0) >= 0 {
		r.failf(plan.ErrInvalidPlan, text.Start-1, "a link's target cannot be empty or hold a zero byte; give the path that it points to")
	}
}

// checkEffect requires that the operation does something that its entry allows.
func (r *operationRules) checkEffect(entry *Operation) {
	switch {
	case entry.Symlink && (entry.Edits > 0 || entry.SetsMode || entry.Executable):
		r.failf(plan.ErrInvalidPlan, entry.start, `a link has no edits and no permissions; give its new target in "contents"`)
	case entry.Kind == plan.KindModify && entry.Edits == 0 && !entry.Replaces && !entry.SetsMode:
		r.failf(plan.ErrBasePlanInvalid, entry.start, "a modify has no edits; leave the operation out").Reason = plan.ReasonInvalidFile
	}
}

func (r *operationRules) checkHash(entry *Operation) {
	text := r.op.texts[sourceHash]
	digits := text.Value(r.Data)
	if decodeHash(&entry.Hash, digits) {
		return
	}
	const format = "the hash %s is not 64 lowercase hex digits; give the SHA-256 of the whole file"
	if entry.Kind == plan.KindModify {
		r.failf(plan.ErrBasePlanInvalid, text.Start-1, format, words.Quote(digits)).Reason = plan.ReasonInvalidFile
	} else {
		r.failf(plan.ErrInvalidPlan, text.Start-1, format, words.Quote(digits))
	}
}

// decodeHash takes eight digits at a time.
func decodeHash(hash *[32]byte, digits []byte) bool {
	if len(digits) != 2*len(hash) {
		return false
	}
	const each = 0x0101010101010101
	text := (*[64]byte)(digits)
	valid := uint64(each * 0x80)
	for i := 0; i < len(text); i += 8 {
		word := binary.BigEndian.Uint64(text[i:])
		// Adding 0x80-c to a byte below 0x80 sets its top bit if it is at least c.
		decimal := (word + each*(0x80-'0')) &^ (word + each*(0x80-'9'-1))
		letter := (word + each*(0x80-'a')) &^ (word + each*(0x80-'f'-1))
		valid &= (decimal | letter) &^ word
		value := word&(each*0xf) + word>>6&each*9
		value = (value | value>>4) & 0x00ff00ff00ff00ff
		value = (value | value>>8) & 0x0000ffff0000ffff
		binary.BigEndian.PutUint32(hash[i/2:], uint32(value|value>>16))
	}
	return valid == each*0x80
}

// checkConflicts holds the operations against each other, and makes the slots.
func (r *operationRules) checkConflicts() {
	if r.Err != nil {
		return
	}
	p := r.plan
	slots, conflict := claim.Slots(p.format.rules, len(p.Operations), func(i int) claim.Operation {
		return claim.Operation{From: p.Operations[i].From, To: p.Operations[i].To}
	})
	if conflict != nil {
		err := r.failf(plan.ErrOperationConflict, p.Operations[conflict.Operation].start, "%v", conflict)
		err.Path = conflict.Path
		err.OperationIndex = &conflict.Operation
	}
	p.Slots = slots
	r.within(plan.MaxPaths, int64(len(slots)), plan.ErrPlanTooLarge, p.start, "the plan has too many paths")
}
