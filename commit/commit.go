package commit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/transaction/staging"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
)

// prepared is a transaction whose outputs and backups are durable.
type prepared struct {
	engine  *Engine
	dir     *state.Dir
	work    *state.Work
	plan    *decode.Plan
	series  *series
	sources []source // by slot, as are the next two
	asides  []bool
	touched []bool // the commit has begun to change the path
}

func (p *prepared) commit(ctx context.Context, verify verifier, result *Result) (err error) {
	// Deferred, this also covers a verify that ends its goroutine.
	problem := failf(plan.ErrWorkerPanicked, plan.PhaseCommit, nil, "the transaction was cut short")
	defer func() {
		if problem != nil {
			err = p.abandon(problem)
		}
	}()
	problem = p.makeFinal(ctx, verify, result)
	if problem != nil {
		return problem
	}
	p.series.advance(p.work.Journal.ID)
	p.work.Close()
	if err := errors.Join(p.series.keepHistory(p.dir), p.work.Tidy()); err != nil {
		result.Warning = fmt.Sprintf("the plan is applied, but %s could not be tidied: %v; run wvbatch recover", state.Path, err)
		p.dir.Close()
	} else {
		p.dir.CloseTidy()
	}
	return nil
}

func (p *prepared) makeFinal(ctx context.Context, verify verifier, result *Result) *plan.Error {
	if err := p.recheck(ctx); err != nil {
		return staging.InPhase(plan.PhaseCommit, err)
	}
	if err := p.work.Move(state.Active); err != nil {
		return state.SyncFailed(plan.PhaseCommit, "the start of the transaction", err)
	}
	// On disk: active-ID. From here recovery rolls back.

	if problem := p.install(); problem != nil {
		return problem
	}
	if verify != nil {
		if problem := p.verify(ctx, verify, result); problem != nil {
			return problem
		}
	}
	if err := p.work.AddToHistory(); err != nil {
		return state.StageFailed("the history", err)
	}
	if err := p.dir.Barrier.Sync(p.installed); err != nil {
		return state.SyncFailed(plan.PhaseCommit, "the new files", err)
	}
	// On disk: the whole new tree.

	final := state.Committed
	if p.engine.options.KeepUndo {
		final, result.UndoID = state.Retained, p.work.Journal.ID
	}
	if err := p.work.Move(final); err != nil {
		return state.SyncFailed(plan.PhaseCommit, "the end of the transaction", err)
	}
	// On disk: committed-ID or undo-ID. The transaction is final.
	return nil
}

// installed names the directories that install changed.
func (p *prepared) installed() (files, directories []string) {
	j := p.work.Journal
	changed := map[string]bool{state.Path: true}
	if p.engine.options.KeepUndo {
		// An output's old name that came back would be a hard link to a live file.
		for _, path := range p.work.Directories() {
			changed[path] = true
		}
	}
	addParent := func(path string) {
		parent, _ := portable.Split(path)
		changed[parent] = true
	}
	for _, file := range j.Files {
		addParent(file.Path)
	}
	for _, path := range j.Made {
		addParent(path)
	}
	for _, dir := range j.Emptied {
		addParent(dir.Path)
	}
	return nil, slices.Sorted(maps.Keys(changed))
}

func (p *prepared) verify(ctx context.Context, verify verifier, result *Result) (problem *plan.Error) {
	shield, err := p.work.Shield()
	if err != nil {
		return state.StageFailed("the backups' protection from the verification", err)
	}
	defer shield.Close()
	defer func() {
		if err := shield.Restore(); err != nil {
			if trouble := staging.InPhase(plan.PhaseCommit, err); problem == nil || trouble.RecoveryRequired {
				problem = trouble
			}
		}
	}()
	if err := callSafely(ctx, verify, result.Changes); err != nil && ctx.Err() != nil {
		return staging.InPhase(plan.PhaseCommit, ctx.Err())
	} else if err != nil {
		return failf(plan.ErrVerifyFailed, plan.PhaseCommit, err, "%v", err)
	}
	root := p.dir.Root.View()
	root.Twins = p.work.Journal.Twins()
	path, err := root.FirstDifferent(p.work.Journal.Files)
	if err != nil {
		return staging.InPhase(plan.PhaseCommit, err)
	}
	if path != "" {
		problem = failf(plan.ErrVerifyFailed, plan.PhaseCommit, nil, "%q was changed during the verification, so the result is not the plan's; verify with a command that only reads the plan's files", path)
		problem.Path = path
	}
	return problem
}

func callSafely(ctx context.Context, verify verifier, changes []Change) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the verification panicked with %q", fmt.Sprint(value))
		}
	}()
	return verify(ctx, changes)
}

func (p *prepared) abort() error {
	defer p.dir.Close()
	defer p.work.Close()
	if _, problem := p.work.Abandon(nil); problem != nil {
		return problem
	}
	return nil
}

// abandon takes back whatever the transaction did, ends it, and returns the
// cause, or the greater trouble if the root could not be restored.
func (p *prepared) abandon(cause *plan.Error) error {
	defer p.dir.Close()
	defer p.work.Close()
	switch restored, problem := p.work.Abandon(p.touched); {
	case problem == nil:
	case restored:
		cause = untidy(cause, problem)
	default:
		problem.Message += "; the rollback began after " + cause.Error()
		problem.Err = cause
		cause = problem
	}
	if p.work.Entry().Status != state.Staging {
		cause.TransactionID = p.work.Journal.ID
	}
	return cause
}
