package commit

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"wvbatch/internal/barrier"
	"wvbatch/internal/decode"
	"wvbatch/internal/journal"
	"wvbatch/internal/pool"
	"wvbatch/internal/stage"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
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
	// KeepUndo retains each commit's backups, for [Engine.UndoRollback].
	KeepUndo bool
}

// Engine runs transactions. Several goroutines may use it at once, for roots
// that do not lie inside each other.
//
// The plans that one engine applies to a root are a series, in which a plan may
// come twice. To rerun a series and have its finished plans recognised, take a
// new engine.
type Engine struct {
	options  Options
	fs       vfs.FS
	workers  *pool.Pool
	removers *pool.Pool
	budget   *pool.Budget
	barriers *barrier.Source
	reached  sync.Map // series.last, by root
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
	return &Engine{
		options:  options,
		fs:       vfs.OS,
		workers:  pool.Workers(cmp.Or(options.Workers, runtime.GOMAXPROCS(0))),
		removers: pool.Syncers(),
		budget:   pool.NewBudget(),
		barriers: barrier.NewSource(strategy),
	}, nil
}

// Result is the outcome of a plan for one root.
type Result struct {
	// AlreadyApplied says that the plan's result was there, so nothing changed.
	AlreadyApplied bool
	// Changes has an entry for each path, in portable path order.
	Changes []Change
	// TransactionID is empty for a dry run, and if nothing changed.
	TransactionID string
	// UndoID names the commit if it is retained: see [Options.KeepUndo]. For a
	// plan that is already applied, that is an earlier one.
	UndoID string
	// Recovered is an interrupted transaction that was settled first, or nil.
	Recovered *Recovery
	// Warning tells of a clean-up that failed after the commit. The next
	// transaction, or [Engine.Recover], finishes it.
	Warning string
}

// Change is the transition of one path. A nil state means that no file is there.
type Change struct {
	Path string
	// Kind is that of the operation that names the path.
	Kind          plan.Kind
	Before, After *FileState
}

// FileState identifies the contents of a file.
type FileState struct {
	SHA256 string
	Size   int64
}

// Apply runs a plan in a root. It first recovers an interrupted transaction.
// With an error the result is nil, unless it has that recovery to report.
func (e *Engine) Apply(ctx context.Context, root string, p *validate.Plan) (*Result, error) {
	return e.ApplyIf(ctx, root, p, nil)
}

// ApplyIf is like [Engine.Apply], but calls verify once the files are in place
// and before the commit is final. If verify returns an error, the root is
// restored and the error is [plan.ErrVerifyFailed].
//
// A file of the plan that verify changes also fails the transaction. That file
// is left as it is, and the error has RecoveryRequired set.
func (e *Engine) ApplyIf(ctx context.Context, root string, p *validate.Plan, verify func(context.Context, []Change) error) (*Result, error) {
	tx := new(Transaction)
	err := tx.prepare(ctx, e, root, p)
	if err == nil {
		err = tx.commit(ctx, verify)
	}
	if err == nil {
		return &tx.result, nil
	}
	if tx.result.Recovered != nil {
		return &Result{Recovered: tx.result.Recovered}, err
	}
	return nil, err
}

func (e *Engine) job(p *decode.Plan, root tree.Root) stage.Job {
	return stage.Job{Plan: p, Root: root, Limits: &e.options.Limits, Workers: e.workers, Budget: e.budget}
}

func (e *Engine) seriesIn(root string) series {
	last, _ := e.reached.Load(root)
	id, _ := last.(string)
	return series{last: id}
}

func unseal(p *validate.Plan) (*decode.Plan, *plan.Error) {
	if inner := (*decode.Sealed)(p).Open(); inner != nil {
		return inner, nil
	}
	return nil, failf(plan.ErrInvalidOptions, plan.PhaseOpen, nil, "the plan was not validated; get it from package validate")
}

func changesOf(p *decode.Plan, j *journal.Journal) []Change {
	public := func(state *tree.State) *FileState {
		if state == nil {
			return nil
		}
		return &FileState{hex.EncodeToString(state.SHA256[:]), state.Size}
	}
	changes := make([]Change, len(j.Files))
	for i, file := range j.Files {
		changes[i] = Change{file.Path, p.Operations[p.Slots[i].Operation()].Kind, public(file.Before), public(file.After)}
	}
	return changes
}

func failf(code plan.Code, phase plan.Phase, cause error, format string, args ...any) *plan.Error {
	return &plan.Error{Code: code, Phase: phase, Err: cause, Message: fmt.Sprintf(format, args...)}
}

// inPhase returns err as the one error type, with a phase if it has none.
func inPhase(phase plan.Phase, err error) *plan.Error {
	if problem, ok := errors.AsType[*plan.Error](err); ok {
		problem.Phase = cmp.Or(problem.Phase, phase)
		return problem
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return failf(plan.ErrCancelled, phase, err, "the work was interrupted; run it again to finish")
	}
	return failf(plan.ErrIO, phase, err, "%v; mend that and run again", err)
}

func syncFailed(phase plan.Phase, what string, err error) *plan.Error {
	return failf(plan.ErrDurabilityFailed, phase, err, "%s could not be made durable: %v; check the disk and its free space, and run again", what, err)
}
