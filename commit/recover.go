package commit

import (
	"context"

	"wvbatch/internal/transaction/staging"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
)

// Recovery tells what became of an interrupted transaction.
type Recovery struct {
	TransactionID string
	// Committed says that the transaction was final and needed only tidying.
	// Otherwise the root is as it was before it.
	Committed bool
}

// Recover finishes or rolls back an interrupted transaction or undo, and returns
// nil if there is none. It can be repeated. Once begun it runs to its end.
func (e *Engine) Recover(ctx context.Context, root string) (*Recovery, error) {
	dir, recovery, err := e.lockSettled(ctx, root, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	// A transaction that was cut off just before its last sync looks final, and is not yet.
	if kept := dir.Receipts; recovery == nil && len(kept) > 0 {
		if err := dir.Sync(); err != nil {
			problem := state.SyncFailed(plan.PhaseRecover, "the last transaction", err)
			problem.TransactionID = kept[len(kept)-1].ID
			problem.RecoveryRequired = true
			return nil, problem
		}
	}
	return recovery, nil
}

// lockSettled locks a root for work on a number of paths, and recovers it.
func (e *Engine) lockSettled(ctx context.Context, root string, paths int) (*state.Dir, *Recovery, error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, staging.InPhase(plan.PhaseOpen, err)
	}
	dir, err := e.roots.Lock(root, paths)
	if err != nil {
		return nil, nil, err
	}
	found, err := dir.Settle()
	if err != nil {
		dir.Close()
		return nil, nil, err
	}
	if found == nil {
		return dir, nil, nil
	}
	return dir, &Recovery{TransactionID: found.ID, Committed: found.Status == state.Committed}, nil
}
