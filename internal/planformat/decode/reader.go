package decode

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"

	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/text/textedit"
	"wvbatch/plan"
)

// Text is what an operation writes: whole contents, or sorted edits of one sort.
type Text struct {
	Contents  []byte
	Edits     []textedit.Edit
	ByteEdits []textedit.ByteEdit
}

// Reader reads operations again from their record. Its buffers serve one
// goroutine, and each result lasts until the next call.
type Reader struct {
	decoder   *decoder
	json      []byte
	decoded   []byte
	edits     []textedit.Edit
	byteEdits []textedit.ByteEdit
}

// load puts operation i into the decoder.
func (r *Reader) load(p *Plan, i int) (*operation, error) {
	entry := &p.Operations[i]
	data, err := p.record.Part(entry.start, entry.end, &r.json)
	var filesEntry span
	if p.format.legacy() && entry.text.len() > 0 && err == nil {
		var edited []byte
		edited, err = p.record.Part(entry.text.start, entry.text.end, new([]byte))
		data, filesEntry = slices.Concat(data, edited), span{len(data), len(data) + len(edited)}
	}
	if err != nil {
		return nil, err
	}
	if r.decoder == nil {
		r.decoder = newDecoder()
	}
	r.decoder.reset(data, nil, &p.options)
	r.decoded = r.decoded[:0]
	reader := &r.decoder.reader
	reader.format = p.format
	switch {
	case !p.format.legacy():
		reader.read()
	case entry.Kind == plan.KindModify:
		reader.readBare(&portableForms[modifyForm])
	case entry.Kind == plan.KindDelete:
		reader.readBare(&legacyDelete)
	default:
		reader.readBare(&legacyRename)
		reader.convertRename(filesEntry)
	}
	if reader.Err != nil {
		return nil, fmt.Errorf("the plan's bytes changed after validation: %w", reader.Err)
	}
	return &reader.op, nil
}

// Read returns the text of operation i.
func (r *Reader) Read(p *Plan, i int) (Text, error) {
	op, err := r.load(p, i)
	if err != nil {
		return Text{}, err
	}
	r.edits, r.byteEdits = r.edits[:0], r.byteEdits[:0]
	if !op.bytewise {
		r.edits = slices.Grow(r.edits, len(op.edits))
	}
	op.sortEdits()
	var before, after []byte
	for index, last := 0, int32(-1); index < len(op.edits); index++ {
		at := index
		if len(op.order) > 0 {
			at = int(op.order[index])
		}
		e := &op.edits[at]
		if e.change != last {
			c := &op.changes[e.change]
			before = r.value(c.before, op.bytewise)
			after = r.value(c.after, op.bytewise)
			last = e.change
		}
		if op.bytewise {
			r.byteEdits = append(r.byteEdits, textedit.ByteEdit{Offset: int64(e.start), Before: before, After: after, Index: at})
		} else {
			r.edits = append(r.edits, textedit.Edit{Start: e.start, End: e.end, Before: before, After: after, Index: at})
		}
	}
	return Text{r.contents(op), r.edits, r.byteEdits}, nil
}

func (r *Reader) contents(op *operation) []byte {
	if op.has(contentsBase64) {
		return r.value(op.texts[contentsBase64], true)
	}
	return r.value(op.texts[contents], false)
}

func (r *Reader) value(text scan.Text, encoded bool) []byte {
	data := r.decoder.in.Data
	if text.Form == scan.Plain && !encoded {
		return data[text.Start:text.End]
	}
	start := len(r.decoded)
	r.decoded = appendValue(r.decoded, data, text, encoded)
	return r.decoded[start:]
}

// Operation returns operation i as package plan has it. The result is the caller's.
func (r *Reader) Operation(p *Plan, i int) (plan.Operation, error) {
	op, err := r.load(p, i)
	if err != nil {
		return nil, err
	}
	entry := &p.Operations[i]
	hash := hex.EncodeToString(entry.Hash[:])
	extensions := r.extensions(op.extensions)
	switch entry.Kind {
	case plan.KindCreate:
		return plan.Create{Path: entry.To, Contents: string(r.contents(op)), Executable: entry.Executable, Symlink: entry.Symlink, Extensions: extensions}, nil
	case plan.KindDelete:
		return plan.Delete{Path: entry.From, SHA256: hash, Symlink: entry.Symlink, Extensions: extensions}, nil
	}
	m := plan.Modify{Path: entry.From, SHA256: hash, Symlink: entry.Symlink, Extensions: extensions}
	m.Edits, m.ByteEdits = r.planEdits(op)
	if entry.Replaces {
		m.Contents = new(string(r.contents(op)))
	}
	if entry.SetsMode {
		m.Executable = new(entry.Executable)
	}
	if entry.Kind == plan.KindModify {
		return m, nil
	}
	return plan.Rename{
		From: entry.From, To: entry.To, SHA256: hash, Edits: m.Edits, ByteEdits: m.ByteEdits,
		Contents: m.Contents, Executable: m.Executable, Symlink: m.Symlink, Extensions: extensions,
	}, nil
}

func (r *Reader) planEdits(op *operation) (edits []plan.Edit, byteEdits []plan.ByteEdit) {
	var before, after, provenance string
	last := int32(-1)
	for _, e := range op.edits {
		c := &op.changes[e.change]
		if e.change != last {
			before = string(r.value(c.before, op.bytewise))
			after = string(r.value(c.after, op.bytewise))
			provenance = string(r.value(c.provenance, false))
			last = e.change
		}
		extensions := r.extensions(op.extensionsOf(c))
		if op.bytewise {
			byteEdits = append(byteEdits, plan.ByteEdit{Offset: int64(e.start), Before: before, After: after, Extensions: extensions})
			continue
		}
		edits = append(edits, plan.Edit{
			StartLine: e.start.Line(), StartChar: e.start.Char(), EndLine: e.end.Line(), EndChar: e.end.Char(),
			Before: before, After: after, Provenance: plan.Provenance(provenance), Extensions: extensions,
		})
	}
	return edits, byteEdits
}

func (r *Reader) extensions(list []extension) plan.Extensions {
	if len(list) == 0 {
		return nil
	}
	extensions := make(plan.Extensions, len(list))
	for _, e := range list {
		extensions[string(e.Name)] = bytes.Clone(r.decoder.in.Data[e.Start:e.End])
	}
	return extensions
}

// Forget lets go of the last record.
func (r *Reader) Forget() {
	if r.decoder != nil {
		r.decoder.forget()
	}
	clear(r.edits[:cap(r.edits)])
	clear(r.byteEdits[:cap(r.byteEdits)])
}
