package produce

import (
	"errors"
	"slices"
	"sort"
)

var errOverlap = errors.New("it overlaps another fix; apply this plan, then run the tool again")

// editList is a file's edits in order. It keeps them in short runs, so that
// adding one costs the same wherever it goes.
type editList struct {
	runs [][]Edit // none is empty
}

const runLength = 256

func newEditList(sorted []Edit) *editList {
	return &editList{slices.Collect(slices.Chunk(slices.Clone(sorted), runLength))}
}

// merge adds the sorted edits of one fix, or none of them. An edit that the list
// has counts once. Different insertions at one point conflict, since nothing
// says which goes first.
func (l *editList) merge(edits []Edit) (undo func(), err error) {
	var fresh []Edit
	for _, edit := range edits {
		if known, err := l.check(edit); err != nil {
			return nil, err
		} else if !known {
			fresh = append(fresh, edit)
		}
	}
	for _, edit := range slices.Backward(fresh) {
		l.insert(edit)
	}
	return func() {
		for _, edit := range fresh {
			l.remove(edit)
		}
	}, nil
}

// find returns the place of the first edit that does not sort before this one,
// or the end of the last run.
func (l *editList) find(edit Edit) (run, at int) {
	run = sort.Search(len(l.runs)-1, func(i int) bool { return CompareRanges(l.runs[i][len(l.runs[i])-1], edit) >= 0 })
	at, _ = slices.BinarySearchFunc(l.runs[run], edit, CompareRanges)
	return run, at
}

func (l *editList) check(edit Edit) (known bool, err error) {
	if len(l.runs) == 0 {
		return false, nil
	}
	run, at := l.find(edit)
	if at > 0 && edit.Start < l.runs[run][at-1].End || at == 0 && run > 0 && edit.Start < l.runs[run-1][len(l.runs[run-1])-1].End {
		return false, errOverlap
	}
	for ; run < len(l.runs); run, at = run+1, 0 {
		for _, next := range l.runs[run][at:] {
			switch {
			case next == edit:
				return true, nil
			case CompareRanges(next, edit) == 0:
				err = errOverlap // unless a later insertion at this point is the same
			case next.Start < edit.End:
				return false, errOverlap
			default:
				return false, err
			}
		}
	}
	return false, err
}

// insert puts an edit before any others with its range.
func (l *editList) insert(edit Edit) {
	if len(l.runs) == 0 {
		l.runs = [][]Edit{{edit}}
		return
	}
	run, at := l.find(edit)
	grown := slices.Insert(l.runs[run], at, edit)
	l.runs[run] = grown
	if len(grown) > 2*runLength {
		l.runs = slices.Replace(l.runs, run, run+1, grown[:runLength:runLength], grown[runLength:])
	}
}

// remove takes out the first edit with this one's range.
func (l *editList) remove(edit Edit) {
	run, at := l.find(edit)
	l.runs[run] = slices.Delete(l.runs[run], at, at+1)
	if len(l.runs[run]) == 0 {
		l.runs = slices.Delete(l.runs, run, run+1)
	}
}
