package produce

// Telling that a plan will pass a limit, before it is built.

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// Size is the least that some changes take in a plan.
type Size struct{ Operations, Edits, Bytes int64 }

// leastEditBytes is what the names of an edit's members take.
const leastEditBytes = len(`{"startLine":,"startChar":,"endLine":,"endChar":,"before":"","after":"","provenance":""}`)

// Plus returns the size of both.
func (s Size) Plus(other Size) Size {
	return Size{s.Operations + other.Operations, s.Edits + other.Edits, s.Bytes + other.Bytes}
}

// CanEdit reports whether neither the file nor its path keeps an edit out of the plan.
func (d *Draft) CanEdit(file *File) bool { return d.SizeOf(file, []Edit{{Text: " "}}) != Size{} }

// SizeOf is that of a file's only edits, or nothing if they will be set aside.
func (d *Draft) SizeOf(file *File, edits []Edit) Size {
	change := Modify(file, edits...).AsBytes()
	if change.tidy(d.options.WeavatrixOnly) != nil {
		return Size{}
	}
	return change.size()
}

// size takes a tidy change. A sealed one no longer has its file, so only its counts are known.
func (c *Change) size() Size {
	s := Size{Operations: 1, Edits: int64(len(c.edits)), Bytes: int64(len(c.contents))}
	switch {
	case c.idle():
		return Size{}
	case c.sealed != nil || len(c.edits) == 0:
	case c.hasTextEdits():
		for _, edit := range c.edits {
			s.Bytes += int64(leastEditBytes + edit.End - edit.Start + len(edit.Text))
		}
	case c.symlink || c.rewritesBinary():
		s.Edits = 0 // it has new contents in their place
	}
	return s
}

// Limit returns what the plan is held to. How large it may be is for whoever applies it
// to say, so unless that is this process, only the limits that the user has set count.
func (d *Draft) Limit(limit plan.Limit) int64 {
	value := d.options.Limits.Get(limit)
	if isDefault := value == new(plan.Limits).Get(limit); isDefault && !d.options.AppliedHere && limit != plan.MaxJSONDepth {
		return math.MaxInt
	}
	return value
}

// Admit fails if a plan cannot have the file at path, which has some size and brings it to a total.
func (d *Draft) Admit(path string, size, total Size) error {
	switch {
	case size.Edits > d.Limit(plan.MaxFileEdits):
		return d.tooLarge(plan.MaxFileEdits, path, fmt.Sprintf("%q would have too many edits", path))
	case total.Operations > d.Limit(plan.MaxOperations):
		return d.tooLarge(plan.MaxOperations, "", "the plan would have too many operations")
	case total.Edits > d.Limit(plan.MaxPlanEdits):
		return d.tooLarge(plan.MaxPlanEdits, "", "the plan would have too many edits")
	case total.Bytes > d.Limit(plan.MaxRecordBytes):
		return d.tooLarge(plan.MaxRecordBytes, "", "the plan would be too long")
	}
	return nil
}

func (d *Draft) tooLarge(limit plan.Limit, path, what string) error {
	return &plan.Error{Code: plan.ErrPlanTooLarge, Phase: plan.PhaseValidate, Path: path, Message: what + "; " + words.Limit(d.options.Limits, limit)}
}

// admitAll sorts the changes, so that the same limit is passed first each time.
func (d *Draft) admitAll(changes []Change) error {
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.path(), b.path()) })
	var total Size
	for i := range changes {
		size := changes[i].size()
		total = total.Plus(size)
		if err := d.Admit(changes[i].path(), size, total); err != nil {
			return err
		}
	}
	return nil
}
