package commit

import (
	"context"

	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/transaction/staging"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
	"wvbatch/validate"
)

// Transaction is a prepared plan. It holds the root's lock until it is
// committed or aborted, and serves one goroutine.
type Transaction struct {
	result *Result
	rest   remainder
}

// remainder is what is left to do. Either method unlocks the root.
type remainder interface {
	commit(context.Context, verifier, *Result) error
	abort() error
}

type verifier = func(context.Context, []Change) error

// Prepare locks the root, recovers an interrupted transaction, checks every
// precondition, and makes all outputs and backups durable. No file of the root
// changes before [Transaction.Commit].
func (e *Engine) Prepare(ctx context.Context, root string, p *validate.Plan) (*Transaction, error) {
	tx, _, err := e.prepare(ctx, root, p, e.seriesIn(root))
	return tx, err
}

// prepare returns the recovery also with an error.
func (e *Engine) prepare(ctx context.Context, root string, p *validate.Plan, so *series) (*Transaction, *Recovery, error) {
	inner, err := staging.Unseal(decode.Open(p))
	if err != nil {
		return nil, nil, err
	}
	dir, recovered, err := e.lockSettled(ctx, root, len(inner.Slots))
	if err != nil {
		return nil, nil, err
	}
	result := &Result{Recovered: recovered}
	rest, err := newPreparation(e, dir, inner, so).run(ctx, result)
	if err != nil {
		return nil, recovered, err
	}
	return &Transaction{result, rest}, recovered, nil
}

// Changes returns what Commit will do. It is empty for a plan that is already applied.
func (tx *Transaction) Changes() []Change { return tx.result.Changes }

// Commit checks the sources again, replaces the files and makes that final. A
// context that ends after the first file has changed does not stop it.
func (tx *Transaction) Commit(ctx context.Context) (*Result, error) {
	if err := tx.commit(ctx, nil); err != nil {
		return nil, err
	}
	return tx.result, nil
}

func (tx *Transaction) commit(ctx context.Context, verify verifier) error {
	return tx.end().commit(ctx, verify, tx.result)
}

// Abort drops a prepared transaction and unlocks the root. After Commit it does
// nothing, so it can be deferred. It runs to its end even if ctx has ended.
func (tx *Transaction) Abort(_ context.Context) error { return tx.end().abort() }

func (tx *Transaction) end() (rest remainder) {
	rest, tx.rest = tx.rest, nil
	if rest == nil {
		return ended{}
	}
	return rest
}

type ended struct{}

func (ended) abort() error { return nil }

func (ended) commit(context.Context, verifier, *Result) error {
	return failf(plan.ErrInvalidOptions, plan.PhaseCommit, nil, "the transaction has ended already; prepare the plan again")
}

// alreadyApplied has only the lock left.
type alreadyApplied struct{ dir *state.Dir }

func (a alreadyApplied) commit(context.Context, verifier, *Result) error { return a.abort() }

func (a alreadyApplied) abort() error {
	a.dir.CloseTidy()
	return nil
}
