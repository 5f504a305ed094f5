package decode

import (
	"bytes"

	"wvbatch/internal/planformat/canon"
	"wvbatch/internal/planformat/scan"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// object is an object's members in canonical order. Their values are not checked.
type object struct {
	start, end int
	members    []canon.Member
}

func (o object) find(name string) *canon.Member {
	for i := range o.members {
		if string(o.members[i].Name) == name {
			return &o.members[i]
		}
	}
	return nil
}

func (p *parser) isNull(member *canon.Member) bool {
	return string(p.Data[member.Start:member.End]) == "null"
}

// present returns a member unless it is absent or null.
func (p *parser) present(o object, name string) *canon.Member {
	if member := o.find(name); member != nil && !p.isNull(member) {
		return member
	}
	return nil
}

func (p *parser) require(o object, code plan.Code, owner, name string) *canon.Member {
	member := o.find(name)
	if member == nil {
		p.missing(code, o.start, owner, name)
	}
	return member
}

// outline lists the object at Pos. Given inner, it lists a member "plan" there
// on the way, so that a job is not skipped over twice.
func (p *parser) outline(inner *object) object {
	o := object{start: p.Pos, members: make([]canon.Member, 0, 6)}
	for more := p.Open('}'); more; more = p.Next('}') {
		name, offset := p.Name()
		start := p.Pos
		if inner != nil && string(name) == "plan" && p.Peek() == '{' {
			*inner = p.outline(nil)
		} else {
			p.Skip()
		}
		o.members = append(o.members, canon.Member{Name: name, NameOffset: offset, Start: start, End: p.Pos})
		const mostKnown = 16
		p.withinExtensionValues(int64(len(o.members)-mostKnown), offset)
	}
	o.end = p.Pos
	p.sort(o.members)
	if p.Err != nil {
		o.members = nil
	}
	return o
}

// sort puts members in canonical order, and refuses a repeated name.
func (p *parser) sort(members []canon.Member) {
	if len(members) < 2 {
		return
	}
	canon.Sort(members)
	for i := 1; i < len(members); i++ {
		if bytes.Equal(members[i-1].Name, members[i].Name) {
			p.Repeated(members[i].Name, members[i].NameOffset)
		}
	}
}

// expect requires that the value at an offset starts with a quote or bracket.
func (p *parser) expect(code plan.Code, what string, offset int, first byte) bool {
	if offset >= len(p.Data) || p.Data[offset] != first {
		p.failf(code, offset, "%s must be %s, found %s", what, typeName(first), p.typeAt(offset))
	}
	return p.Err == nil
}

// enter steps into the object or array at Pos, which lies at a level of the
// plan, and reports whether it has a first item.
func (p *parser) enter(code plan.Code, what string, opener byte, level int) bool {
	if p.Peek() != opener || int64(level) > p.limit(plan.MaxJSONDepth) {
		p.withinDepth(level)
		return p.expect(code, what, p.Pos, opener)
	}
	return p.Open(opener + 2) // '}' and ']' come two after their partners
}

// text reads the value of the member name, which must be a string.
func (p *parser) text(code plan.Code, name []byte) scan.Text {
	if p.Peek() != '"' {
		p.expect(code, words.Quote(name), p.Pos, '"')
		return scan.Text{}
	}
	return p.Text()
}

func (p *parser) boolean(name []byte) bool {
	if p.Literal("true") {
		return true
	}
	if !p.Literal("false") {
		p.failf(plan.ErrInvalidPlan, p.Pos, "%q must be a boolean, found %s", name, p.typeAt(p.Pos))
	}
	return false
}

const (
	maxPosition = 1<<32 - 1
	maxOffset   = 1<<53 - 1
)

// integer reads the value of the member name, which must be from 0 to most.
func (p *parser) integer(code plan.Code, name []byte, most uint64) uint64 {
	c := p.Peek()
	start := p.Pos
	if value, end := digits(p.Data, start, most); end > start && end < len(p.Data) && p.Data[end] != '.' && p.Data[end]|0x20 != 'e' && p.Data[end]-'0' >= 10 {
		p.Pos = end
		return value
	}
	found := p.typeAt(start)
	if c == '-' || c-'0' < 10 {
		shape := p.Value(scan.Bounds{})
		p.refuseUnsafe(shape)
		found = words.Quote(p.Data[shape.Start:shape.End])
	}
	p.failf(code, start, "%s must be a plain integer from 0 to %d, found %s", words.Quote(name), most, found)
	return 0
}

// digits reads as much of an integer as JSON allows, or nothing if that is above most.
func digits(data []byte, start int, most uint64) (value uint64, end int) {
	for end = start; end < len(data) && data[end]-'0' < 10; {
		value = value*10 + uint64(data[end]-'0')
		if value > most {
			return 0, start
		}
		end++
		if value == 0 {
			break
		}
	}
	return value, end
}

func (p *parser) refuseUnsafe(shape scan.Shape) {
	if shape.Unsafe >= 0 {
		p.failf(plan.ErrUnsafeNumber, shape.Unsafe, "the number is negative zero or beyond 2^53-1, which readers disagree about; write it as a string")
	}
}

func (p *parser) typeAt(offset int) string {
	if offset >= len(p.Data) {
		return "nothing"
	}
	return typeName(p.Data[offset])
}

func typeName(first byte) string {
	switch first {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case 't', 'f':
		return "a boolean"
	case 'n':
		return "null"
	}
	return "a number"
}
