package commit

import (
	"errors"
	"io/fs"
	"slices"

	"wvbatch/plan"
)

// abandon takes back whatever the transaction did, ends it, and returns the
// cause, or the greater trouble if the root could not be restored.
func (tx *Transaction) abandon(cause *plan.Error) error {
	defer tx.end()
	if tx.work == nil && cause.Code != plan.ErrStageFailed {
		return cause
	}
	restored, problem := tx.settleOwn()
	switch {
	case problem == nil:
	case restored:
		// What is left may hold links to sources, which the next transaction removes first.
		cause.Message = "no file has changed, but " + statePath + " needs tidying by wvbatch recover; " + cause.Message
		cause.RecoveryRequired = true
	default:
		problem.Message += "; the rollback began after " + cause.Error()
		problem.Err = cause
		cause = problem
	}
	if tx.entry.status != staging || cause.RecoveryRequired {
		cause.TransactionID = tx.entry.id
	}
	return cause
}

// settleOwn rolls the transaction back from wherever it stands. restored says
// that the root's files are as before, whatever else failed.
func (tx *Transaction) settleOwn() (restored bool, problem *plan.Error) {
	if tx.work == nil && tx.result.AlreadyApplied {
		return true, nil
	}
	restored = tx.touched == 0 && tx.entry.status == staging
	// A rename that reported an error may have happened, so look.
	problem = tx.list()
	if problem != nil && !errors.Is(problem, fs.ErrNotExist) {
		return restored, rollbackFailed(tx.entry, problem)
	}
	i := slices.IndexFunc(tx.entries, func(e entry) bool { return e.id == tx.entry.id && e.status != done })
	switch gone := problem != nil || i < 0; {
	case gone && tx.touched == 0:
		return true, nil
	case gone:
		return false, unsettled(tx.entry, failf(plan.ErrRollbackFailed, plan.PhaseRollback, nil,
			"another program, such as git clean -x, deleted the backups in %s, and the plan's changes are still in place; restore the root from version control", statePath))
	}
	own := tx.entries[i]
	if own.status == committed || own.status == retained {
		// The commit may not be durable, and a second sync of it would prove nothing.
		if err := tx.move(&own, active); err != nil {
			return false, rollbackFailed(own, err)
		}
	}
	if own.status == active {
		if problem := tx.rollBack(&own, tx.journal, tx.touched); problem != nil {
			return false, problem
		}
	}
	if err := tx.remove(own); err != nil {
		return true, cleanupFailed(own, err)
	}
	return true, nil
}

func (tx *Transaction) end() {
	if tx.work != nil {
		tx.work.Close()
	}
	tx.close()
	tx.session = nil
}
