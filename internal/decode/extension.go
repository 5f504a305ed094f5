package decode

import (
	"slices"

	"wvbatch/internal/canon"
	"wvbatch/internal/scan"
	"wvbatch/plan"
)

// extension is an unknown member that has been checked.
type extension struct {
	canon.Member
	canonical bool
}

// readExtension reads the value at Pos, in an object at a level of the plan.
func (d *decoder) readExtension(name []byte, nameOffset, level int) extension {
	depth, room := d.limit(plan.MaxExtensionDepth), d.limit(plan.MaxJSONDepth)-int64(level)
	sound := d.Err == nil
	shape := d.Value(scan.Bounds{Depth: int(min(depth, room)), Values: int(d.limit(plan.MaxExtensionValues)-d.extensionValues) + 1})
	if fault := d.Err; sound && fault != nil && fault.Fault >= scan.TooDeep {
		d.Err = nil // the checks below name the limit
		if fault.Fault == scan.TooDeep && room < depth {
			d.Pos = fault.Offset
			d.withinDepth(level + shape.Depth)
		}
	}
	d.extensionValues += int64(shape.Values)
	d.withinExtensionValues(d.extensionValues, nameOffset)
	d.within(plan.MaxExtensionDepth, int64(shape.Depth), plan.ErrPlanTooLarge, nameOffset, "the extension is nested too deeply")
	d.within(plan.MaxNameBytes, int64(max(len(name), shape.LongestName)), plan.ErrPlanTooLarge, nameOffset, "a member's name is too long")
	d.refuseUnsafe(shape)
	return extension{canon.Member{Name: name, NameOffset: nameOffset, Start: shape.Start, End: shape.End}, shape.Canonical}
}

func (d *decoder) withinExtensionValues(count int64, offset int) {
	d.within(plan.MaxExtensionValues, count, plan.ErrPlanTooLarge, offset, "the plan's extensions hold too many values")
}

// sortExtensions puts one object's extensions in canonical order, and refuses a
// repeated name.
func (d *decoder) sortExtensions(extensions []extension) {
	if len(extensions) < 2 {
		return
	}
	slices.SortFunc(extensions, func(a, b extension) int { return scan.CompareNames(a.Name, b.Name) })
	for i := 1; i < len(extensions); i++ {
		if member := &extensions[i]; string(member.Name) == string(extensions[i-1].Name) {
			d.Repeated(member.Name, member.NameOffset)
		}
	}
}

// writeExtension counts canonical bytes, so that layout cannot change a verdict.
func (d *decoder) writeExtension(e *extension) {
	if d.Err != nil {
		return
	}
	before := d.out.Len()
	d.out.Name(e.Name)
	d.out.Value(&d.Scanner, e.Start, e.End, e.canonical)
	d.extensionBytes += d.out.Len() - before
	d.within(plan.MaxExtensionBytes, d.extensionBytes, plan.ErrPlanTooLarge, e.NameOffset, "the plan's extensions are too large")
}
