package decode

import (
	"wvbatch/internal/input/record"
	"wvbatch/internal/planformat/claim"
	"wvbatch/plan"
)

// Plan is a plan that passed validation. It is not changed afterwards.
type Plan struct {
	Fingerprint string
	Label       string
	Operations  []Operation
	Slots       []Slot // one for each path, by portable key and then by path
	Edits       int
	// Portable says that the plan came in a Weavatrix format.
	Portable bool

	Completeness plan.Completeness
	// Unproven says that the plan is COMPLETE only by its planner's word.
	Unproven                 bool
	Uncertainties, Omissions int

	record  *record.Record
	options Options
	format  *format
	start   int // of the plan's object in the record
}

// Operation is an operation without its text.
type Operation struct {
	Kind     plan.Kind
	From, To string   // the path read and the path written; "" for none
	Hash     [32]byte // of the file at From
	Edits    int      // of either sort

	Symlink bool // the entry is a link, and its contents are its target
	// Executable is the mode of a create, and of another kind if SetsMode is set.
	Executable, SetsMode bool
	Replaces             bool // a modify or rename that has whole new contents

	escaped, base64 bool // how the contents are spelled
	span
	// text is the inside of the contents' string, or the entry in "files" that
	// holds the edits of a legacy rename.
	text span
}

// Size returns a bound on the operation's text: the length of its JSON.
func (op *Operation) Size() int64 { return int64(max(op.len(), op.text.len())) }

// Slot is one path, with the operations that read and write it.
type Slot = claim.Slot

// Sealed carries a Plan through the public API. A type that embeds it gains no
// exported field or method, and only [Open] gets the plan out again.
type Sealed struct{ plan *Plan }

func (s Sealed) open() *Plan { return s.plan }

// Seal wraps a plan.
func Seal(p *Plan) Sealed { return Sealed{p} }

// Open returns the plan in a *validate.Plan, or nil if it has none.
func Open[T interface{ open() *Plan }](holder *T) *Plan {
	if holder == nil {
		return nil
	}
	return (*holder).open()
}
