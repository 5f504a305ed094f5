package decode

import (
	"bytes"

	"wvbatch/internal/planformat/canon"
	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// A legacy plan is read as the refactor plan with a modify for each of its
// "files", and then its "renames" and its "deletes". The entry in "files" for a
// file that is moved becomes part of that rename.

var (
	legacyRename = form{plan.KindRename, []knownMember{{"from", source, required}, {"sha256", sourceHash, required}, {"to", target, required}}}
	legacyDelete = form{plan.KindDelete, []knownMember{{"path", source, required}, {"sha256", sourceHash, required}}}
)

func isLegacyList(name []byte) bool { return string(name) == "renames" || string(name) == "deletes" }

func (l *operationList) readLegacy(o object, files *canon.Member) {
	r := l.reader
	renames, deletes := l.present(o, "renames"), l.present(o, "deletes")
	sourcePath := func() []byte { return r.op.texts[source].Value(l.Data) }

	// moved holds the entry in "files" of each path that is moved, once it is found.
	// Both entries are read again later, so their extensions do not count yet.
	moved := map[string]span{}
	count := 0
	l.each(renames, `"renames"`, func() {
		count++
		l.opIndex = -1
		l.withinOperations(count)
		counted := r.extensions.values
		r.readBare(&legacyRename)
		moved[string(sourcePath())] = span{}
		r.extensions.values = counted
	})
	l.each(files, `"files"`, func() {
		counted := r.extensions.values
		r.readBare(&portableForms[modifyForm])
		if entry, moves := moved[string(sourcePath())]; moves && entry == (span{}) {
			moved[string(sourcePath())] = r.op.span
			r.extensions.values = counted
			return
		}
		l.accept()
		l.reserve(files)
	})
	l.each(renames, `"renames"`, func() {
		r.readBare(&legacyRename)
		from := string(sourcePath())
		r.convertRename(moved[from])
		delete(moved, from)
		l.accept()
	})
	l.each(deletes, `"deletes"`, func() {
		r.readBare(&legacyDelete)
		r.convert(&portableForms[deleteForm])
		l.accept()
	})
}

// convertRename adds an entry of "files", if there is one, to the entry of
// "renames" that was just read.
func (r *operationReader) convertRename(entry span) {
	if op := &r.op; entry != (span{}) {
		resume := r.Pos
		hash := op.texts[sourceHash]
		own := len(op.extensions)
		r.Seek(entry.start)
		op.form = &portableForms[modifyForm]
		op.seen = 0
		op.filesEntry = entry
		r.readMembers()
		r.Seek(resume)
		if r.Err == nil && !bytes.Equal(hash.Value(r.Data), op.texts[sourceHash].Value(r.Data)) {
			r.failf(plan.ErrInvalidPlan, hash.Start-1, `"renames" and "files" give two different hashes for %s; make the plan again`,
				words.Quote(op.texts[source].Value(r.Data)))
		}
		op.seen |= 1 << target
		r.sort(op.extensions[own:])
		canon.Sort(op.extensions)
		for i := 1; i < len(op.extensions); i++ {
			if e := &op.extensions[i]; scan.CompareNames(op.extensions[i-1].Name, e.Name) == 0 {
				r.failf(plan.ErrExtensionConflict, e.NameOffset, `a moved file has the extension %s in both "renames" and "files"; keep one`, words.Quote(e.Name))
			}
		}
	}
	r.convert(&portableForms[renameForm])
}

// convert gives the operation the form that it has in a refactor plan.
func (r *operationReader) convert(to *form) {
	r.op.form = to
	for _, e := range r.op.extensions {
		if to.find(e.Name) != nil {
			r.failf(plan.ErrExtensionConflict, e.NameOffset, "the extension %s has the name of a member of a %s; rename or remove it", words.Quote(e.Name), to.kind)
		}
	}
}

// requireLegacyForm fails unless the plan would mean the same as a legacy plan.
func requireLegacyForm(in *parser, p *Plan, o object) {
	if !p.Portable {
		in.failf(plan.ErrNotTextOnly, o.start, "a plan in %s has no legacy form; keep it as it is", plan.ExtendedSchema)
	}
	for i, op := range p.Operations {
		if op.Kind != plan.KindModify {
			in.failf(plan.ErrNotTextOnly, op.start, "only a plan that modifies files can be written as a legacy plan, and this is a %s; keep the plan as %s", op.Kind, plan.Schema).OperationIndex = new(i)
			return
		}
	}
	for _, member := range o.members {
		if !p.format.legacy() && (string(member.Name) == "files" || isLegacyList(member.Name)) {
			in.failf(plan.ErrExtensionConflict, member.NameOffset, "the extension %q would list operations in a legacy plan; rename it", member.Name)
		}
	}
}
