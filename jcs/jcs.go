// Package jcs writes JSON in the canonical form of RFC 8785: no white space,
// names sorted by UTF-16 code units, and strings and numbers as ECMAScript
// prints them. It knows nothing of plans.
package jcs

import (
	"io"

	"wvbatch/internal/input/record"
	"wvbatch/internal/planformat/canon"
	"wvbatch/internal/planformat/scan"
	"wvbatch/plan"
)

// maxDepth bounds recursion, and the passes over nested objects.
const maxDepth = 1000

// Write writes the canonical form of one JSON value to w.
//
// It writes nothing, and returns a [*plan.Error], if the text is not JSON,
// repeats a name in an object, is not UTF-8, holds a lone surrogate or a number
// too large for a float64, or nests more than 1,000 deep.
func Write(w io.Writer, json []byte) error {
	start := record.Place{Line: 1}
	shape, fault := scan.Check(json, maxDepth, nil)
	switch {
	case fault != nil && fault.Fault == scan.TooDeep:
		err := &plan.Error{Code: plan.ErrPlanTooLarge, Message: fault.Message + "; at most 1,000 levels can be canonicalised"}
		return record.Locate(err, start, json, fault.Offset, nil)
	case fault != nil:
		return record.Locate(record.FromScan(fault, nil), start, json, fault.Offset, nil)
	case shape.Infinite >= 0:
		err := &plan.Error{Code: plan.ErrUnsafeNumber, Message: "the number is too large for a 64-bit float; write it as a string"}
		return record.Locate(err, start, json, shape.Infinite, nil)
	}
	var out canon.Writer
	out.Reset(w)
	out.Value(&scan.Scanner{Data: json}, shape.Start, shape.End, shape.Canonical)
	return out.Flush()
}
