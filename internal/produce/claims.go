package produce

import (
	"errors"
	"fmt"
	"slices"

	"wvbatch/internal/portable"
)

// claims holds the accepted changes, by the portable keys that they read and
// write. It keeps the format's rules on what two operations may share.
type claims struct {
	reads, writes map[string]*Change
	// below counts the claimed paths under each directory.
	below map[string]int
	// undo takes back what the current fix has claimed, last first.
	undo []func()
}

func newClaims() claims {
	return claims{reads: map[string]*Change{}, writes: map[string]*Change{}, below: map[string]int{}}
}

var errOverlap = errors.New("it overlaps another fix; apply this plan, then run the tool again")

// claim accepts a tidy change, merging it with an earlier one of the same file.
func (c *claims) claim(change Change) error {
	if change.idle() {
		return nil
	}
	if change.creates() {
		if earlier := c.writes[portable.Key(change.target)]; earlier != nil && earlier.creates() &&
			earlier.target == change.target && earlier.contents == change.contents && earlier.executable == change.executable {
			return nil
		}
		return c.take(c.writes, change.target, &change)
	}
	earlier := c.reads[portable.Key(change.source.Path)]
	if earlier != nil && earlier.source.Path == change.source.Path {
		return c.merge(earlier, change)
	}
	if err := c.take(c.reads, change.source.Path, &change); err != nil || !change.moves() {
		return err
	}
	return c.take(c.writes, change.target, &change)
}

func (c *claims) merge(earlier *Change, change Change) error {
	if earlier.sealed != nil || change.sealed != nil || earlier.deletes() != change.deletes() || earlier.moves() && change.moves() && earlier.target != change.target {
		return errors.New("another change moves, deletes or edits the same file")
	}
	edits, err := mergeEdits(earlier.edits, change.edits)
	if err != nil {
		return err
	}
	before := *earlier
	c.undo = append(c.undo, func() { *earlier = before })
	earlier.edits = edits
	if change.moves() && !earlier.moves() {
		earlier.target = change.target
		return c.take(c.writes, change.target, earlier)
	}
	return nil
}

// take enters a path in one of the two tables.
func (c *claims) take(table map[string]*Change, path string, change *Change) error {
	key := portable.Key(path)
	read, written := c.reads[key], c.writes[key]
	switch {
	case read != nil && read.source.Path != path:
		return errSpelling(path, read.source.Path)
	case written != nil && written.target != path:
		return errSpelling(path, written.target)
	case table[key] != nil, !mayShare(read, change), !mayShare(written, change):
		return fmt.Errorf("another change also claims %q", path)
	case c.below[key] > 0:
		return errFileAndDirectory(path)
	}
	for dir, _ := portable.Split(key); dir != ""; dir, _ = portable.Split(dir) {
		if c.reads[dir] != nil || c.writes[dir] != nil {
			return errFileAndDirectory(dir)
		}
	}
	count := func(step int) {
		for dir, _ := portable.Split(key); dir != ""; dir, _ = portable.Split(dir) {
			c.below[dir] += step
		}
	}
	table[key] = change
	count(1)
	c.undo = append(c.undo, func() { delete(table, key); count(-1) })
	return nil
}

// mayShare reports whether one change may write a path that the other reads.
func mayShare(earlier, change *Change) bool {
	return earlier == nil || earlier.moves() && change.moves()
}

func errSpelling(path, other string) error {
	return fmt.Errorf("%q and %q are one file on some systems, so one plan cannot name both; use two plans", other, path)
}

func errFileAndDirectory(path string) error {
	return fmt.Errorf("one plan cannot treat %q as both a file and a directory; use two plans", path)
}

// vacates reports whether an accepted move takes the file at path away.
func (c *claims) vacates(path string) bool {
	change := c.reads[portable.Key(path)]
	return change != nil && change.moves()
}

// settle keeps or takes back the claims since it was last called.
func (c *claims) settle(keep bool) {
	if !keep {
		for _, undo := range slices.Backward(c.undo) {
			undo()
		}
	}
	c.undo = c.undo[:0]
}

// mergeEdits joins two sorted lists, leaving the elements of the first as they
// are. An edit in both counts once. Different insertions at one point conflict,
// since nothing says which goes first.
func mergeEdits(have, more []Edit) ([]Edit, error) {
	var fresh []Edit
	for _, edit := range more {
		at, sameRange := slices.BinarySearchFunc(have, edit, compareRanges)
		for sameRange && have[at] != edit && at+1 < len(have) && compareRanges(have[at+1], edit) == 0 {
			at++
		}
		switch {
		case sameRange && have[at] == edit:
		case sameRange, at > 0 && edit.Start < have[at-1].End, at < len(have) && have[at].Start < edit.End:
			return nil, errOverlap
		default:
			fresh = append(fresh, edit)
		}
	}
	// Tools mostly report in file order, which needs no copy.
	if len(have) == 0 || len(fresh) == 0 || compareRanges(have[len(have)-1], fresh[0]) < 0 {
		return append(have, fresh...), nil
	}
	merged := make([]Edit, 0, len(have)+len(fresh))
	for _, edit := range fresh {
		at, _ := slices.BinarySearchFunc(have, edit, compareRanges)
		merged, have = append(append(merged, have[:at]...), edit), have[at:]
	}
	return append(merged, have...), nil
}
