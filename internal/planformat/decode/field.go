package decode

import (
	"bytes"
	"slices"

	"wvbatch/internal/digest"
	"wvbatch/internal/fs/portable"
	"wvbatch/internal/planformat/canon"
	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// field describes one known member of the evidence.
type field struct {
	name     string
	read     readField
	presence presence
}

// readField checks the value at Pos, and writes it. The member is in an object at level.
type readField func(e *evidence, name []byte, level int)

// presence says whether a field may be absent, and which spelling of that the
// fingerprint leaves out.
type presence uint8

const (
	mandatory presence = iota
	dropNothing
	dropNull
	dropEmpty
)

// field checks and writes one member, as an extension if it is not known.
func (e *evidence) field(w *objectWriter, member *canon.Member, known []field, level int) {
	e.Seek(member.Start)
	switch i := slices.IndexFunc(known, func(f field) bool { return f.name == string(member.Name) }); {
	case i < 0:
		e.extensions.flat.Reset()
		unknown := e.extensions.read(member.Name, member.NameOffset, level)
		e.out.Buf = append(e.out.Buf, w.separator())
		e.out.extension(&unknown, member.NameOffset)
	case known[i].presence == dropNull && e.isNull(member), known[i].presence == dropEmpty && e.isEmptyArray(member):
	default:
		w.member(known[i].name)
		known[i].read(e, member.Name, level)
	}
}

func (e *evidence) isEmptyArray(member *canon.Member) bool {
	value := e.Data[member.Start:member.End]
	return value[0] == '[' && string(bytes.TrimLeft(value[1:], " \t\r\n")) == "]"
}

// object checks and writes the object at Pos, which lies at level.
func (e *evidence) object(what string, known []field, level int) object {
	e.Peek()
	e.withinDepth(level)
	if !e.expect(plan.ErrEvidenceMalformed, what, e.Pos, '{') {
		return object{}
	}
	o := e.outline(nil)
	w := objectWriter{out: e.out}
	for i := 0; i < len(o.members) && e.Err == nil; i++ {
		e.field(&w, &o.members[i], known, level)
	}
	w.close()
	for _, f := range known {
		if f.presence == mandatory {
			e.require(o, plan.ErrEvidenceMalformed, what, f.name)
		}
	}
	e.Seek(o.end)
	return o
}

// list reads an array, and returns its length. Only a legacy plan may repeat an entry.
func (e *evidence) list(name []byte, level int, entry readField) (count int) {
	seen := map[[digest.Size]byte]int{}
	e.spellings = map[string]string{}
	e.out.Literal("[")
	for more := e.enter(plan.ErrEvidenceMalformed, words.Quote(name), '[', level+1); more; more = e.Next(']') {
		e.Peek()
		start := e.Pos
		e.entries++
		e.within(plan.MaxEvidenceEntries, e.entries, plan.ErrEvidenceTooLarge, start, "the evidence has too many entries")
		count++
		if count > 1 {
			e.out.Literal(",")
		}
		if e.format.legacy() {
			entry(e, name, level+1)
			continue
		}
		written := len(e.out.Buf)
		e.out.Hold(func() { entry(e, name, level+1) })
		sum := digest.Sum(e.out.Buf[written:])
		if first, repeated := seen[sum]; repeated {
			e.failf(plan.ErrEvidenceInvalid, start, "the entry equals entry %d; remove one, or add what tells them apart", first)
		}
		seen[sum] = count - 1
		e.out.Spill()
	}
	e.out.Literal("]")
	e.spellings = nil
	return count
}

// nonEmpty checks the string at Pos.
func (e *evidence) nonEmpty(name []byte) scan.Text {
	e.Peek()
	start := e.Pos
	text := e.text(plan.ErrEvidenceMalformed, name)
	if text.Start == text.End {
		e.failf(plan.ErrEvidenceInvalid, start, "%s holds an empty string; say something, or leave it out", words.Quote(name))
	}
	e.bytes += int64(scan.UnescapedLen(e.Data[text.Start:text.End]))
	e.within(plan.MaxEvidenceBytes, e.bytes, plan.ErrEvidenceTooLarge, start, "the evidence holds too much text")
	return text
}

func readText(e *evidence, name []byte, _ int) { e.out.text(e.nonEmpty(name)) }

func readCode(e *evidence, name []byte, _ int) {
	text := e.nonEmpty(name)
	e.within(plan.MaxCodeBytes, e.size(text, plan.MaxCodeBytes), plan.ErrEvidenceTooLarge, text.Start, "the code is too long")
	e.out.text(text)
}

// readPath takes any text in a legacy plan, whose planners also name files
// outside the root. No path in the evidence is ever opened.
func readPath(e *evidence, name []byte, _ int) {
	text := e.nonEmpty(name)
	if !e.format.legacy() {
		e.checkSpelling(e.path(text, e.format), text.Start-1)
	}
	e.out.text(text)
}

func (e *evidence) checkSpelling(path string, offset int) {
	if e.spellings == nil || e.Err != nil || e.format == &extendedFormat {
		return
	}
	key := portable.Key(path)
	if other, seen := e.spellings[key]; seen && other != path {
		e.failf(plan.ErrEvidenceInvalid, offset, "%+q and %+q are one file where case or Unicode form is ignored; use one spelling", path, other).Path = path
	}
	e.spellings[key] = path
}
