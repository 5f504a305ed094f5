package decode

import (
	"wvbatch/internal/planformat/canon"
	"wvbatch/internal/planformat/scan"
	"wvbatch/plan"
)

// extension is an unknown member that has been checked.
type extension = canon.Member

// extensionReader holds the extensions of a plan to the limits on their shape.
type extensionReader struct {
	*parser
	values int64
	flat   canon.Flat // its results last while one operation is held
}

// read reads the value at Pos, in an object at a level of the plan.
func (r *extensionReader) read(name []byte, nameOffset, level int) extension {
	if r.generalOnly || !r.allowsFlat(name, level) {
		return r.readAny(name, nameOffset, level)
	}
	start := r.Pos
	text, end, values := r.flat.Read(r.Data, start)
	if text == nil || r.values+int64(values) > r.limit(plan.MaxExtensionValues) {
		return r.readAny(name, nameOffset, level)
	}
	r.Pos = end
	r.values += int64(values)
	return extension{Name: name, NameOffset: nameOffset, Start: start, End: end, Canonical: text}
}

// allowsFlat reports whether no flat value can pass a limit on depth or names.
func (r *extensionReader) allowsFlat(name []byte, level int) bool {
	return r.limit(plan.MaxExtensionDepth) >= canon.FlatDepth && r.limit(plan.MaxJSONDepth) >= int64(level+canon.FlatDepth) &&
		r.limit(plan.MaxNameBytes) >= int64(max(len(name), canon.LongestFlatName))
}

func (r *extensionReader) readAny(name []byte, nameOffset, level int) extension {
	depth := r.limit(plan.MaxExtensionDepth)
	room := r.limit(plan.MaxJSONDepth) - int64(level)
	sound := r.Err == nil
	shape := r.Value(scan.Bounds{Depth: int(min(depth, room)), Values: int(r.limit(plan.MaxExtensionValues)-r.values) + 1})
	if fault := r.Err; sound && fault != nil && fault.Fault >= scan.TooDeep {
		r.Err = nil // the checks below name the limit
		if fault.Fault == scan.TooDeep && room < depth {
			r.Pos = fault.Offset
			r.withinDepth(level + shape.Depth)
		}
	}
	r.values += int64(shape.Values)
	r.withinExtensionValues(r.values, nameOffset)
	r.within(plan.MaxExtensionDepth, int64(shape.Depth), plan.ErrPlanTooLarge, nameOffset, "the extension is nested too deeply")
	r.within(plan.MaxNameBytes, int64(max(len(name), shape.LongestName)), plan.ErrPlanTooLarge, nameOffset, "a member's name is too long")
	r.refuseUnsafe(shape)
	e := extension{Name: name, NameOffset: nameOffset, Start: shape.Start, End: shape.End}
	if shape.Canonical {
		e.Canonical = r.Data[e.Start:e.End]
	}
	return e
}
