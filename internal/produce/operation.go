package produce

import (
	"cmp"
	"slices"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/text/textedit"
	"wvbatch/plan"
)

// operations returns the changes in portable path order, and the number of
// their edits.
func operations(changes []Change, provenance plan.Provenance) (list []plan.Operation, edits int) {
	type keyed struct {
		key string
		*Change
	}
	var keys portable.Keys
	order := make([]keyed, len(changes))
	for i := range changes {
		order[i] = keyed{keys.Of(changes[i].path()), &changes[i]}
		edits += len(changes[i].edits)
	}
	slices.SortFunc(order, func(a, b keyed) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.path(), b.path()), cmp.Compare(b.claim().From, a.claim().From))
	})
	list = make([]plan.Operation, len(order))
	Parallel(len(order), func(_, i int) { list[i] = order[i].operation(provenance) })
	return list, edits
}

func (c *Change) operation(provenance plan.Provenance) plan.Operation {
	if c.sealed != nil {
		return c.sealed
	}
	if c.creates() {
		return plan.Create{Path: c.target, Contents: c.contents, Executable: c.executable, Symlink: c.symlink}
	}
	data := c.source.Data
	m := plan.Modify{Path: c.source.Path, SHA256: c.source.hash(), Symlink: c.symlink}
	if c.deletes() {
		return plan.Delete{Path: m.Path, SHA256: m.SHA256, Symlink: m.Symlink}
	}
	if c.setsMode() {
		m.Executable = new(c.executable)
	}
	switch {
	case len(c.edits) == 0:
	case c.hasTextEdits():
		m.Edits = textedit.PlanEdits(data, c.edits, provenance)
	case c.symlink || c.rewritesBinary():
		m.Contents = new(Edited(data, c.edits))
	default:
		m.ByteEdits = textedit.PlanByteEdits(data, c.edits)
	}
	if !c.moves() {
		return m
	}
	return plan.Rename{
		From: m.Path, To: c.target, SHA256: m.SHA256, Symlink: m.Symlink,
		Edits: m.Edits, ByteEdits: m.ByteEdits, Contents: m.Contents, Executable: m.Executable,
	}
}

func (c *Change) hasTextEdits() bool { return !c.symlink && !c.editsBytes() }

// rewritesBinary reports whether a binary file's new contents are shorter than
// its edits, which also hold the old bytes.
func (c *Change) rewritesBinary() bool {
	replaced := 0
	for _, edit := range c.edits {
		replaced += edit.End - edit.Start
	}
	return isBinary(c.source.Data) && 2*replaced > len(c.source.Data)
}
