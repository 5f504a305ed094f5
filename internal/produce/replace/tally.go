package replace

import (
	"math"
	"sync"

	"wvbatch/internal/produce"
)

// tally adds up the size of a plan while its files are searched, in any order.
type tally struct {
	draft *produce.Draft
	// affordable is the number of edits that are built before all are counted.
	affordable int64

	mu    sync.Mutex
	total produce.Size
	// furthest is the highest index that is counted. The files up to enough pass a limit.
	furthest, enough int
}

// affordableEdits take about 300 MB.
const affordableEdits = 2_000_000

func newTally(draft *produce.Draft, affordable int64) *tally {
	return &tally{draft: draft, affordable: affordable, enough: math.MaxInt}
}

// add reports whether the edits of the file with that index are worth building now.
func (t *tally) add(index int, size produce.Size) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total = t.total.Plus(size)
	t.furthest = max(t.furthest, index)
	if t.draft.Admit("", size, t.total) != nil {
		t.enough = min(t.enough, t.furthest)
	}
	return t.total.Edits <= t.affordable && t.enough == math.MaxInt
}

// needs reports whether the file with that index may decide which limit is passed first.
func (t *tally) needs(index int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return index <= t.enough
}
