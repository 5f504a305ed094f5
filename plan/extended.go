package plan

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf8"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/planformat/claim"
)

// NeedsExtended reports whether the operations are beyond Weavatrix's format: one
// of them has a field, contents or a path that it cannot hold, or two conflict
// by its rules.
func (p Plan) NeedsExtended() bool {
	paths := make([]claim.Operation, 0, len(p.Operations))
	for _, op := range p.Operations {
		if op == nil {
			continue
		}
		named := op.paths()
		if !op.portable() || named.From != "" && portable.Check(named.From) != nil || named.To != "" && portable.Check(named.To) != nil {
			return true
		}
		paths = append(paths, named)
	}
	_, conflict := claim.Slots(claim.Portable, len(paths), func(i int) claim.Operation { return paths[i] })
	return conflict != nil
}

func (m Modify) paths() claim.Operation { return claim.Operation{From: m.Path, To: m.Path} }
func (c Create) paths() claim.Operation { return claim.Operation{To: c.Path} }
func (d Delete) paths() claim.Operation { return claim.Operation{From: d.Path} }
func (r Rename) paths() claim.Operation { return claim.Operation{From: r.From, To: r.To} }

func (m Modify) portable() bool {
	return len(m.ByteEdits) == 0 && m.Contents == nil && m.Executable == nil && !m.Symlink
}

func (c Create) portable() bool { return !c.Symlink && utf8.ValidString(c.Contents) }
func (d Delete) portable() bool { return !d.Symlink }

func (r Rename) portable() bool {
	return len(r.ByteEdits) == 0 && r.Contents == nil && r.Executable == nil && !r.Symlink
}

// extendedMember is like member, for a name that only the extended format has.
// In Weavatrix's it would be an extension, and silently do nothing.
func (e *encoder) extendedMember(name string, present bool) bool {
	if !e.extended && present {
		e.fail(ErrInvalidPlan, "an operation needs "+strconv.Quote(name)+", which "+Schema+" does not have; set the plan's Extended field")
	}
	return e.extended && e.member(name, present)
}

func (e *encoder) symlink(is bool) {
	if e.extendedMember("symlink", is) {
		e.out = append(e.out, "true"...)
	}
}

// change writes what the extended format adds to a modify and a rename.
func (e *encoder) change(edits []ByteEdit, contents *string, executable *bool) {
	if e.extendedMember("byteEdits", len(edits) > 0) {
		array(e, edits, ByteEdit.encode)
	}
	if e.extended {
		e.contents(contents)
	} else {
		e.extendedMember("contents", contents != nil)
	}
	if e.extendedMember("permissions", executable != nil) {
		e.out = append(strconv.AppendBool(append(e.out, `{"executable":`...), *executable), '}')
	}
}

// contents writes text as a string, and other bytes in base64 where the format has that.
func (e *encoder) contents(contents *string) {
	binary := e.extended && contents != nil && (strings.Contains(*contents, "\x00") || !utf8.ValidString(*contents))
	if e.member("contents", contents != nil && !binary) {
		encodeString(*contents, e)
	}
	if e.extendedMember("contentsBase64", binary) {
		e.base64(*contents)
	}
}

func (e *encoder) base64(data string) {
	e.out = append(e.out, '"')
	var piece [3 << 10]byte // whole groups of three bytes need no padding
	for len(data) > 0 {
		n := copy(piece[:], data)
		e.out = base64.StdEncoding.AppendEncode(e.out, piece[:n])
		data = data[n:]
	}
	e.out = append(e.out, '"')
}

func (b ByteEdit) encode(e *encoder) {
	e.object(b.Extensions, func() {
		e.member("offset", true)
		e.out = strconv.AppendInt(e.out, b.Offset, 10)
		e.member("before", true)
		e.base64(b.Before)
		e.member("after", true)
		e.base64(b.After)
	})
}
