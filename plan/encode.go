package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"wvbatch/internal/canon"
)

// MarshalJSON writes the plan as one line of JSON. It does not validate: text
// that is not UTF-8 is written as it is, for validation to refuse, where
// encoding/json would silently replace it.
func (p Plan) MarshalJSON() ([]byte, error) {
	e := new(encoder)
	e.object(p.Extensions, func() {
		e.text("schemaVersion", Schema)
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
	})
}

func (c Create) encode(e *encoder) {
	e.object(c.Extensions, func() {
		e.text("path", c.Path)
		e.text("contents", c.Contents)
		if e.member("permissions", c.Executable) {
			e.out = append(e.out, `{"executable":true}`...)
		}
	})
}

func (d Delete) encode(e *encoder) {
	e.object(d.Extensions, func() {
		e.text("path", d.Path)
		e.text("expectedSha256", d.SHA256)
	})
}

func (r Rename) encode(e *encoder) {
	e.object(r.Extensions, func() {
		e.text("from", r.From)
		e.text("to", r.To)
		e.text("expectedSourceSha256", r.SHA256)
		list(e, "edits", r.Edits, Edit.encode)
	})
}

func (d Edit) encode(e *encoder) {
	e.object(d.Extensions, func() {
		e.number("startLine", int64(d.StartLine))
		e.number("startChar", int64(d.StartChar))
		e.number("endLine", int64(d.EndLine))
		e.number("endChar", int64(d.EndChar))
		e.text("before", d.Before)
		e.text("after", d.After)
		e.text("provenance", string(d.Provenance))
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

// encoder builds the JSON of a plan and keeps the first error.
type encoder struct {
	out        []byte
	extensions Extensions // of the object being written
	err        *Error
}

func (e *encoder) object(extensions Extensions, members func()) {
	outer := e.extensions
	e.extensions = extensions
	e.out = append(e.out, '{')
	members()
	if len(extensions) > 0 {
		for _, name := range slices.Sorted(maps.Keys(extensions)) {
			e.extension(name, extensions[name])
		}
	}
	e.out = append(e.out, '}')
	e.extensions = outer
}

func (e *encoder) extension(name string, value json.RawMessage) {
	e.comma()
	e.out = append(canon.AppendString(e.out, name), ':')
	if !json.Valid(value) {
		e.fail(ErrJSONEncoding, "extension "+strconv.Quote(name)+" is not one JSON value; encode it with json.Marshal")
	}
	for _, c := range value {
		if c != '\n' && c != '\r' { // in valid JSON these can only be layout
			e.out = append(e.out, c)
		}
	}
}

// member reserves a name of the format, writes it if present, and returns present.
func (e *encoder) member(name string, present bool) bool {
	if _, taken := e.extensions[name]; taken {
		e.fail(ErrExtensionConflict, "extension "+strconv.Quote(name)+" has the name of a member of the format; set the struct's field instead")
	}
	if present {
		e.comma()
		e.out = append(append(append(e.out, '"'), name...), '"', ':')
	}
	return present
}

func (e *encoder) comma() {
	if last := e.out[len(e.out)-1]; last != '{' && last != '[' {
		e.out = append(e.out, ',')
	}
}

func (e *encoder) text(name, value string) {
	e.member(name, true)
	encodeString(value, e)
}

func (e *encoder) optionalText(name, value string) {
	if e.member(name, value != "") {
		encodeString(value, e)
	}
}

func (e *encoder) number(name string, value int64) {
	e.member(name, true)
	e.out = strconv.AppendInt(e.out, value, 10)
}

func (e *encoder) place(path string, subject *Subject) {
	e.optionalText("path", path)
	if e.member("subject", subject != nil) {
		e.object(subject.Extensions, func() {
			e.text("kind", subject.Kind)
			e.text("value", subject.Value)
		})
	}
}

func (e *encoder) fail(code Code, message string) {
	if e.err == nil {
		e.err = &Error{Code: code, Phase: PhaseValidate, Message: message}
	}
}

func encodeString(s string, e *encoder) { e.out = canon.AppendString(e.out, s) }

func list[T any](e *encoder, name string, items []T, encode func(T, *encoder)) {
	if !e.member(name, items != nil) {
		return
	}
	e.out = append(e.out, '[')
	for _, item := range items {
		// Left to itself, append would copy a large plan dozens of times.
		if cap(e.out)-len(e.out) < 1024 {
			e.out = slices.Grow(e.out, len(e.out)+1024)
		}
		e.comma()
		encode(item, e)
	}
	e.out = append(e.out, ']')
}
