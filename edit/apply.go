package edit

import (
	"bytes"
	"fmt"
	"math"
	"unicode/utf8"

	"wvbatch/internal/digest"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/text/textedit"
	"wvbatch/plan"
	"wvbatch/validate"
)

// Apply returns the contents that an operation writes, given those of the file
// that it reads. A create reads none, and a delete writes nil. It holds the
// operation and the source to the same rules as a transaction does, but for the
// limits on their size.
func Apply(op plan.Operation, source []byte) ([]byte, error) {
	p, err := validated(op)
	if err != nil {
		return nil, err
	}
	entry := &p.Operations[0]
	refuse := func(code plan.Code, why string) *plan.Error {
		return &plan.Error{Code: code, Phase: plan.PhaseDryRun, Path: entry.From, Message: fmt.Sprintf("%q %s", entry.From, why)}
	}
	if entry.From != "" && digest.Sum(source) != entry.Hash {
		return nil, refuse(plan.ErrSourceHashMismatch, "does not have the hash that the operation names; make the operation again")
	}
	text, err := new(decode.Reader).Read(p, 0)
	if err != nil || entry.To == "" {
		return nil, err
	}
	var rejection *textedit.Rejection
	result := []byte{}
	switch {
	case entry.From == "" || entry.Replaces:
		result = bytes.Clone(text.Contents)
	case len(text.Edits) == 0:
		result, rejection = textedit.ApplyBytes(result, source, text.ByteEdits)
	case !utf8.Valid(source):
		return nil, refuse(plan.ErrNonUTF8Source, "is not UTF-8; use byte edits")
	default:
		result, rejection = textedit.Apply(result, source, text.Edits)
	}
	if rejection != nil {
		problem := refuse(plan.ErrEditRejected, fmt.Sprintf("does not fit edit %d, which %s", rejection.Index, rejection.Message))
		problem.Reason = rejection.Reason
		problem.EditIndex = &rejection.Index
		return nil, problem
	}
	return result, nil
}

func validated(op plan.Operation) (*decode.Plan, error) {
	var options validate.Options
	for _, limit := range plan.AllLimits() {
		if limit != plan.MaxJSONDepth && limit != plan.MaxExtensionDepth {
			_ = options.Limits.Set(limit, math.MaxInt/2) // any positive value is allowed
		}
	}
	draft := plan.Plan{Operation: "apply", Operations: []plan.Operation{op}}
	draft.Extended = draft.NeedsExtended()
	p, err := validate.Struct(&draft, options)
	return decode.Open(p), err
}
