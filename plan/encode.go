package plan

import (
	"strconv"

	"wvbatch/internal/planformat/canon"
)

// MarshalJSON writes the plan as one line of JSON. It does not validate: text
// that is not UTF-8 is written as it is, for validation to refuse, where
// encoding/json would silently replace it.
func (p Plan) MarshalJSON() ([]byte, error) {
	e := &encoder{out: make([]byte, 0, p.estimatedSize()), extended: p.Extended}
	schema := Schema
	if p.Extended {
		schema = ExtendedSchema
	}
	e.object(p.Extensions, func() {
		e.text("schemaVersion", schema)
		e.text("operation", p.Operation)
		e.optionalText("completeness", string(p.Completeness))
		e.optionalText("createdAt", p.CreatedAt)
		if e.member("graphRevision", p.GraphRevision != nil) {
			p.GraphRevision.encode(e)
		}
		if e.member("completenessProof", p.CompletenessProof != nil) {
			p.CompletenessProof.encode(e)
		}
		list(e, "uncertainReferences", p.UncertainReferences, Uncertainty.encode)
		list(e, "notModified", p.NotModified, Omission.encode)
		list(e, "warnings", p.Warnings, encodeString)
		e.optionalText("followUp", p.FollowUp)
		e.optionalText("syntaxCheck", p.SyntaxCheck)
		list(e, "operations", p.Operations, encodeOperation)
	})
	if e.err != nil {
		return nil, e.err
	}
	return e.out, nil
}

// estimatedSize spares a large plan from being copied as its JSON grows.
func (p Plan) estimatedSize() int {
	size := 1024
	for _, op := range p.Operations {
		var edits []Edit
		var contents *string
		switch op := op.(type) {
		case Modify:
			edits, contents = op.Edits, op.Contents
		case Rename:
			edits, contents = op.Edits, op.Contents
		case Create:
			contents = &op.Contents
		}
		if contents != nil && p.Extended {
			size += len(*contents) * 4 / 3
		} else if contents != nil {
			size += len(*contents) * 9 / 8
		}
		size += 256
		for i := range edits {
			size += 128 + len(edits[i].Before) + len(edits[i].After)
		}
	}
	return size
}

func encodeOperation(op Operation, e *encoder) {
	if op == nil {
		e.out = append(e.out, "null"...)
		return
	}
	e.object(nil, func() {
		e.text("kind", string(op.Kind()))
		e.member("value", true)
		op.encode(e)
	})
}

func (m Modify) encode(e *encoder) {
	e.object(m.Extensions, func() {
		e.text("path", m.Path)
		e.text("sha256", m.SHA256)
		list(e, "edits", m.Edits, Edit.encode)
		e.change(m.ByteEdits, m.Contents, m.Executable)
		e.symlink(m.Symlink)
	})
}

func (c Create) encode(e *encoder) {
	e.object(c.Extensions, func() {
		e.text("path", c.Path)
		e.contents(&c.Contents)
		e.symlink(c.Symlink)
		if e.member("permissions", c.Executable) {
			e.out = append(e.out, `{"executable":true}`...)
		}
	})
}

func (d Delete) encode(e *encoder) {
	e.object(d.Extensions, func() {
		e.text("path", d.Path)
		e.text("expectedSha256", d.SHA256)
		e.symlink(d.Symlink)
	})
}

func (r Rename) encode(e *encoder) {
	e.object(r.Extensions, func() {
		e.text("from", r.From)
		e.text("to", r.To)
		e.text("expectedSourceSha256", r.SHA256)
		list(e, "edits", r.Edits, Edit.encode)
		e.change(r.ByteEdits, r.Contents, r.Executable)
		e.symlink(r.Symlink)
	})
}

func (d Edit) encode(e *encoder) {
	e.object(d.Extensions, func() {
		if len(d.Extensions) > 0 {
			for _, name := range []string{"startLine", "startChar", "endLine", "endChar", "before", "after", "provenance"} {
				e.member(name, false)
			}
		}
		out := strconv.AppendUint(append(e.out, `"startLine":`...), uint64(d.StartLine), 10)
		out = strconv.AppendUint(append(out, `,"startChar":`...), uint64(d.StartChar), 10)
		out = strconv.AppendUint(append(out, `,"endLine":`...), uint64(d.EndLine), 10)
		out = strconv.AppendUint(append(out, `,"endChar":`...), uint64(d.EndChar), 10)
		out = canon.AppendString(append(out, `,"before":`...), d.Before)
		out = canon.AppendString(append(out, `,"after":`...), d.After)
		e.out = canon.AppendString(append(out, `,"provenance":`...), string(d.Provenance))
	})
}

func (r Revision) encode(e *encoder) {
	if r.ID == "" {
		e.out = append(e.out, "null"...)
		return
	}
	encodeString(r.ID, e)
}

func (p Proof) encode(e *encoder) {
	e.object(p.Extensions, func() {
		e.member("scope", true)
		e.object(p.Scope.Extensions, func() {
			e.text("kind", p.Scope.Kind)
			e.text("value", p.Scope.Value)
			list(e, "roots", p.Scope.Roots, encodeString)
			list(e, "languages", p.Scope.Languages, encodeString)
		})
		e.member("planner", true)
		e.object(p.Planner.Extensions, func() {
			e.text("name", p.Planner.Name)
			e.text("version", p.Planner.Version)
			e.text("backend", p.Planner.Backend)
			e.optionalText("backendVersion", p.Planner.BackendVersion)
		})
	})
}

func (u Uncertainty) encode(e *encoder) {
	e.object(u.Extensions, func() {
		e.place(u.Path, u.Subject)
		e.member("file", false)
		e.optionalText("kind", u.Kind)
		e.optionalText("reason", u.Reason)
	})
}

func (o Omission) encode(e *encoder) {
	e.object(o.Extensions, func() {
		e.place(o.Path, o.Subject)
		if e.member("operationIndex", o.OperationIndex != nil) {
			e.out = strconv.AppendInt(e.out, int64(*o.OperationIndex), 10)
		}
		e.text("reason", o.Reason)
	})
}
