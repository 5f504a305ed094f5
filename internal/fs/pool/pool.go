// Package pool shares processors, memory and file descriptors among the
// transactions of one engine.
package pool

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/plan"
)

// Half of the descriptors go to open transactions, a quarter to workers, and an
// eighth to syncs.
const (
	descriptorsPerRoot   = 8 + tree.MaxOpen
	descriptorsPerWorker = 3 + 2*tree.MaxOpen
)

// Roots returns how many transactions may be open at once.
func Roots() int { return share(2, descriptorsPerRoot, 64) }

var descriptorLimit = sync.OnceValue(vfs.DescriptorLimit)

func share(fraction, each, most int) int {
	return max(1, min(most, descriptorLimit()/fraction/each))
}

// Pool bounds the goroutines of all the loops that run on it.
type Pool struct {
	size int
	// Neighbouring paths share directories, so a worker takes several at a time.
	longestRun int
	slots      *semaphore.Weighted
}

// Workers returns a pool of up to n goroutines that read and write files.
func Workers(n int) *Pool { return newPool(share(4, descriptorsPerWorker, n), 32) }

// Syncers returns a pool of goroutines that wait for the disk.
func Syncers() *Pool { return newPool(share(8, tree.MaxOpen, 64), 1) }

func newPool(size, longestRun int) *Pool {
	return &Pool{size, longestRun, semaphore.NewWeighted(int64(size))}
}

// Loop hands the numbers below n to one goroutine after another, in runs.
type Loop struct {
	ctx     context.Context
	n, run  int
	next    atomic.Int64
	stopped atomic.Bool
}

// Stop hands out no more runs. The numbers that were handed out still make an
// unbroken range from 0, so the lowest one to fail is the same in every run.
func (l *Loop) Stop() { l.stopped.Store(true) }

// Items yields this goroutine's numbers.
func (l *Loop) Items(yield func(int) bool) {
	for !l.stopped.Load() && l.ctx.Err() == nil {
		end := int(l.next.Add(int64(l.run)))
		for i := end - l.run; i < min(end, l.n); i++ {
			if !yield(i) {
				return
			}
		}
		if end >= l.n {
			return
		}
	}
}

// Run calls work on as many goroutines as n items can keep busy. It returns an
// error of work, which stops the loop, or of ctx.
func (p *Pool) Run(ctx context.Context, n int, work func(*Loop) error) error {
	if n == 0 {
		return ctx.Err()
	}
	// Many short runs balance the load, but a few paths are not worth parting.
	each := (n + p.size - 1) / p.size
	loop := &Loop{ctx: ctx, n: n, run: max(1, min(p.longestRun, max(each/8, min(each, 8))))}
	guarded := func() (err error) {
		defer p.slots.Release(1)
		defer func() {
			if value := recover(); value != nil {
				err = Panicked(value)
			}
			if err != nil {
				loop.Stop()
			}
		}()
		return work(loop)
	}
	if err := p.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	// Helpers join as places come free, and stop waiting once the items are handed out.
	waiting, handedOut := context.WithCancel(ctx)
	var helpers errgroup.Group
	for range min(p.size, (n+loop.run-1)/loop.run) - 1 {
		helpers.Go(func() error {
			if p.slots.Acquire(waiting, 1) == nil {
				return guarded()
			}
			return nil
		})
	}
	err := guarded()
	handedOut()
	return cmp.Or(err, helpers.Wait(), ctx.Err())
}

// Panicked returns the error for a recovered panic.
func Panicked(value any) *plan.Error {
	return &plan.Error{Code: plan.ErrWorkerPanicked, Message: fmt.Sprintf("a worker stopped with %q; this is a bug in wvbatch, please report it", fmt.Sprint(value))}
}

// Budget bounds the bytes of large files that are in memory at once.
type Budget struct {
	bytes *semaphore.Weighted
}

const (
	budgetBytes = 256 << 20
	// SmallFile is the size up to which a worker keeps its buffers, uncounted.
	SmallFile = 4 << 20
)

// NewBudget returns a full budget.
func NewBudget() *Budget { return &Budget{semaphore.NewWeighted(budgetBytes)} }

// Take waits for room, and returns how to give it back. More than the whole
// budget runs alone.
func (b *Budget) Take(ctx context.Context, size int64) (release func(), err error) {
	if size <= SmallFile {
		return func() {}, nil
	}
	size = min(size, budgetBytes)
	if err := b.bytes.Acquire(ctx, size); err != nil {
		return nil, err
	}
	return func() { b.bytes.Release(size) }, nil
}
