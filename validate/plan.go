package validate

import (
	"io"
	"iter"

	"wvbatch/internal/planformat/decode"
	"wvbatch/plan"
)

// Plan is a plan that passed validation. It cannot be changed, and several
// goroutines may use it at once, for any number of roots.
type Plan struct{ sealed }

type sealed = decode.Sealed

// Fingerprint returns the fingerprint as 64 lowercase hex digits.
func (p *Plan) Fingerprint() string { return decode.Open(p).Fingerprint }

// Summary describes a plan in numbers.
type Summary struct {
	Label                    string // the plan's "operation" member
	Operations, Edits        int
	Completeness             plan.Completeness // "" if the plan makes no claim
	Uncertainties, Omissions int
	// Unproven says that a legacy plan calls itself COMPLETE and gives no proof.
	Unproven bool
}

// Summary describes the plan.
func (p *Plan) Summary() Summary {
	inner := decode.Open(p)
	return Summary{inner.Label, len(inner.Operations), inner.Edits, inner.Completeness, inner.Uncertainties, inner.Omissions, inner.Unproven}
}

// Operations yields the operations in the plan's order, each a [plan.Modify],
// [plan.Create], [plan.Delete] or [plan.Rename] that the caller may keep. Only one
// is read at a time, so a plan need not fit in memory. An error, which means that
// a large plan's temporary file cannot be read, ends the sequence.
func (p *Plan) Operations() iter.Seq2[plan.Operation, error] {
	return func(yield func(plan.Operation, error) bool) {
		inner := decode.Open(p)
		var reader decode.Reader
		for i := range inner.Operations {
			op, err := reader.Operation(inner, i)
			if err != nil {
				yield(nil, &plan.Error{Code: plan.ErrIO, Phase: plan.PhaseOpen, OperationIndex: &i, Err: err, Message: "the plan cannot be read again: " + err.Error()})
				return
			}
			if !yield(op, nil) {
				return
			}
		}
	}
}

// WriteCanonical writes the RFC 8785 bytes that the fingerprint covers.
func (p *Plan) WriteCanonical(w io.Writer) error { return decode.Open(p).Write(w, false) }

// WriteLegacy writes the plan, createdAt included, as canonical JSON in
// [plan.LegacySchema]. Unless the plan is in a Weavatrix format and every
// operation is a modify, it writes nothing and fails with [plan.ErrNotTextOnly].
func (p *Plan) WriteLegacy(w io.Writer) error { return decode.Open(p).Write(w, true) }
