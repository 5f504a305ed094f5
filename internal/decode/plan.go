package decode

import (
	"fmt"
	"slices"

	"wvbatch/internal/record"
	"wvbatch/internal/scan"
	"wvbatch/internal/textedit"
	"wvbatch/plan"
)

// Plan is a plan that passed validation. It is not changed afterwards.
type Plan struct {
	Fingerprint string
	Label       string
	Operations  []Operation
	Slots       []Slot // in portable path order
	Edits       int

	Completeness             plan.Completeness
	Uncertainties, Omissions int

	record  *record.Record
	options Options
	start   int // of the plan's object in the record
	legacy  bool
}

// Operation is an operation without its text.
type Operation struct {
	Kind       plan.Kind
	From, To   string   // the path read and the path written; "" for none
	Hash       [32]byte // of the file at From
	Executable bool
	Edits      int

	start, end int
}

// Size returns the length of the operation's JSON, which bounds its text.
func (op *Operation) Size() int64 { return int64(op.end - op.start) }

// Slot is one path, with the indexes of the operation that reads the file there
// and of the one that writes it, or -1.
type Slot struct {
	Path           string
	Reader, Writer int

	key string
}

// Operation returns the index of an operation that names the path.
func (s Slot) Operation() int {
	if s.Reader >= 0 {
		return s.Reader
	}
	return s.Writer
}

// Sealed carries a Plan through the public API without showing its fields.
type Sealed struct {
	plan *Plan
}

// Seal wraps a plan.
func Seal(p *Plan) *Sealed { return &Sealed{p} }

// Open returns the plan, or nil if s was not made by [Seal].
func (s *Sealed) Open() *Plan {
	if s == nil {
		return nil
	}
	return s.plan
}

// Text is what an operation writes: a create's contents, or sorted edits.
type Text struct {
	Contents []byte
	Edits    []textedit.Edit
}

// Reader reads operations again from their record. Its buffers serve one
// goroutine, and each result lasts until the next call.
type Reader struct {
	decoder   decoder
	json      []byte
	unescaped []byte
	edits     []textedit.Edit
}

// Read returns the text of operation i.
func (r *Reader) Read(p *Plan, i int) (Text, error) {
	data, err := p.record.Part(p.Operations[i].start, p.Operations[i].end, &r.json)
	if err != nil {
		return Text{}, err
	}
	d, op := &r.decoder, &r.decoder.op
	d.reset(data, nil, &p.options)
	if d.readOperation(p.legacy); d.Err != nil {
		return Text{}, fmt.Errorf("the plan's bytes changed after validation: %w", d.Err)
	}
	r.unescaped, r.edits = r.unescaped[:0], slices.Grow(r.edits[:0], len(op.edits))
	op.sortEdits()
	for index := range op.edits {
		if len(op.order) > 0 {
			index = int(op.order[index])
		}
		e := &op.edits[index]
		r.edits = append(r.edits, textedit.Edit{Start: e.start, End: e.end, Before: r.value(e.before), After: r.value(e.after), Index: index})
	}
	return Text{Contents: r.value(op.texts[contents]), Edits: r.edits}, nil
}

func (r *Reader) value(text scan.Text) []byte {
	raw := r.decoder.Data[text.Start:text.End]
	if text.Form == scan.Plain {
		return raw
	}
	start := len(r.unescaped)
	r.unescaped = scan.Unescape(slices.Grow(r.unescaped, len(raw)), raw)
	return r.unescaped[start:]
}

// Forget lets go of the last record.
func (r *Reader) Forget() {
	r.decoder.reset(nil, nil, nil)
	r.decoder.op.forget()
	clear(r.edits[:cap(r.edits)])
}
