package replace

import (
	"sync"
	"sync/atomic"

	"wvbatch/internal/produce"
)

// tally adds up the size of a plan while its files are searched.
type tally struct {
	draft *produce.Draft
	// affordable is the number of edits that are built before all are counted.
	affordable int64
	// isOver says that the plan is known to pass a limit.
	isOver atomic.Bool

	mu    sync.Mutex
	total produce.Size
}

// affordableEdits take about 300 MB.
const affordableEdits = 2_000_000

// add reports whether the edits of a file are worth building now.
func (t *tally) add(file *produce.File, edits []produce.Edit) bool {
	size := t.draft.SizeOf(file, edits)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.total = t.total.Plus(size); t.draft.Admit(t.total) != nil {
		t.isOver.Store(true)
	}
	return t.total.Edits <= t.affordable
}
