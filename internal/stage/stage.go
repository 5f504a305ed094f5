// Package stage works out what a plan does to a root: one transition for each
// path, so that rename chains and cycles need no order. It checks every
// precondition, and computes the outputs on a worker pool. Where they go is up
// to a [Sink]; stage itself changes nothing.
package stage

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"

	"wvbatch/internal/decode"
	"wvbatch/internal/journal"
	"wvbatch/internal/limittext"
	"wvbatch/internal/pool"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
	"wvbatch/plan"
)

// Job is one plan for one root.
type Job struct {
	Plan    *decode.Plan
	Root    tree.Root
	Limits  *plan.Limits
	Workers *pool.Pool
	Budget  *pool.Budget
}

// Sink takes each operation once its preconditions hold. Several goroutines
// call it at once.
type Sink func(*Step) error

// Step is one operation, carried out in memory. Its bytes last only for the call.
type Step struct {
	Operation int
	Source    *Source // nil for a create
	Output    *Output // nil for a delete
}

// Source is a file that was read and has the plan's hash.
type Source struct {
	Slot int
	Dir  vfs.Dir
	Name string
	Info vfs.Info // from before it was read
	Data []byte
}

// Output is a file to be written.
type Output struct {
	Slot  int
	Data  []byte
	Mode  fs.FileMode // a sink may set it to what the filesystem made of it
	Owner *vfs.Owner  // nil for the process's own
}

// Run checks the plan against the root and gives each operation to the sink.
// It returns the transitions, indexed like the plan's slots, and the directories
// that come and go. Of several errors it returns the first in portable path order.
func Run(ctx context.Context, job Job, sink Sink) (*journal.Journal, error) {
	slots := job.Plan.Slots
	r := &run{Job: job, sink: sink, files: make([]journal.File, len(slots)), outcomes: make([]outcome, len(slots)), targets: targets(job.Plan)}
	err := job.Workers.Run(ctx, len(slots), func(loop *pool.Loop) error {
		w := newWorker(job)
		defer w.close()
		for i := range loop.Items {
			r.files[i].Path = slots[i].Path
			result := &r.outcomes[i]
			if result.err = r.slot(ctx, w, i); result.err != nil {
				loop.Stop()
				break
			}
			if r.read.Add(result.read) > job.Limits.Get(plan.MaxPlanSourceBytes) || r.written.Add(result.written) > job.Limits.Get(plan.MaxPlanOutputBytes) {
				loop.Stop()
			}
		}
		return nil
	})
	if err == nil {
		err = r.firstError()
	}
	if err != nil {
		return nil, err
	}
	j := &journal.Journal{Fingerprint: job.Plan.Fingerprint, Label: job.Plan.Label, Files: r.files, Made: r.made()}
	if j.Emptied, err = emptied(job.Root, r.files); err != nil {
		return nil, err
	}
	return j, nil
}

// run is the state of one call of Run. A worker fills in only its own slot's
// outcome, and the states that its operation reads and writes.
type run struct {
	Job
	sink          Sink
	targets       []int
	files         []journal.File
	outcomes      []outcome
	read, written atomic.Int64
}

type outcome struct {
	err           error
	read, written int64
	// existing is the length of the path of the deepest directory above a new file.
	existing int
}

// targets returns the slot that each operation writes.
func targets(p *decode.Plan) []int {
	slots := make([]int, len(p.Operations))
	for i, slot := range p.Slots {
		if slot.Writer >= 0 {
			slots[slot.Writer] = i
		}
	}
	return slots
}

// firstError adds up in order, so that it is the same for any number of workers.
func (r *run) firstError() error {
	var read, written int64
	for i, result := range r.outcomes {
		err := result.err
		read, written = read+result.read, written+result.written
		switch {
		case err != nil:
		case read > r.Limits.Get(plan.MaxPlanSourceBytes):
			err = refuse(plan.ErrTransactionTooLarge, "the plan's sources are too large; %s", limittext.Explain(*r.Limits, plan.MaxPlanSourceBytes))
		case written > r.Limits.Get(plan.MaxPlanOutputBytes):
			err = refuse(plan.ErrTransactionTooLarge, "the plan's outputs are too large; %s", limittext.Explain(*r.Limits, plan.MaxPlanOutputBytes))
		default:
			continue
		}
		if problem, ok := errors.AsType[*plan.Error](err); ok {
			slot := r.Plan.Slots[i]
			problem.Path, problem.OperationIndex = slot.Path, new(slot.Operation())
		}
		return err
	}
	return nil
}

// worker holds one goroutine's directories and buffers.
type worker struct {
	*buffers
	cursor   *tree.Cursor
	writable map[string]bool
}

type buffers struct {
	text           decode.Reader
	source, output []byte
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

func newWorker(job Job) *worker {
	return &worker{bufferPool.Get().(*buffers), job.Root.Cursor(), map[string]bool{}}
}

func (w *worker) close() {
	w.cursor.Close()
	w.text.Forget()
	bufferPool.Put(w.buffers)
}

// reserve waits until the worker may hold size bytes.
func (w *worker) reserve(ctx context.Context, budget *pool.Budget, size int64) (done func(), err error) {
	release, err := budget.Take(ctx, size)
	if err != nil || size <= pool.SmallFile {
		return release, err
	}
	return func() {
		*w.buffers = buffers{}
		release()
	}, nil
}
