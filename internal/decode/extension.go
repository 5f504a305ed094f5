package decode

import (
	"wvbatch/internal/canon"
	"wvbatch/internal/scan"
	"wvbatch/plan"
)

// extension is an unknown member that has been checked.
type extension = canon.Member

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
	return extension{Name: name, NameOffset: nameOffset, Start: shape.Start, End: shape.End, Canonical: shape.Canonical}
}

func (d *decoder) withinExtensionValues(count int64, offset int) {
	d.within(plan.MaxExtensionValues, count, plan.ErrPlanTooLarge, offset, "the plan's extensions hold too many values")
}

// writeExtension counts canonical bytes, so that layout cannot change a verdict.
func (d *decoder) writeExtension(e *extension) {
	if d.Err != nil {
		return
	}
	before := d.out.Len()
	d.out.Member(&d.Scanner, e)
	d.extensionBytes += d.out.Len() - before
	d.within(plan.MaxExtensionBytes, d.extensionBytes, plan.ErrPlanTooLarge, e.NameOffset, "the plan's extensions are too large")
}
