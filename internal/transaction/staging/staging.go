// Package staging works out what a plan does to a root: one transition for each
// path, so that rename chains and cycles need no order. It checks every
// precondition, and computes the outputs on a worker pool. Where they go is up
// to a [Sink]; staging itself changes nothing. Package stage is its public front.
package staging

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"wvbatch/internal/fs/pool"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/secret/audit"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// Stager stages plans. Several goroutines may use it at once.
type Stager struct {
	Limits  plan.Limits
	workers *pool.Pool
	budget  *pool.Budget
}

// New returns a stager whose plans share a pool of workers.
func New(limits plan.Limits, workers *pool.Pool) *Stager {
	return &Stager{limits, workers, pool.NewBudget()}
}

// Run checks the plan against the root and gives each operation to a sink, of
// which each worker gets its own. Of several errors it returns the first in
// portable path order.
func (s *Stager) Run(ctx context.Context, p *decode.Plan, root tree.View, newSink func() Sink) (*Outcome, error) {
	r := s.newRun(p, root)
	r.startAudit(ctx)
	err := s.workers.Run(ctx, len(p.Slots), func(loop *pool.Loop) error {
		sink := newSink()
		defer sink.Close()
		w := r.newWorker(ctx, sink, loop.Stop)
		defer w.close()
		for i := range loop.Items {
			w.stage(i)
			if w.failed {
				break
			}
		}
		w.hashes.Flush()
		return nil
	})
	if err == nil {
		err = r.firstError()
	}
	if err == nil && r.audit != nil {
		err = r.audit.Verdict(r.writeSources, r.base)
	}
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Change: tree.Change{Files: r.files, Made: r.made(), Respells: len(r.root.Twins) > 0}, slots: p.Slots, links: r.links}
	outcome.Emptied, err = emptied(r.root, r.files)
	if err != nil {
		return nil, err
	}
	if err := r.checkWayIsCleared(&outcome.Change); err != nil {
		return nil, err
	}
	return outcome, nil
}

// run is the state of one plan's staging. A worker fills in only its own slot,
// and the states that its operation reads and writes.
type run struct {
	*Stager
	plan          *decode.Plan
	root          tree.View
	targets       []int           // the slot that each operation writes
	leaving       map[string]bool // paths that are removed; nil for a Weavatrix plan, which reuses none
	files         []tree.Transition
	slots         []slotState
	read, written atomic.Int64

	audit *audit.Audit // nil where there is no secret to look for
	base  audit.Base

	linksMu sync.Mutex
	links   map[int]linkTargets
}

type slotState struct {
	err           error
	read, written int64
	// existing is the length of the path of the deepest directory above a new file.
	existing int
	// inTheWay is what stands at a new file's place, and has to go first.
	inTheWay string
}

func (s *Stager) newRun(p *decode.Plan, root tree.View) *run {
	r := &run{
		Stager: s, plan: p, root: root, targets: make([]int, len(p.Operations)),
		files: make([]tree.Transition, len(p.Slots)), slots: make([]slotState, len(p.Slots)),
	}
	for i, slot := range p.Slots {
		r.files[i].Path = slot.Path
		if slot.Writer >= 0 {
			r.targets[slot.Writer] = i
		}
	}
	if !p.Portable {
		r.leaving = map[string]bool{}
		r.links = map[int]linkTargets{}
		paths := make([]string, len(p.Slots))
		for i, slot := range p.Slots {
			paths[i] = slot.Path
			if slot.Writer < 0 {
				r.leaving[slot.Path] = true
			}
		}
		r.root.Twins = tree.Twins(paths)
	}
	return r
}

// firstError adds up in order, so that it is the same for any number of workers.
func (r *run) firstError() error {
	var read, written int64
	for i, slot := range r.slots {
		err := slot.err
		read, written = read+slot.read, written+slot.written
		switch {
		case err != nil:
		case read > r.Limits.Get(plan.MaxPlanSourceBytes):
			err = refuse(plan.ErrTransactionTooLarge, "the plan's sources are too large; %s", words.Limit(r.Limits, plan.MaxPlanSourceBytes))
		case read > r.Limits.Get(plan.MaxBackupBytes):
			err = refuse(plan.ErrTransactionTooLarge, "the plan's backups are too large; %s", words.Limit(r.Limits, plan.MaxBackupBytes))
		case written > r.Limits.Get(plan.MaxPlanOutputBytes):
			err = refuse(plan.ErrTransactionTooLarge, "the plan's outputs are too large; %s", words.Limit(r.Limits, plan.MaxPlanOutputBytes))
		default:
			continue
		}
		return r.at(i, err)
	}
	return nil
}

// at says in an error which path and operation it is about.
func (r *run) at(i int, err error) error {
	if problem, ok := errors.AsType[*plan.Error](err); ok {
		slot := r.plan.Slots[i]
		problem.Path = slot.Path
		problem.OperationIndex = new(slot.Operation())
	}
	return err
}
