package produce

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Parallel calls do for each index below count, on up to [Workers] goroutines.
// Calls with one worker number never overlap.
func Parallel(count int, do func(worker, index int)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for worker := range min(count, Workers()) {
		group.Go(func() {
			for index := int(next.Add(1)) - 1; index < count; index = int(next.Add(1)) - 1 {
				do(worker, index)
			}
		})
	}
	group.Wait()
}

// Workers is the number of goroutines that [Parallel] uses. The cap bounds open
// descriptors on a large machine.
func Workers() int { return min(runtime.GOMAXPROCS(0), 16) }

// Each calls do in parallel, and returns the first error by index.
func Each(ctx context.Context, count int, do func(int) error) error {
	errs := make([]error, count)
	Parallel(count, func(_, i int) {
		errs[i] = ctx.Err()
		if errs[i] == nil {
			errs[i] = do(i)
		}
	})
	return cmp.Or(errs...)
}
