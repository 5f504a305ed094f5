package decode

import (
	"bytes"

	"wvbatch/internal/canon"
	"wvbatch/internal/portable"
	"wvbatch/internal/safetext"
	"wvbatch/internal/scan"
	"wvbatch/plan"
)

// field describes one known member of the evidence.
type field struct {
	// read checks the value at Pos, and writes it. The member is in an object at level.
	read     func(d *decoder, name []byte, level int)
	required bool
	// The fingerprint leaves out these spellings of absence.
	dropNull, dropEmpty bool
}

type fields map[string]field

// field checks and writes one member, as an extension if it is not known.
func (d *decoder) field(w *objectWriter, member *canon.Member, known fields, level int) {
	d.Seek(member.Start)
	f, ok := known[string(member.Name)]
	switch {
	case !ok:
		e := d.readExtension(member.Name, member.NameOffset, level)
		w.separate()
		d.writeExtension(&e)
	case f.dropNull && d.isNull(member), f.dropEmpty && d.isEmptyArray(member):
	default:
		w.separate()
		d.out.Name(member.Name)
		f.read(d, member.Name, level)
	}
}

func (d *decoder) isEmptyArray(member *canon.Member) bool {
	value := d.Data[member.Start:member.End]
	return value[0] == '[' && string(bytes.TrimLeft(value[1:], " \t\r\n")) == "]"
}

// present returns a member unless it is absent or null.
func (d *decoder) present(o object, name string) *canon.Member {
	if member := o.find(name); member != nil && !d.isNull(member) {
		return member
	}
	return nil
}

// evidenceObject checks and writes the object at Pos, which lies at level.
func (d *decoder) evidenceObject(what string, known fields, level int) object {
	d.Peek()
	d.withinDepth(level)
	if !d.expect(plan.ErrEvidenceMalformed, what, d.Pos, '{') {
		return object{}
	}
	o := d.outline(nil)
	w := objectWriter{d: d}
	for i := 0; i < len(o.members) && d.Err == nil; i++ {
		d.field(&w, &o.members[i], known, level)
	}
	w.close()
	missing := ""
	for name, f := range known {
		if f.required && o.find(name) == nil && (missing == "" || name < missing) {
			missing = name
		}
	}
	if missing != "" {
		d.missing(plan.ErrEvidenceMalformed, o.start, what, missing)
	}
	d.Seek(o.end)
	return o
}

func objectOf(known fields) func(*decoder, []byte, int) {
	return func(d *decoder, name []byte, level int) { d.evidenceObject(safetext.Quote(name), known, level+1) }
}

// evidenceText checks the string at Pos.
func (d *decoder) evidenceText(name []byte) scan.Text {
	d.Peek()
	start := d.Pos
	text := d.text(plan.ErrEvidenceMalformed, name)
	if text.Start == text.End {
		d.failf(plan.ErrEvidenceInvalid, start, "%s holds an empty string; say something, or leave it out", safetext.Quote(name))
	}
	d.evidenceBytes += int64(scan.UnescapedLen(d.Data[text.Start:text.End]))
	d.within(plan.MaxEvidenceBytes, d.evidenceBytes, plan.ErrEvidenceTooLarge, start, "the evidence holds too much text")
	return text
}

func (d *decoder) writeText(text scan.Text) {
	if d.Err == nil {
		d.out.Text(d.Data, text)
	}
}

func readText(d *decoder, name []byte, _ int) { d.writeText(d.evidenceText(name)) }

func readCode(d *decoder, name []byte, _ int) {
	text := d.evidenceText(name)
	d.within(plan.MaxCodeBytes, d.size(text, plan.MaxCodeBytes), plan.ErrEvidenceTooLarge, text.Start, "the code is too long")
	d.writeText(text)
}

func readPath(d *decoder, name []byte, _ int) {
	text := d.evidenceText(name)
	path := d.path(text)
	if d.spellings != nil && d.Err == nil {
		key := portable.Key(path)
		if other, seen := d.spellings[key]; seen && other != path {
			d.failf(plan.ErrEvidenceInvalid, text.Start-1, "%+q and %+q are one file where case or Unicode form is ignored; use one spelling", path, other).Path = path
		}
		d.spellings[key] = path
	}
	d.writeText(text)
}

// listOf reads an array in which no entry repeats. count, if given, gets its length.
func listOf(entry func(*decoder, []byte, int), count func(*Plan) *int) func(*decoder, []byte, int) {
	return func(d *decoder, name []byte, level int) {
		seen := map[[32]byte]int{}
		d.spellings = map[string]string{}
		d.out.Literal("[")
		for more := d.enter(plan.ErrEvidenceMalformed, safetext.Quote(name), '[', level+1); more; more = d.Next(']') {
			d.Peek()
			start, index := d.Pos, len(seen)
			d.evidenceEntries++
			d.within(plan.MaxEvidenceEntries, d.evidenceEntries, plan.ErrEvidenceTooLarge, start, "the evidence has too many entries")
			if index > 0 {
				d.out.Literal(",")
			}
			digest := d.out.Digest(func() { entry(d, name, level+1) })
			if first, repeated := seen[digest]; repeated {
				d.failf(plan.ErrEvidenceInvalid, start, "the entry equals entry %d; remove one, or add what tells them apart", first)
			}
			seen[digest] = index
		}
		d.out.Literal("]")
		d.spellings = nil
		if count != nil {
			*count(d.plan) = len(seen)
		}
	}
}
