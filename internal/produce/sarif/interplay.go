package sarif

import (
	"errors"
	"slices"

	"wvbatch/internal/produce"
	"wvbatch/internal/text/python"
)

// interplay finds the fixes of a file that are each right and do not overlap,
// but are wrong together. A tool's own fixer keeps them apart, and a log has no
// way to say so.
type interplay struct {
	accepted map[produce.Edit]bool
	// relied and changed mark bytes. A fix says that it relies on some text, such
	// as an import, by replacing it with itself.
	relied, changed []bool

	parsed  *python.File
	removed map[*python.Statement]bool
	// sizes counts the statements of each block, and losses those that are removed.
	sizes, losses map[*python.Statement]int
}

const adviceAgain = "; apply this plan, then run the tool again"

// conflict returns why a fix's edits cannot join those that were accepted, or nil.
func (t *text) conflict(edits []produce.Edit) error {
	for _, edit := range edits {
		if t.accepted == nil || t.accepted[edit] {
			continue
		}
		if t.isIdle(edit) && slices.Contains(t.changed[edit.Start:edit.End], true) {
			return errors.New("it relies on text that another fix changes" + adviceAgain)
		}
		if !t.isIdle(edit) && t.relied != nil && slices.Contains(t.relied[edit.Start:edit.End], true) {
			return errors.New("it changes text that another fix relies on" + adviceAgain)
		}
	}
	removed := t.removals(edits)
	losses := map[*python.Statement]int{}
	for statement := range removed {
		losses[statement.Parent]++
	}
	for block, count := range losses {
		if block != nil && !removed[block] && t.losses[block] > 0 && t.losses[block]+count == t.sizes[block] {
			return errors.New("together with another fix it would leave a block empty" + adviceAgain)
		}
	}
	return nil
}

func (t *text) accept(edits []produce.Edit) {
	for statement := range t.removals(edits) {
		t.removed[statement] = true
		t.losses[statement.Parent]++
	}
	if t.accepted == nil {
		t.accepted = map[produce.Edit]bool{}
		t.changed = make([]bool, len(t.Data))
	}
	for _, edit := range edits {
		marks := t.changed
		if t.isIdle(edit) {
			if t.relied == nil {
				t.relied = make([]bool, len(t.Data))
			}
			marks = t.relied
		}
		for i := edit.Start; i < edit.End && !t.accepted[edit]; i++ {
			marks[i] = true
		}
		t.accepted[edit] = true
	}
}

func (t *text) isIdle(edit produce.Edit) bool {
	return string(t.Data[edit.Start:edit.End]) == edit.Text
}

// removals returns the Python statements that edits take out with no code in
// their place, apart from those that are out already.
func (t *text) removals(edits []produce.Edit) (removed map[*python.Statement]bool) {
	for _, edit := range edits {
		if !python.IsSource(t.Path) || edit.Start == edit.End || t.accepted[edit] || len(python.Parse([]byte(edit.Text)).Statements) > 0 {
			continue
		}
		if t.parsed == nil {
			t.parsed = python.Parse(t.Data)
			t.removed = map[*python.Statement]bool{}
			t.sizes = map[*python.Statement]int{}
			t.losses = map[*python.Statement]int{}
			for _, statement := range t.parsed.Statements {
				t.sizes[statement.Parent]++
			}
		}
		if removed == nil {
			removed = map[*python.Statement]bool{}
		}
		for _, statement := range t.parsed.Within(edit.Start, edit.End) {
			if !t.removed[statement] {
				removed[statement] = true
			}
		}
	}
	return removed
}
