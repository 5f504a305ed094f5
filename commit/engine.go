package commit

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"wvbatch/internal/fs/barrier"
	"wvbatch/internal/fs/pool"
	"wvbatch/internal/transaction/staging"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
	"wvbatch/validate"
)

// Options configure an [Engine]. The zero Options are the defaults.
type Options struct {
	Limits plan.Limits
	// Workers bounds the files being prepared at once, over all roots. Zero means
	// one for each processor.
	Workers int
	// NoSync is for throw-away machines: a transaction is then safe against a
	// killed process, but not against power loss.
	NoSync bool
	// KeepUndo keeps each transaction's backups, for [Engine.UndoRollback].
	KeepUndo bool
}

// Engine runs transactions. Several goroutines may use it at once, for roots
// that do not lie inside each other.
//
// The plans that one engine applies to a root are a series, in which a plan may
// come twice. The engine is not told which plans will follow, so a new engine
// takes a plan that was applied before to begin a rerun of that earlier series.
// [Series] and [Engine.ApplyAll] know, and are exact: prefer them.
type Engine struct {
	options Options
	roots   *state.Opener
	workers *pool.Pool
	stager  *staging.Stager
	reached sync.Map // *progress, by root
}

// New returns an engine.
func New(options Options) (*Engine, error) {
	if options.Workers < 0 {
		return nil, failf(plan.ErrInvalidOptions, plan.PhaseOpen, nil, "the number of workers cannot be %d; give 1 or more", options.Workers)
	}
	strategy := barrier.Auto
	if options.NoSync {
		strategy = barrier.None
	}
	options.Workers = cmp.Or(options.Workers, runtime.GOMAXPROCS(0))
	workers := pool.Workers(options.Workers)
	return &Engine{options: options, roots: state.NewOpener(strategy), workers: workers, stager: staging.New(options.Limits, workers)}, nil
}

// Apply runs a plan in a root. It first recovers an interrupted transaction.
// With an error the result is nil, unless it has that recovery to report.
func (e *Engine) Apply(ctx context.Context, root string, p *validate.Plan) (*Result, error) {
	return e.ApplyIf(ctx, root, p, nil)
}

// ApplyIf is like [Engine.Apply], but calls verify once the files are in place
// and before the transaction is final. If verify returns an error or panics, the
// root is restored and the error is [plan.ErrVerifyFailed].
//
// A file of the plan that verify changes also fails the transaction. That file
// is left as it is, and the error has RecoveryRequired set.
func (e *Engine) ApplyIf(ctx context.Context, root string, p *validate.Plan, verify func(context.Context, []Change) error) (*Result, error) {
	return e.apply(ctx, root, p, e.seriesIn(root), verify)
}

func (e *Engine) apply(ctx context.Context, root string, p *validate.Plan, so *series, verify verifier) (*Result, error) {
	tx, recovered, err := e.prepare(ctx, root, p, so)
	if err == nil {
		err = tx.commit(ctx, verify)
		if err == nil {
			return tx.result, nil
		}
	}
	if recovered != nil {
		return &Result{Recovered: recovered}, err
	}
	return nil, err
}

func failf(code plan.Code, phase plan.Phase, cause error, format string, args ...any) *plan.Error {
	return &plan.Error{Code: code, Phase: phase, Err: cause, Message: fmt.Sprintf(format, args...)}
}
