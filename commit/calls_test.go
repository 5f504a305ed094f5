package commit

import (
	"sync/atomic"
	"testing"

	"wvbatch/internal/fs/faultfs"
)

// Calls are most of the time of many small roots, and counting them needs no quiet machine.
func TestASmallRootTakesFewCalls(t *testing.T) {
	s := newScenario(t, "eight files", "modify a/1", "modify a/2", "modify a/3", "modify a/b/4", "modify a/b/5", "modify c/6", "modify c/7", "modify c/8")
	for p, most := range map[platform]int64{swapping: 268, wholeDisk: 293} {
		var calls atomic.Int64
		w := newWorld(t, s, p, applying)
		err := w.apply(w.engine(w.start, func(faultfs.Call) faultfs.Fault {
			calls.Add(1)
			return faultfs.Fault{}
		}))
		if err != nil || calls.Load() > most {
			t.Errorf("%s: %d calls, %v; want at most %d", p.name, calls.Load(), err, most)
		}
	}
}
