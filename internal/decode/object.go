package decode

import (
	"bytes"

	"wvbatch/internal/canon"
	"wvbatch/internal/safetext"
	"wvbatch/internal/scan"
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

// outline lists the object at Pos. Given inner, it lists a member "plan" there
// on the way, so that a job is not skipped over twice.
func (d *decoder) outline(inner *object) object {
	o := object{start: d.Pos, members: make([]canon.Member, 0, 6)}
	for more := d.Open('}'); more; more = d.Next('}') {
		name, offset := d.Name()
		start := d.Pos
		if inner != nil && string(name) == "plan" && d.Peek() == '{' {
			*inner = d.outline(nil)
		} else {
			d.Skip()
		}
		o.members = append(o.members, canon.Member{Name: name, NameOffset: offset, Start: start, End: d.Pos})
		const mostKnown = 16
		d.withinExtensionValues(int64(len(o.members)-mostKnown), offset)
	}
	o.end = d.Pos
	d.sort(o.members)
	if d.Err != nil {
		o.members = nil
	}
	return o
}

// sort puts members in canonical order, and refuses a repeated name.
func (d *decoder) sort(members []canon.Member) {
	if len(members) < 2 {
		return
	}
	canon.Sort(members)
	for i := 1; i < len(members); i++ {
		if bytes.Equal(members[i-1].Name, members[i].Name) {
			d.Repeated(members[i].Name, members[i].NameOffset)
		}
	}
}

// expect requires that the value at an offset starts with a quote or bracket.
func (d *decoder) expect(code plan.Code, what string, offset int, first byte) bool {
	if offset >= len(d.Data) || d.Data[offset] != first {
		d.failf(code, offset, "%s must be %s, found %s", what, typeName(first), d.typeAt(offset))
	}
	return d.Err == nil
}

// enter steps into the object or array at Pos, which lies at a level of the
// plan, and reports whether it has a first item.
func (d *decoder) enter(code plan.Code, what string, opener byte, level int) bool {
	d.Peek()
	d.withinDepth(level)
	return d.expect(code, what, d.Pos, opener) && d.Open(opener+2) // '}' and ']' come two after their partners
}

func (d *decoder) withinDepth(level int) {
	d.within(plan.MaxJSONDepth, int64(level), plan.ErrPlanTooLarge, d.Pos, "objects and arrays are nested too deeply")
}

// text reads the value of the member name, which must be a string.
func (d *decoder) text(code plan.Code, name []byte) scan.Text {
	if d.Peek() != '"' {
		d.expect(code, safetext.Quote(name), d.Pos, '"')
		return scan.Text{}
	}
	return d.Text()
}

// integer reads the value of the member name, which must fit 32 unsigned bits.
func (d *decoder) integer(code plan.Code, name []byte) uint32 {
	c, start := d.Peek(), d.Pos
	if value, end := digits(d.Data, start); end > start && end < len(d.Data) && d.Data[end] != '.' && d.Data[end]|0x20 != 'e' && d.Data[end]-'0' >= 10 {
		d.Pos = end
		return value
	}
	found := d.typeAt(start)
	if c == '-' || c-'0' < 10 {
		shape := d.Value(scan.Bounds{})
		d.refuseUnsafe(shape)
		found = safetext.Quote(d.Data[shape.Start:shape.End])
	}
	d.failf(code, start, "%s must be a plain integer from 0 to 4294967295, found %s", safetext.Quote(name), found)
	return 0
}

// digits reads as much of an integer as JSON allows and 32 bits hold.
func digits(data []byte, start int) (value uint32, end int) {
	var wide uint64
	for end = start; end < len(data) && data[end]-'0' < 10; {
		if wide = wide*10 + uint64(data[end]-'0'); wide>>32 != 0 {
			return 0, start
		}
		if end++; wide == 0 {
			break
		}
	}
	return uint32(wide), end
}

func (d *decoder) refuseUnsafe(shape scan.Shape) {
	if shape.Unsafe >= 0 {
		d.failf(plan.ErrUnsafeNumber, shape.Unsafe, "the number is negative zero or beyond 2^53-1, which readers disagree about; write it as a string")
	}
}

func (d *decoder) typeAt(offset int) string {
	if offset >= len(d.Data) {
		return "nothing"
	}
	return typeName(d.Data[offset])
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
