package forge

import "golang.org/x/sync/errgroup"

// AtOnce bounds the requests that are under way together. Forges count those against their limits.
const AtOnce = 8

// InParallel calls do with each number below n, [AtOnce] at a time, and waits for all.
func InParallel(n int, do func(int)) {
	var group errgroup.Group
	group.SetLimit(AtOnce)
	for i := range n {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait()
}
