package decode

import (
	"slices"

	"wvbatch/internal/canon"
	"wvbatch/internal/safetext"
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

// body checks a plan and writes its canonical bytes.
func (d *decoder) body(o object, asLegacy bool) {
	d.plan.start = o.start
	d.plan.legacy = d.isLegacy(o)
	listName := "operations"
	if d.plan.legacy {
		listName = "files"
		if clash := o.find("operations"); clash != nil {
			d.failf(plan.ErrExtensionConflict, clash.NameOffset, `a legacy plan lists "files", and cannot also have "operations"; rename that member`)
		}
	}
	label, list := d.require(o, plan.ErrInvalidPlan, "the plan", "operation"), d.require(o, plan.ErrInvalidPlan, "the plan", listName)
	if d.Err != nil {
		return
	}
	// The list sorts under the name that it is written with.
	schema, members := plan.Schema, o.members
	outName := "operations"
	if asLegacy {
		schema, outName = plan.LegacySchema, "files"
	}
	if outName != listName {
		members = slices.Clone(members)
		object{members: members}.find(listName).Name = []byte(outName)
		canon.Sort(members)
	}

	w := objectWriter{d: d}
	for i := 0; i < len(members) && d.Err == nil; i++ {
		member := &members[i]
		d.Seek(member.Start)
		switch {
		case member.Start == list.Start:
			w.member(outName)
			d.operations(listName, list.End, asLegacy)
		case member.Start == label.Start:
			d.label(&w, member)
		case string(member.Name) == "schemaVersion":
			w.member("schemaVersion")
			d.out.Buf = canon.AppendString(d.out.Buf, schema)
		case string(member.Name) == "createdAt":
			d.createdAt(&w, member, asLegacy)
		default:
			d.field(&w, member, planEvidence, levelPlan)
		}
	}
	w.close()
	d.checkEvidence(o)
	d.checkConflicts()
}

func (d *decoder) isLegacy(o object) bool {
	member := d.require(o, plan.ErrSchemaMismatch, "the plan", "schemaVersion")
	if member == nil {
		return false
	}
	d.Seek(member.Start)
	schema := d.text(plan.ErrSchemaMismatch, member.Name).Value(d.Data)
	if string(schema) != plan.Schema && string(schema) != plan.LegacySchema {
		d.failf(plan.ErrSchemaMismatch, member.Start, "the schema %s is unknown; this build reads %s and %s", safetext.Quote(schema), plan.Schema, plan.LegacySchema)
	}
	return string(schema) == plan.LegacySchema
}

func (d *decoder) require(o object, code plan.Code, owner, name string) *canon.Member {
	member := o.find(name)
	if member == nil {
		d.missing(code, o.start, owner, name)
	}
	return member
}

func (d *decoder) missing(code plan.Code, offset int, owner, name string) {
	d.failf(code, offset, "%s lacks the member %q; add it, in that spelling and case", owner, name)
}

func (d *decoder) label(w *objectWriter, member *canon.Member) {
	text := d.text(plan.ErrInvalidPlan, member.Name)
	if text.Start == text.End {
		d.failf(plan.ErrInvalidPlan, member.Start, `"operation" is empty; give the migration a label`)
	}
	d.within(plan.MaxLabelBytes, d.size(text, plan.MaxLabelBytes), plan.ErrPlanTooLarge, member.Start, "the label is too long")
	if d.Err == nil {
		d.plan.Label = string(text.Value(d.Data))
		w.text("operation", text)
	}
}

// operations reads, checks and writes the operations one by one.
func (d *decoder) operations(listName string, end int, asLegacy bool) {
	start := d.Pos
	d.out.Literal("[")
	for more := d.enter(plan.ErrInvalidPlan, `"`+listName+`"`, '[', levelOperations); more; more = d.Next(']') {
		d.opIndex = len(d.plan.Operations)
		d.Peek()
		d.within(plan.MaxOperations, int64(d.opIndex)+1, plan.ErrPlanTooLarge, d.Pos, "the plan has too many operations")
		d.readOperation(d.plan.legacy)
		if d.Err == nil {
			d.checkOperation()
		}
		if d.Err != nil {
			break
		}
		if d.opIndex > 0 {
			d.out.Literal(",")
		}
		d.writeOperation(asLegacy)
		// The sizes so far tell about how many are to come, which saves copying the list.
		if list := d.plan.Operations; len(list) == cap(list) && len(list) > 1 {
			d.plan.Operations = slices.Grow(list, min(8*len(list), max(end-d.Pos, 0)/((d.Pos-start)/len(list))+len(list)/4))
		}
	}
	d.out.Literal("]")
	if d.opIndex < 0 {
		d.failf(plan.ErrInvalidPlan, start, "%q is empty; a plan that changes nothing should be left out", listName)
	}
	d.opIndex = -1
}

func (d *decoder) requireLegacyForm(p *Plan, o object) {
	for i, op := range p.Operations {
		if op.Kind != plan.KindModify {
			d.failf(plan.ErrNotTextOnly, op.start, "a legacy plan can only modify files, and this is a %s; keep the plan as %s", op.Kind, plan.Schema).OperationIndex = new(i)
			return
		}
	}
	if clash := o.find("files"); clash != nil && !p.legacy {
		d.failf(plan.ErrExtensionConflict, clash.NameOffset, `the extension "files" has the name of a legacy plan's list; rename it`)
	}
}
