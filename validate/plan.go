package validate

import (
	"io"

	"wvbatch/internal/decode"
	"wvbatch/plan"
)

// Plan is a plan that passed validation. It cannot be changed, and several
// goroutines may use it at once, for any number of roots.
type Plan decode.Sealed

func (p *Plan) open() *decode.Plan { return (*decode.Sealed)(p).Open() }

// Fingerprint returns the fingerprint as 64 lowercase hex digits.
func (p *Plan) Fingerprint() string { return p.open().Fingerprint }

// Summary describes a plan in numbers.
type Summary struct {
	Label                    string // the plan's "operation" member
	Operations, Edits        int
	Completeness             plan.Completeness // "" if the plan makes no claim
	Uncertainties, Omissions int
}

// Summary describes the plan.
func (p *Plan) Summary() Summary {
	inner := p.open()
	return Summary{inner.Label, len(inner.Operations), inner.Edits, inner.Completeness, inner.Uncertainties, inner.Omissions}
}

// WriteCanonical writes the RFC 8785 bytes that the fingerprint covers.
func (p *Plan) WriteCanonical(w io.Writer) error { return p.open().Write(w, false) }

// WriteLegacy writes the plan, createdAt included, as canonical JSON in
// [plan.LegacySchema]. Unless every operation is a modify, it writes nothing and
// fails with [plan.ErrNotTextOnly].
func (p *Plan) WriteLegacy(w io.Writer) error { return p.open().Write(w, true) }
