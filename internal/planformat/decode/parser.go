package decode

import (
	"fmt"

	"wvbatch/internal/input/record"
	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// parser is a scanner that knows the limits, and keeps the first broken rule.
type parser struct {
	scan.Scanner
	options *Options
	limits  []int64 // of options, by plan.Limit
	// generalOnly turns the fast paths off, for tests to compare.
	generalOnly bool

	problem *plan.Error
	// The operation and the edit that an error is about, or -1.
	opIndex, editIndex int
}

func (p *parser) reset(data []byte, release func(), options *Options) {
	p.Reset(data, release)
	if options != nil && options != p.options {
		p.limits = p.limits[:0]
		for limit := range plan.MaxCodeBytes + 1 { // the later ones are a transaction's
			p.limits = append(p.limits, options.Limits.Get(limit))
		}
	}
	p.options = options
	p.problem = nil
	p.opIndex = -1
	p.editIndex = -1
}

// details are the fields of an error that is already recorded.
type details plan.Error

// failf records a broken rule. The caller may add to the result.
func (p *parser) failf(code plan.Code, offset int, format string, args ...any) *details {
	if p.Err != nil {
		return new(details)
	}
	p.problem = &plan.Error{Code: code, Message: fmt.Sprintf(format, args...)}
	if p.opIndex >= 0 {
		p.problem.OperationIndex = new(p.opIndex)
	}
	if p.editIndex >= 0 {
		p.problem.EditIndex = new(p.editIndex)
	}
	p.Fail(scan.Syntax, offset, p.problem.Message)
	return (*details)(p.problem)
}

func (p *parser) missing(code plan.Code, offset int, owner, name string) {
	p.failf(code, offset, "%s lacks the member %q; add it, in that spelling and case", owner, name)
}

// explain returns the record's error, with its place.
func (p *parser) explain(rec *record.Record) *plan.Error {
	if p.Err == nil {
		return nil
	}
	// Members are read out of order and the outline checks nothing, so a fault
	// in the JSON may have shown as something else. Past a limit, though, the
	// refusal must not wait for another pass.
	fault := p.Err
	if p.problem == nil || p.problem.Code != plan.ErrPlanTooLarge && p.problem.Code != plan.ErrEvidenceTooLarge {
		const jobLevel = 1
		if _, first := scan.Check(p.Data, int(p.limit(plan.MaxJSONDepth))+jobLevel, p.Release); first != nil {
			fault, p.problem = first, nil
		}
	}
	if p.problem == nil {
		p.problem = record.FromScan(fault, &p.options.Limits)
		p.problem.Err = fault
	}
	return rec.Locate(p.problem, fault.Offset)
}

func (p *parser) limit(limit plan.Limit) int64 { return p.limits[limit] }

func (p *parser) within(limit plan.Limit, amount int64, code plan.Code, offset int, what string) {
	if amount > p.limits[limit] {
		p.exceeded(limit, code, offset, what)
	}
}

func (p *parser) exceeded(limit plan.Limit, code plan.Code, offset int, what string) {
	p.failf(code, offset, "%s; %s", what, words.Limit(p.options.Limits, limit))
}

func (p *parser) withinDepth(level int) {
	p.within(plan.MaxJSONDepth, int64(level), plan.ErrPlanTooLarge, p.Pos, "objects and arrays are nested too deeply")
}

func (p *parser) withinExtensionValues(count int64, offset int) {
	p.within(plan.MaxExtensionValues, count, plan.ErrPlanTooLarge, offset, "the plan's extensions hold too many values")
}

// size returns a text's length, or more where that too is within a limit.
func (p *parser) size(text scan.Text, limit plan.Limit) int64 {
	if raw := int64(text.End - text.Start); raw <= p.limit(limit) {
		return raw
	}
	return int64(scan.UnescapedLen(p.Data[text.Start:text.End]))
}

// path holds a text to a format's rules for paths.
func (p *parser) path(text scan.Text, f *format) string {
	p.within(plan.MaxPathBytes, p.size(text, plan.MaxPathBytes), plan.ErrUnsafePath, text.Start, "the path is too long")
	if p.Err != nil {
		return ""
	}
	path := string(text.Value(p.Data))
	if err := f.checkPath(path); err != nil {
		advice := "use a path below the root, with / between its segments"
		if extendedFormat.checkPath(path) == nil {
			advice = "use a portable path, or the format " + plan.ExtendedSchema
		}
		p.failf(plan.ErrUnsafePath, text.Start-1, "the path %s is refused: %v; %s", words.Quote(path), err, advice).Path = path
	}
	return path
}
