package decode

import (
	"slices"

	"wvbatch/internal/planformat/canon"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// The levels of nesting in a refactor plan.
const (
	levelPlan = iota + 1
	levelOperations
	levelOperation
	levelValue
	levelEdits
	levelEdit
)

// purpose says what a plan is written for.
type purpose uint8

const (
	asCanonical    purpose = iota
	forFingerprint         // the same, after the algorithm's name
	asLegacyPlan
)

// body checks the plan that o outlines, fills in p, and writes its canonical bytes.
func (d *decoder) body(p *Plan, o object, purpose purpose) {
	in := &d.in
	f := formatOf(in, o)
	p.start = o.start
	p.format = f
	p.Portable = f != &extendedFormat
	if clash := o.find("operations"); clash != nil && f.legacy() {
		in.failf(plan.ErrExtensionConflict, clash.NameOffset, `a legacy plan lists "files", and cannot also have "operations"; rename that member`)
	}
	label := in.require(o, plan.ErrInvalidPlan, "the plan", "operation")
	list := in.require(o, plan.ErrInvalidPlan, "the plan", f.list)
	if in.Err != nil {
		return
	}
	schema, listName := f.canonical, refactorFormat.list
	switch purpose {
	case forFingerprint:
		d.out.Literal(f.algorithm)
		d.out.Literal("\x00")
	case asLegacyPlan:
		schema, listName = legacyFormat.schema, legacyFormat.list
	}
	// The list sorts under the name that it is written with.
	members := o.members
	if listName != f.list {
		members = slices.Clone(members)
		object{members: members}.find(f.list).Name = []byte(listName)
		canon.Sort(members)
	}
	d.reader.format, d.writer.bare = f, purpose == asLegacyPlan
	d.evidence = evidence{parser: in, out: &d.out, extensions: &d.extensions, format: f}
	operations := operationList{parser: in, reader: &d.reader, writer: &d.writer, rules: operationRules{parser: in, op: &d.reader.op, plan: p}}

	w := objectWriter{out: &d.out}
	for i := 0; i < len(members) && in.Err == nil; i++ {
		member := &members[i]
		in.Seek(member.Start)
		switch {
		case member.Start == list.Start:
			w.member(listName)
			operations.read(o, list)
		case member.Start == label.Start:
			p.Label = readLabel(in, &w, member)
		case string(member.Name) == "schemaVersion":
			w.member("schemaVersion")
			d.out.Buf = append(append(append(d.out.Buf, '"'), schema...), '"')
		case string(member.Name) == "createdAt":
			d.evidence.createdAt(&w, member, purpose == asLegacyPlan)
		case f.legacy() && isLegacyList(member.Name): // read with "files"
		default:
			d.evidence.field(&w, member, planEvidence, levelPlan)
		}
	}
	w.close()
	d.evidence.conclude(o, p)
	operations.rules.checkConflicts()
}

func formatOf(in *parser, o object) *format {
	member := in.require(o, plan.ErrSchemaMismatch, "the plan", "schemaVersion")
	if member == nil {
		return &refactorFormat
	}
	in.Seek(member.Start)
	schema := in.text(plan.ErrSchemaMismatch, member.Name).Value(in.Data)
	for _, f := range formats {
		if string(schema) == f.schema {
			return f
		}
	}
	in.failf(plan.ErrSchemaMismatch, member.Start, "the schema %s is unknown; this build reads %s, %s and %s",
		words.Quote(schema), plan.Schema, plan.LegacySchema, plan.ExtendedSchema)
	return &refactorFormat
}

func readLabel(in *parser, w *objectWriter, member *canon.Member) string {
	text := in.text(plan.ErrInvalidPlan, member.Name)
	if text.Start == text.End {
		in.failf(plan.ErrInvalidPlan, member.Start, `"operation" is empty; give the migration a label`)
	}
	in.within(plan.MaxLabelBytes, in.size(text, plan.MaxLabelBytes), plan.ErrPlanTooLarge, member.Start, "the label is too long")
	if in.Err != nil {
		return ""
	}
	w.text("operation", text)
	return string(text.Value(in.Data))
}

// operationList reads, checks and writes a plan's operations one by one.
type operationList struct {
	*parser
	reader *operationReader
	rules  operationRules
	writer *operationWriter
}

func (l *operationList) read(o object, list *canon.Member) {
	p := l.rules.plan
	l.writer.out.Literal("[")
	if p.format.legacy() {
		l.readLegacy(o, list)
	} else {
		l.each(list, `"operations"`, func() {
			l.reader.read()
			l.accept()
			l.reserve(list)
		})
	}
	l.writer.out.Literal("]")
	if len(p.Operations) == 0 {
		l.failf(plan.ErrInvalidPlan, list.Start, "%q is empty; a plan that changes nothing should be left out", p.format.list)
	}
}

// each calls item at the start of each item of a list, which may be nil.
func (l *operationList) each(list *canon.Member, what string, item func()) {
	if list == nil {
		return
	}
	l.Seek(list.Start)
	for more := l.enter(plan.ErrInvalidPlan, what, '[', levelOperations); more; more = l.Next(']') {
		l.opIndex = len(l.rules.plan.Operations)
		l.Peek()
		l.withinOperations(l.opIndex + 1)
		item()
	}
	l.opIndex = -1
}

func (l *operationList) withinOperations(count int) {
	l.within(plan.MaxOperations, int64(count), plan.ErrPlanTooLarge, l.Pos, "the plan has too many operations")
}

// accept checks and writes the operation that was just read.
func (l *operationList) accept() {
	if l.Err == nil {
		l.rules.add()
	}
	if l.Err != nil {
		return
	}
	if l.opIndex > 0 {
		l.writer.out.Literal(",")
	}
	l.writer.write()
}

// reserve saves copying the plan's list as it grows: the sizes so far tell about
// how many operations are to come.
func (l *operationList) reserve(list *canon.Member) {
	p := l.rules.plan
	if n := len(p.Operations); n == cap(p.Operations) && n > 0 && l.Pos < list.End-1 {
		p.Operations = slices.Grow(p.Operations, 1+min(8*n, (list.End-l.Pos)/((l.Pos-list.Start)/n)+n/4))
	}
}
