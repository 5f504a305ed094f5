// Package decode checks a record against the plan contract and streams its
// canonical bytes into the fingerprint.
//
// A fast bracket count first outlines the top level, because members that sort
// before "operations" may follow it. Each member is then read once, in
// canonical order: checked, and written to the hash. One operation at a time is
// held, as spans of the record. The resulting [Plan] keeps a few words for each
// operation, and a [Reader] gets the rest from the record again.
package decode

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"sync"

	sha256 "github.com/minio/sha256-simd"

	"wvbatch/internal/canon"
	"wvbatch/internal/limittext"
	"wvbatch/internal/record"
	"wvbatch/internal/safetext"
	"wvbatch/internal/scan"
	"wvbatch/plan"
)

// Options are the rules that a record is held to.
type Options struct {
	Limits  plan.Limits
	Planner bool // the planner profile
}

// Job is a decoded record. Root is "." if the record names none, and "" if it
// is too broken to tell.
type Job struct {
	Root, ID string
	Plan     *Plan
}

// decoder holds the state of one record. Like the scanner's, its first error
// sticks and ends every loop.
type decoder struct {
	scan.Scanner
	options *Options
	out     canon.Writer
	digest  hash.Hash
	plan    *Plan
	// generalOnly turns the fast paths off, for tests to compare.
	generalOnly bool
	// extendedEdits says that the last file's edits had extensions, as the next's will.
	extendedEdits bool

	problem *plan.Error
	// The operation and the edit being read, or -1.
	opIndex, editIndex int
	op                 operation

	extensionBytes, extensionValues int64
	evidenceEntries, evidenceBytes  int64
	createdBytes                    int64
	highestOmitted                  omittedOperation
	spellings                       map[string]string // by portable key, of the paths in one array of evidence
}

var decoders = sync.Pool{New: func() any { return &decoder{digest: sha256.New()} }}

// run calls f with a decoder for the record, and returns its error.
func run(rec *record.Record, options *Options, f func(*decoder)) (err *plan.Error) {
	d := decoders.Get().(*decoder)
	rec.Use(func(data []byte, release func()) {
		d.reset(data, release, options)
		d.plan = &Plan{record: rec, options: *options}
		f(d)
		err = d.explain(rec)
	})
	d.reset(nil, nil, nil)
	d.op.forget()
	decoders.Put(d)
	return err
}

func (d *decoder) reset(data []byte, release func(), options *Options) {
	d.Reset(data, release)
	d.out.Reset(nil)
	*d = decoder{Scanner: d.Scanner, options: options, out: d.out, digest: d.digest, op: d.op, opIndex: -1, editIndex: -1}
}

// Record decodes a plan or a job. With an error, the job still has its root and
// id if they could be read.
func Record(rec *record.Record, options *Options) (job Job, err *plan.Error) {
	if rec.Err() != nil {
		return Job{}, rec.Err()
	}
	if err = run(rec, options, func(d *decoder) { job = d.record() }); err != nil {
		job.Plan = nil
		if fault, ok := err.Err.(*scan.Error); ok && fault.Fault <= scan.Truncated { //nolint:errorlint // set by explain, never wrapped
			job = Job{}
		}
	}
	return job, err
}

func (d *decoder) record() Job {
	if d.Peek() != '{' {
		d.failf(plan.ErrInvalidPlan, d.Pos, "a record must be an object, found %s; give one plan or job for each line", d.typeAt(d.Pos))
		return Job{}
	}
	var inner object
	top := d.outline(&inner)
	d.End()
	if top.find("schemaVersion") != nil {
		d.fingerprint(top)
		return Job{Root: ".", Plan: d.plan}
	}
	return d.job(top, inner)
}

func (d *decoder) job(top, inner object) Job {
	job := Job{Plan: d.plan}
	if root := top.find("root"); root != nil {
		if job.Root = d.jobText(root, plan.MaxPathBytes); job.Root == "" {
			d.failf(plan.ErrInvalidPlan, root.Start, `"root" is empty; name a directory, or leave the member out`)
		}
	}
	if id := d.present(top, "id"); id != nil {
		job.ID = d.jobText(id, plan.MaxLabelBytes)
	}
	if top.find("plan") == nil && top.find("error") == nil {
		d.failf(plan.ErrSchemaMismatch, top.start, `the record has neither "schemaVersion" nor "plan"; a plan says "schemaVersion":%q`, plan.Schema)
	}
	for i := range top.members {
		switch member := &top.members[i]; string(member.Name) {
		case "id", "root", "plan", "fingerprint":
		case "error":
			d.failf(plan.ErrProducerFailed, member.NameOffset, "the producer made no plan, and says %q; mend that and run it again", d.jobText(member, plan.MaxEvidenceBytes))
		default:
			d.failf(plan.ErrInvalidPlan, member.NameOffset, "a job has no member %s; it may have root, id, fingerprint and plan", safetext.Quote(member.Name))
		}
	}
	if d.Err != nil {
		return job
	}
	if job.Root == "" {
		job.Root = "."
	}
	if body := top.find("plan"); d.expect(plan.ErrInvalidPlan, `"plan"`, body.Start, '{') {
		d.fingerprint(inner)
	}
	if stated := top.find("fingerprint"); stated != nil {
		if want := d.jobText(stated, plan.MaxLabelBytes); want != d.plan.Fingerprint {
			d.failf(plan.ErrFingerprintMismatch, stated.Start, "the job expects the fingerprint %s, but its plan's is %s; the plan was changed, so review it again",
				safetext.Quote(want), d.plan.Fingerprint)
		}
	}
	return job
}

func (d *decoder) jobText(member *canon.Member, limit plan.Limit) string {
	d.Seek(member.Start)
	text := d.text(plan.ErrInvalidPlan, member.Name)
	d.within(limit, d.size(text, limit), plan.ErrPlanTooLarge, member.Start, "the text is too long")
	if d.Err != nil {
		return ""
	}
	return string(text.Value(d.Data))
}

func (d *decoder) fingerprint(body object) {
	d.digest.Reset()
	d.out.Reset(d.digest)
	d.out.Literal(plan.FingerprintAlgorithm + "\x00")
	d.body(body, false)
	_ = d.out.Flush() // a hash takes every write
	var sum [sha256.Size]byte
	d.plan.Fingerprint = hex.EncodeToString(d.digest.Sum(sum[:0]))
}

// Write writes the canonical bytes of the plan, or of its legacy form.
func (p *Plan) Write(w io.Writer, asLegacy bool) (err error) {
	problem := run(p.record, &p.options, func(d *decoder) {
		d.Seek(p.start)
		body := d.outline(nil)
		if asLegacy {
			d.requireLegacyForm(p, body)
		}
		if d.Err == nil {
			d.out.Reset(w)
			d.body(body, asLegacy)
			err = d.out.Flush()
		}
	})
	if problem != nil {
		return problem
	}
	return err
}

// explain returns the record's error, with its place.
func (d *decoder) explain(rec *record.Record) *plan.Error {
	if d.Err == nil {
		return nil
	}
	// Members are read out of order and the outline checks nothing, so a fault
	// in the JSON may have shown as something else. Past a limit, though, the
	// refusal must not wait for another pass.
	fault := d.Err
	if d.problem == nil || d.problem.Code != plan.ErrPlanTooLarge && d.problem.Code != plan.ErrEvidenceTooLarge {
		const jobLevel = 1
		if _, first := scan.Check(d.Data, int(d.limit(plan.MaxJSONDepth))+jobLevel, d.Release); first != nil {
			fault, d.problem = first, nil
		}
	}
	if d.problem == nil {
		d.problem = record.FromScan(fault, &d.options.Limits)
		d.problem.Err = fault
	}
	return rec.Locate(d.problem, fault.Offset)
}

// details are the fields of an error that is already recorded.
type details plan.Error

// failf records a broken rule. The caller may add to the result.
func (d *decoder) failf(code plan.Code, offset int, format string, args ...any) *details {
	if d.Err != nil {
		return new(details)
	}
	d.problem = &plan.Error{Code: code, Message: fmt.Sprintf(format, args...)}
	if d.opIndex >= 0 {
		d.problem.OperationIndex = new(d.opIndex)
	}
	if d.editIndex >= 0 {
		d.problem.EditIndex = new(d.editIndex)
	}
	d.Fail(scan.Syntax, offset, d.problem.Message)
	return (*details)(d.problem)
}

func (d *decoder) limit(limit plan.Limit) int64 { return d.options.Limits.Get(limit) }

func (d *decoder) within(limit plan.Limit, amount int64, code plan.Code, offset int, what string) {
	if amount > d.limit(limit) {
		d.failf(code, offset, "%s; %s", what, limittext.Explain(d.options.Limits, limit))
	}
}

// size returns a text's length, or more where that too is within a limit.
func (d *decoder) size(text scan.Text, limit plan.Limit) int64 {
	if raw := int64(text.End - text.Start); raw <= d.limit(limit) {
		return raw
	}
	return int64(scan.UnescapedLen(d.Data[text.Start:text.End]))
}

func (d *decoder) isNull(member *canon.Member) bool {
	return bytes.Equal(d.Data[member.Start:member.End], []byte("null"))
}
