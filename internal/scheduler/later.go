package scheduler

import (
	"context"
	"fmt"
	"iter"
	"sync"

	"wvbatch/validate"
)

// Later yields the plans that follow the task's own for the same directory, and
// waits for the input as far as the caller goes. If it ends with an error, more
// plans may have been meant to follow: a record was broken, or the run was
// interrupted. Only the task's work may call it.
func (t *Task) Later(yield func(*validate.Plan, error) bool) {
	if t.link == nil {
		return
	}
	var doubt error
	for l := range t.link.chain.after(t.link) {
		switch {
		case l.dir == "" && doubt == nil:
			doubt = l.err // it names no root, so it may have been for this one
		case l.dir != t.Dir:
		case l.err != nil:
			yield(nil, l.err)
			return
		case l.parked != nil && l.parked.final == nil:
			if p, err := l.chain.reload(l.parked); !yield(p, err) || err != nil {
				return
			}
		case l.plan != nil && !yield(l.plan, nil):
			return
		}
	}
	if doubt == nil {
		doubt = t.link.chain.err
	}
	if doubt != nil {
		yield(nil, doubt)
	}
}

// link is a record in the chain of all records. Nothing points back, so a link
// is freed once the tasks up to its own have been emitted.
type link struct {
	chain *chain
	next  *link // guarded by chain.mu

	ready  <-chan struct{} // closed once the rest is set; nil if it was from the start
	dir    string
	plan   *validate.Plan
	parked *parked // in place of plan
	err    error
}

func (l *link) describe(t *Task) {
	l.dir = t.Dir
	if t.Error != nil {
		l.err = fmt.Errorf("%s failed", t.location())
	}
}

// chain lets tasks see the records that come after their own, and tells the
// feeder when one of them has seen all that were read.
type chain struct {
	reload func(*parked) (*validate.Plan, error)

	mu      sync.Mutex
	changed sync.Cond
	last    *link
	ended   bool
	err     error // why the chain ended early
	// wanted ends when a task waits for a link after the last.
	wanted context.Context
	want   context.CancelFunc
}

func newChain(reload func(*parked) (*validate.Plan, error)) *chain {
	c := &chain{reload: reload}
	c.changed.L = &c.mu
	c.wanted, c.want = context.WithCancel(context.Background())
	return c
}

func (c *chain) add(l *link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l.chain = c
	if c.ended {
		return
	}
	if c.last != nil {
		c.last.next = l
	}
	c.last = l
	if c.wanted.Err() != nil {
		c.wanted, c.want = context.WithCancel(context.Background())
		c.changed.Broadcast()
	}
}

// end says that no link follows. The chain may be nil.
func (c *chain) end(err error) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.ended {
		c.ended, c.err, c.last = true, err, nil
		c.changed.Broadcast()
	}
}

// untilWanted returns a context that ends when a task waits for the next link.
// The chain may be nil.
func (c *chain) untilWanted() context.Context {
	if c == nil {
		return context.Background()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return context.Background()
	}
	return c.wanted
}

func (c *chain) after(from *link) iter.Seq[*link] {
	return func(yield func(*link) bool) {
		for l := c.next(from); l != nil; l = c.next(l) {
			if l.ready != nil {
				<-l.ready
			}
			if !yield(l) {
				return
			}
		}
	}
}

func (c *chain) next(l *link) *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	for l.next == nil && !c.ended {
		c.want()
		c.changed.Wait()
	}
	return l.next
}
