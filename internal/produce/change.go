// Package produce turns the changes that other tools propose into plans. It
// only reads.
//
// # Terms
//
// A [Change] is what happens to one file. A [Fix] is a set of changes that
// stand or fall together. A producer reads files from a [Tree], adds fixes to a
// [Draft], and asks it for the plan.
//
// # Nothing is dropped silently
//
// A fix that conflicts with an earlier one, or touches a file that apply would
// refuse, is set aside whole. It becomes an omission, which makes the plan
// PARTIAL. A refusal is an omission that the user must allow: without that
// there is no plan.
//
// # Fingerprints
//
// Names, reasons and scopes end up in the plan, so they must not mention where
// the checkout lies.
package produce

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"wvbatch/plan"
)

// Edit replaces the bytes from Start up to End with Text.
type Edit struct {
	Start, End int
	Text       string
}

// Change is what happens to one file. Make one with [Modify], [Move], [Create]
// or [Delete].
type Change struct {
	source     *File  // nil for a create
	target     string // "" for a delete
	edits      []Edit
	contents   string
	executable bool
	sealed     plan.Operation // see [Draft.Seal]
}

// Modify edits a file. Edits come in any order, and insertions at one point
// keep theirs.
func Modify(file *File, edits ...Edit) Change { return Move(file, file.Path, edits...) }

// Move renames a file, and may edit it on the way.
func Move(file *File, to string, edits ...Edit) Change {
	return Change{source: file, target: to, edits: edits}
}

// Create adds a text file.
func Create(path, contents string, executable bool) Change {
	return Change{target: path, contents: contents, executable: executable}
}

// Delete removes a file.
func Delete(file *File) Change { return Change{source: file} }

// Fix is a set of changes that are all made, or all set aside.
type Fix struct {
	// Name, such as a rule's, leads the reason when the fix is set aside.
	Name    string
	Changes []Change
	// Required makes setting the fix aside a refusal.
	Required bool
}

func (c *Change) creates() bool { return c.source == nil }
func (c *Change) deletes() bool { return c.source != nil && c.target == "" }
func (c *Change) moves() bool {
	return c.source != nil && c.target != "" && c.target != c.source.Path
}

// idle reports whether the change leaves the tree as it is.
func (c *Change) idle() bool {
	return c.source != nil && c.target == c.source.Path && len(c.edits) == 0
}

// path returns the name that the user knows the file by.
func (c *Change) path() string {
	if c.creates() {
		return c.target
	}
	return c.source.Path
}

// position returns the line and column of the first edit, or zeros.
func (c *Change) position() (line, column int) {
	if len(c.edits) == 0 {
		return 0, 0
	}
	if modify, ok := c.sealed.(plan.Modify); ok {
		return int(modify.Edits[0].StartLine), int(modify.Edits[0].StartChar) + 1
	}
	at := cursor{data: c.source.Data, line: 1}
	at.advance(min(max(c.edits[0].Start, 0), len(at.data)))
	return int(at.line), int(at.char) + 1
}

// tidy sorts the edits, drops those that change nothing, and returns why the
// change cannot be part of any plan.
func (c *Change) tidy() error {
	if c.sealed != nil {
		return nil
	}
	if c.creates() {
		if !utf8.ValidString(c.contents) {
			return errors.New("a plan cannot hold new contents that are not UTF-8")
		}
		return checkPath(c.target)
	}
	data := c.source.Data
	kept := make([]Edit, 0, len(c.edits))
	for _, edit := range c.edits {
		if edit.Start < 0 || edit.Start > edit.End || edit.End > len(data) {
			return fmt.Errorf("bytes %d to %d are no range of a file of %d bytes", edit.Start, edit.End, len(data))
		}
		if string(data[edit.Start:edit.End]) != edit.Text {
			kept = append(kept, edit)
		}
	}
	if !slices.IsSortedFunc(kept, compareRanges) {
		slices.SortStableFunc(kept, compareRanges)
	}
	c.edits = kept
	switch {
	case c.idle():
		return nil
	case c.source.Obstacle != nil:
		return c.source.Obstacle
	case len(kept) > 0 && !c.source.IsUTF8():
		return errors.New("the file is not UTF-8, so a plan cannot edit it")
	}
	for i, edit := range kept {
		switch {
		case i > 0 && edit.Start < kept[i-1].End:
			return errors.New("its own edits overlap")
		case !startsRune(data, edit.Start) || !startsRune(data, edit.End):
			return errors.New("an edit starts or ends inside a character")
		case !utf8.ValidString(edit.Text):
			return errors.New("a plan cannot hold new text that is not UTF-8")
		}
	}
	if c.moves() {
		if err := checkPath(c.target); err != nil {
			return fmt.Errorf("it cannot move to %q: %w", c.target, err)
		}
	}
	return checkPath(c.source.Path)
}

func compareRanges(a, b Edit) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
}

func startsRune(data []byte, offset int) bool {
	return offset == len(data) || utf8.RuneStart(data[offset])
}
