// Package decode checks a record against the plan contract and streams its
// canonical bytes into the fingerprint.
//
// # Method
//
// A fast bracket count first outlines the top level, because members that sort
// before "operations" may follow it. Each member is then read once, in
// canonical order: checked, and written to the hash. One operation at a time is
// held, as spans of the record. The resulting [Plan] keeps a few words for each
// operation, and a [Reader] gets the rest from the record again.
//
// # Parts
//
// All parts share one parser, whose first error sticks and ends every loop, and
// one output. Each keeps the rest of its state to itself.
//
//	envelope.go     a plan, a job, or a note that there is no plan
//	body.go         the plan's members, in one of the formats of format.go
//	operation.go    reads an operation, and edit.go its edits
//	rules.go        checks it, and adds it to the plan
//	write.go        writes it
//	legacy.go       turns "files", "renames" and "deletes" into operations
//	evidence.go     the members that say how the plan came about
//	fingerprint.go  hashes the output, of one record or of many at once
package decode

import (
	"io"
	"sync"

	"wvbatch/internal/input/record"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// Options are the rules that a record is held to.
type Options struct {
	Limits  plan.Limits
	Planner bool // the planner profile
}

// decoder wires the parts together, and keeps their buffers between records.
type decoder struct {
	in           parser
	out          output
	extensions   extensionReader
	reader       operationReader
	writer       operationWriter
	evidence     evidence
	fingerprints fingerprinter
}

func newDecoder() *decoder {
	d := new(decoder)
	d.out.in = &d.in
	d.extensions.parser = &d.in
	d.reader.parser, d.reader.extensions = &d.in, &d.extensions
	d.writer.out, d.writer.op = &d.out, &d.reader.op
	d.fingerprints.out = &d.out
	return d
}

var decoders = sync.Pool{New: func() any { return newDecoder() }}

func (d *decoder) reset(data []byte, release func(), options *Options) {
	d.in.reset(data, release, options)
	d.out.Release = release
	d.out.extensionBytes = 0
	d.extensions.values = 0
}

// forget lets go of the last record.
func (d *decoder) forget() {
	d.reset(nil, nil, nil)
	d.out.Reset(nil)
	d.reader.op.forget()
}

// run calls f with the decoder set to the record, and returns its error.
func (d *decoder) run(rec *record.Record, options *Options, f func()) (err *plan.Error) {
	rec.Use(func(data []byte, release func()) {
		d.reset(data, release, options)
		f()
		err = d.in.explain(rec)
	})
	return err
}

// Records decodes each record into the envelope with its index.
func Records(envelopes []Envelope, records []*record.Record, options *Options) {
	d := decoders.Get().(*decoder)
	d.records(envelopes, records, options)
	d.forget()
	decoders.Put(d)
}

func (d *decoder) records(envelopes []Envelope, records []*record.Record, options *Options) {
	for i, rec := range records {
		e := &envelopes[i]
		*e = Envelope{Err: refusal(rec, options)}
		if e.Err != nil {
			continue
		}
		d.fingerprints.begin(rec.Len(), len(records)-1-i)
		err := d.run(rec, options, func() {
			if body, found := e.read(&d.in); found {
				e.Plan = &Plan{record: rec, options: *options}
				d.body(e.Plan, body, forFingerprint)
				e.readExpectation(&d.in)
			}
		})
		if err != nil {
			e.fail(err)
		}
		d.fingerprints.end(e.Plan)
	}
	d.fingerprints.flush()
	for i := range envelopes {
		envelopes[i].checkExpectation()
	}
}

// refusal returns why a record is not read at all, or nil.
func refusal(rec *record.Record, options *Options) *plan.Error {
	if int64(rec.Len()) > options.Limits.Get(plan.MaxRecordBytes) {
		return &plan.Error{Code: plan.ErrPlanTooLarge, Phase: plan.PhaseValidate, Message: "the record is too large; " + words.Limit(options.Limits, plan.MaxRecordBytes)}
	}
	return rec.Err()
}

// Write writes the canonical bytes of the plan, or of its legacy form.
func (p *Plan) Write(w io.Writer, asLegacy bool) (err error) {
	d := decoders.Get().(*decoder)
	problem := d.run(p.record, &p.options, func() {
		d.in.Seek(p.start)
		body := d.in.outline(nil)
		purpose := asCanonical
		if asLegacy {
			purpose = asLegacyPlan
			requireLegacyForm(&d.in, p, body)
		}
		if d.in.Err == nil {
			d.out.Reset(w)
			d.body(new(Plan), body, purpose)
			err = d.out.Flush()
		}
	})
	d.forget()
	decoders.Put(d)
	if problem != nil {
		return problem
	}
	return err
}
