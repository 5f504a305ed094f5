package produce

import (
	"errors"
	"slices"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/planformat/claim"
)

// accepted holds a draft's changes, with those of one file merged into one.
type accepted struct {
	claims   *claim.Set
	bySource map[string]*Change
	creates  map[string]*Change
	merged   map[*Change]*editList // the edits of a file that several fixes change
	removed  map[string][]string   // the paths that go, by portable key
	// undo takes back what the current fix has added, last first.
	undo []func()
}

func newAccepted(rules claim.Rules) accepted {
	return accepted{
		claims: claim.NewSet(rules), bySource: map[string]*Change{}, creates: map[string]*Change{},
		merged: map[*Change]*editList{}, removed: map[string][]string{},
	}
}

func (c *Change) claim() claim.Operation {
	if c.creates() {
		return claim.Operation{To: c.target}
	}
	return claim.Operation{From: c.source.Path, To: c.target}
}

// add accepts a tidy change.
func (a *accepted) add(change Change) error {
	table := a.bySource
	if change.creates() {
		table = a.creates
	}
	earlier := table[change.path()]
	switch {
	case change.idle():
		return nil
	case earlier == nil:
	case !change.creates():
		return a.merge(earlier, change)
	case earlier.contents == change.contents && earlier.executable == change.executable && earlier.symlink == change.symlink:
		return nil
	}
	if err := a.take(change.claim()); err != nil {
		return err
	}
	table[change.path()] = &change
	a.undo = append(a.undo, func() { delete(table, change.path()) })
	return nil
}

func (a *accepted) take(op claim.Operation) error {
	if err := a.claims.Add(op); err != nil {
		return err
	}
	a.undo = append(a.undo, func() { a.claims.Remove(op) })
	if op.From != "" && op.From != op.To {
		key := portable.Key(op.From)
		before := a.removed[key]
		a.removed[key] = append(before, op.From)
		a.undo = append(a.undo, func() { a.removed[key] = before })
	}
	return nil
}

func (a *accepted) removals(path string) []string { return a.removed[portable.Key(path)] }

func (a *accepted) merge(earlier *Change, change Change) error {
	if earlier.sealed != nil || change.sealed != nil || earlier.deletes() != change.deletes() || earlier.moves() && change.moves() && earlier.target != change.target {
		return errors.New("another change moves, deletes or edits the same file")
	}
	before := *earlier
	a.undo = append(a.undo, func() { *earlier = before })
	earlier.anyBytes = earlier.anyBytes || change.anyBytes
	if change.setsMode() {
		earlier.executable = change.executable
	}
	if change.moves() && !earlier.moves() {
		a.claims.Remove(before.claim())
		a.undo = append(a.undo, func() { _ = a.claims.Add(before.claim()) }) // it was there before
		earlier.target = change.target
		if err := a.take(earlier.claim()); err != nil {
			return err
		}
	}
	if a.merged[earlier] == nil {
		a.merged[earlier] = newEditList(earlier.edits)
	}
	undo, err := a.merged[earlier].merge(change.edits)
	if err == nil {
		a.undo = append(a.undo, undo)
	}
	return err
}

// end keeps or takes back what was added since it was last called.
func (a *accepted) end(keep bool) {
	if !keep {
		for _, undo := range slices.Backward(a.undo) {
			undo()
		}
	}
	a.undo = a.undo[:0]
}

// changes returns the accepted changes, in no order.
func (a *accepted) changes() []Change {
	all := make([]Change, 0, len(a.bySource)+len(a.creates))
	for _, table := range []map[string]*Change{a.bySource, a.creates} {
		for _, change := range table {
			all = append(all, *change)
			if list := a.merged[change]; list != nil {
				all[len(all)-1].edits = slices.Concat(list.runs...)
			}
		}
	}
	return all
}
