package produce

import (
	"bytes"
	"maps"
	"slices"

	"wvbatch/plan"
)

// operations returns the accepted changes in portable path order, and the
// number of their edits.
func (c *claims) operations(provenance plan.Provenance) (operations []plan.Operation, edits int) {
	byKey := maps.Clone(c.reads)
	for key, change := range c.writes {
		if change.creates() {
			byKey[key] = change
		}
	}
	keys := slices.Sorted(maps.Keys(byKey))
	operations = make([]plan.Operation, len(keys))
	Parallel(len(keys), func(_, i int) { operations[i] = byKey[keys[i]].operation(provenance) })
	for _, change := range byKey {
		edits += len(change.edits)
	}
	return operations, edits
}

func (c *Change) operation(provenance plan.Provenance) plan.Operation {
	if c.sealed != nil {
		return c.sealed
	} else if c.creates() {
		return plan.Create{Path: c.target, Contents: c.contents, Executable: c.executable}
	}
	path, hash := c.source.Path, plan.Hash(c.source.Data)
	if c.deletes() {
		return plan.Delete{Path: path, SHA256: hash}
	}
	edits := slices.Grow([]plan.Edit(nil), len(c.edits))
	at, before := cursor{data: c.source.Data, line: 1}, ""
	for _, edit := range c.edits {
		// A search finds the same text again and again, so one copy serves.
		if old := c.source.Data[edit.Start:edit.End]; string(old) != before {
			before = string(old)
		}
		located := plan.Edit{Before: before, After: edit.Text, Provenance: provenance}
		located.StartLine, located.StartChar = at.advance(edit.Start)
		located.EndLine, located.EndChar = at.advance(edit.End)
		edits = append(edits, located)
	}
	if c.moves() {
		return plan.Rename{From: path, To: c.target, SHA256: hash, Edits: edits}
	}
	return plan.Modify{Path: path, SHA256: hash, Edits: edits}
}

// cursor turns rising byte offsets into plan positions, in one pass.
type cursor struct {
	data       []byte
	offset     int
	line, char uint32
}

func (c *cursor) advance(offset int) (line, char uint32) {
	passed := c.data[c.offset:offset]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		c.line += uint32(bytes.Count(passed[:last+1], []byte("\n")))
		c.char, passed = 0, passed[last+1:]
	}
	for _, b := range passed {
		switch {
		case b >= 0xf0: // leads a character that takes a surrogate pair
			c.char += 2
		case b&0xc0 != 0x80:
			c.char++
		}
	}
	c.offset = offset
	return c.line, c.char
}
