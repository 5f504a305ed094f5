package scheduler

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"wvbatch/internal/fs/pool"
	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// dispatcher runs tasks side by side, but in order where one root is, or lies
// inside, another.
type dispatcher struct {
	ctx      context.Context // ends a task that runs
	starting context.Context // ends with ctx, and when the output fails
	failFast bool
	// unchanged is the work for a task with nothing to change, or nil.
	unchanged Work
	progress  func(*report.Result)
	slots     chan struct{}
	running   []*Task // in order; only start uses it

	mu       sync.Mutex
	failures map[string][]failure // by key
	first    *failure
}

type failure struct {
	dir, location string
}

func newDispatcher(ctx, starting context.Context, options Options, out Output) *dispatcher {
	roots := pool.Roots()
	if options.MaxRoots > 0 {
		roots = min(roots, options.MaxRoots)
	}
	return &dispatcher{
		ctx: ctx, starting: starting, failFast: options.FailFast, unchanged: options.Unchanged, progress: out.Progress,
		slots: make(chan struct{}, roots), failures: map[string][]failure{},
	}
}

// start is called for each task in order, from one goroutine.
func (s *dispatcher) start(t *Task, work Work) {
	needsNoTurn := t.Dir == "" && !t.needsWork() && !s.failFast
	if work == nil || needsNoTurn {
		s.run(t, nil)
		return
	}
	// Only one at a time can promise that nothing runs after the first failure, so
	// with failFast all tasks share the empty key.
	var earlier []chan struct{}
	if !s.failFast {
		t.key = strings.TrimSuffix(portable.Key(filepath.ToSlash(t.Dir)), "/")
	}
	t.done = make(chan struct{})
	if t.Dir != "" || s.failFast {
		earlier = s.predecessors(t)
		s.running = append(s.running, t)
	}
	go func() {
		defer close(t.done)
		for _, done := range earlier {
			<-done
		}
		s.slots <- struct{}{}
		defer func() { <-s.slots }()
		s.run(t, work)
	}()
}

func (s *dispatcher) predecessors(t *Task) (earlier []chan struct{}) {
	s.running = slices.DeleteFunc(s.running, func(other *Task) bool {
		select {
		case <-other.done:
			return true
		default:
			return false
		}
	})
	for _, other := range slices.Backward(s.running) {
		if tree.Within(t.key, other.key) {
			return append(earlier, other.done) // it waits for all the rest that matter
		}
		if tree.Within(other.key, t.key) {
			earlier = append(earlier, other.done)
		}
	}
	return earlier
}

func (s *dispatcher) run(t *Task, work Work) {
	if s.progress != nil {
		defer s.progress(&t.Result)
	}
	if why := s.reasonToSkip(t); why != "" {
		t.skip(why)
		return
	}
	if t.Status == report.Unchanged && t.Dir != "" && s.starting.Err() == nil {
		work = s.unchanged
	} else if !t.needsWork() {
		work = nil
	}
	if work != nil {
		func() {
			defer t.survivePanic(plan.PhaseCommit)
			if err := work(s.ctx, t); err != nil {
				t.Fail(err)
			}
		}()
	}
	holdsUpOthers := s.failFast || t.Dir != "" && !t.failsAlone
	if t.Status == report.Failed && holdsUpOthers {
		s.noteFailure(t)
	}
}

func (s *dispatcher) noteFailure(t *Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := failure{t.Dir, t.location()}
	s.failures[t.key] = append(s.failures[t.key], f)
	if s.first == nil {
		s.first = &f
	}
}

func (s *dispatcher) reasonToSkip(t *Task) string {
	if s.starting.Err() != nil && t.needsWork() {
		return "the run was interrupted before this record; run it again to finish"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failFast && s.first != nil {
		return s.first.location + " failed, and the run stops at its first failure"
	}
	for _, f := range s.failures[t.key] {
		if sameDirectory(f.dir, t.Dir) {
			return f.location + " failed for the same root; fix that and run again"
		}
	}
	return ""
}

// sameDirectory asks the filesystem about paths that differ only in case.
func sameDirectory(a, b string) bool {
	if a == b {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
