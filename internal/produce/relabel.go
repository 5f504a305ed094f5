package produce

import (
	"slices"

	"wvbatch/plan"
)

// Relabel gives another provenance to the edits that start at the given bytes
// of their files, for a plan whose edits were found in two ways.
func (r *Result) Relabel(provenance plan.Provenance, starts map[*File][]int) (err error) {
	if len(starts) == 0 {
		return nil
	}
	type start struct {
		path       string
		line, char uint32
	}
	chosen := map[start]bool{}
	for file, offsets := range starts {
		at := cursor{data: file.Data, line: 1}
		for _, offset := range slices.Sorted(slices.Values(offsets)) {
			line, char := at.advance(offset)
			chosen[start{file.Path, line, char}] = true
		}
	}
	for _, operation := range r.Plan.Operations {
		var path string
		var edits []plan.Edit
		switch operation := operation.(type) {
		case plan.Modify:
			path, edits = operation.Path, operation.Edits
		case plan.Rename:
			path, edits = operation.From, operation.Edits
		}
		for i, edit := range edits {
			if chosen[start{path, edit.StartLine, edit.StartChar}] {
				edits[i].Provenance = provenance
			}
		}
	}
	r.JSON, err = r.Plan.MarshalJSON()
	return err
}
