package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"wvbatch/internal/planformat/canon"
)

// encoder builds the JSON of a plan and keeps the first error.
type encoder struct {
	out        []byte
	extended   bool       // the format is [ExtendedSchema]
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
	if e.member(name, items != nil) {
		array(e, items, encode)
	}
}

func array[T any](e *encoder, items []T, encode func(T, *encoder)) {
	e.out = append(e.out, '[')
	for _, item := range items {
		e.comma()
		encode(item, e)
	}
	e.out = append(e.out, ']')
}
