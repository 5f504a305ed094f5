// Package edit makes a plan's operations from what a codemod has, byte ranges or
// a file's new contents, and carries operations out in memory. Its users never
// count lines or UTF-16 units.
//
// An operation has text edits if the file is UTF-8 before and after. Otherwise it
// has byte edits or whole contents, and its plan needs [plan.Plan.Extended].
package edit

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"wvbatch/internal/text/diff"
	"wvbatch/internal/text/textedit"
	"wvbatch/plan"
)

// Range replaces the bytes from Start up to End with Text.
type Range struct {
	Start, End int
	Text       string
}

// Contents returns the operation that turns the file at path from before into
// after, with small edits. If they are equal it fails with [plan.ErrNothingToChange].
func Contents(path string, before, after []byte) (plan.Modify, error) {
	var ranges []textedit.Range
	size := 0
	text := string(after)
	for _, e := range diff.Edits(string(before), text) {
		ranges = append(ranges, textedit.Range(e))
		size += e.End - e.Start + len(e.Text)
	}
	isText := utf8.Valid(before) && utf8.Valid(after)
	if !isText && size > len(after) {
		return plan.Modify{Path: path, SHA256: plan.Hash(before), Contents: &text}, nil
	}
	return modify(path, before, ranges, isText, plan.LexicalExact)
}

// Ranges returns the operation that makes replacements in the file at path, which
// holds source. They may come in any order, and insertions at one point keep
// theirs. provenance says how they were found.
//
// Ranges that overlap, leave the file or split a character of a UTF-8 file are
// errors. Those that change nothing are left out, and if none is left the error
// is [plan.ErrNothingToChange].
func Ranges(path string, source []byte, ranges []Range, provenance plan.Provenance) (plan.Modify, error) {
	order := make([]int, len(ranges))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Or(cmp.Compare(ranges[i].Start, ranges[j].Start), cmp.Compare(ranges[i].End, ranges[j].End))
	})
	sourceIsText := utf8.Valid(source)
	splits := func(offset int) bool { return sourceIsText && offset < len(source) && !utf8.RuneStart(source[offset]) }
	refuse := func(index int, code plan.Code, reason plan.Reason, why string) (plan.Modify, error) {
		return plan.Modify{}, &plan.Error{
			Code: code, Reason: reason, Phase: plan.PhaseValidate, Path: path, EditIndex: &index,
			Message: fmt.Sprintf("in %q, range %d, from byte %d to %d, %s", path, index, ranges[index].Start, ranges[index].End, why),
		}
	}
	var kept []textedit.Range
	isText := sourceIsText
	for n, i := range order {
		switch r := ranges[i]; {
		case r.Start < 0 || r.End < r.Start || r.End > len(source):
			return refuse(i, plan.ErrEditRejected, plan.ReasonPositionOutOfRange, fmt.Sprintf("is not a part of the file's %d bytes", len(source)))
		case splits(r.Start) || splits(r.End):
			return refuse(i, plan.ErrEditRejected, plan.ReasonPositionOutOfRange, "splits a character; count bytes, not characters")
		case n > 0 && r.Start < ranges[order[n-1]].End:
			return refuse(i, plan.ErrBasePlanInvalid, plan.ReasonOverlappingEdits, fmt.Sprintf("overlaps range %d; merge them into one", order[n-1]))
		case string(source[r.Start:r.End]) != r.Text:
			kept = append(kept, textedit.Range(r))
			isText = isText && utf8.ValidString(r.Text)
		}
	}
	return modify(path, source, kept, isText, provenance)
}

func modify(path string, source []byte, ranges []textedit.Range, isText bool, provenance plan.Provenance) (plan.Modify, error) {
	if len(ranges) == 0 {
		return plan.Modify{}, &plan.Error{Code: plan.ErrNothingToChange, Phase: plan.PhaseValidate, Path: path, Message: fmt.Sprintf("%q would stay as it is; leave it out of the plan", path)}
	}
	op := plan.Modify{Path: path, SHA256: plan.Hash(source)}
	if isText {
		op.Edits = textedit.PlanEdits(source, ranges, provenance)
	} else {
		op.ByteEdits = textedit.PlanByteEdits(source, ranges)
	}
	return op, nil
}
