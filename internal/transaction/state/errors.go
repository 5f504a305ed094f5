package state

import (
	"errors"
	"fmt"
	"io/fs"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
)

func failf(code plan.Code, phase plan.Phase, cause error, format string, args ...any) *plan.Error {
	return &plan.Error{Code: code, Phase: phase, Err: cause, Message: fmt.Sprintf(format, args...)}
}

// damage is a fault in a journal's content, as opposed to one in reading it.
type damage struct{ error }

func (d *damage) Unwrap() error { return d.error }

// IsDamage reports whether a journal is missing or unsound, so that reading it
// again would not help.
func IsDamage(err error) bool {
	_, ok := errors.AsType[*damage](err)
	return ok || errors.Is(err, fs.ErrNotExist) || errors.Is(err, vfs.ErrNotDir) || errors.Is(err, tree.ErrNotRegular)
}

// InvalidRoot explains why a root cannot be opened.
func InvalidRoot(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return failf(plan.ErrInvalidRoot, plan.PhaseOpen, err, "the directory %q does not exist; clone the repository there, or correct the root", path)
	}
	if errors.Is(err, vfs.ErrNotDir) {
		return failf(plan.ErrInvalidRoot, plan.PhaseOpen, err, "%q is not a directory; correct the root", path)
	}
	return failf(plan.ErrInvalidRoot, plan.PhaseOpen, err, "the directory %q cannot be opened: %v; fix that and run again", path, err)
}

// SyncFailed explains a failed barrier.
func SyncFailed(phase plan.Phase, what string, err error) *plan.Error {
	return failf(plan.ErrDurabilityFailed, phase, err, "%s could not be made durable: %v; check the disk and its free space, and run again", what, err)
}

// stateFailed returns nil for nil.
func stateFailed(err error) error {
	if _, explained := errors.AsType[*plan.Error](err); explained || err == nil {
		return err
	}
	if errors.Is(err, vfs.ErrNotDir) {
		return failf(plan.ErrInvalidRoot, plan.PhaseLock, err, "%s must be a directory, and hold no links: %v; move what is there away", ToolsPath, err)
	}
	return failf(plan.ErrIO, plan.PhaseLock, err, "the state in %s cannot be used: %v; check the root's permissions and the disk", ToolsPath, err)
}

func needsRecovery(err *plan.Error) *plan.Error {
	err.RecoveryRequired = true
	return err
}

func unsettled(e Entry, problem *plan.Error) *plan.Error {
	problem.TransactionID = e.ID
	return needsRecovery(problem)
}

func rollbackFailed(e Entry, err error) *plan.Error {
	return unsettled(e, failf(plan.ErrRollbackFailed, plan.PhaseRollback, err,
		"the root could not be restored: %v; its backups are in %s; fix that and run wvbatch recover", err, e.Path()))
}

func journalUnusable(e Entry, err error) *plan.Error {
	code := plan.ErrIO
	advice := "fix that and run wvbatch recover"
	if errors.Is(err, journal.ErrNewer) {
		code = plan.ErrJournalCorrupt
		advice = "recover with that version"
	} else if IsDamage(err) {
		code = plan.ErrJournalCorrupt
		advice = "the root may be half changed: restore it from version control, or from the backups beside the journal, then delete " + e.Path()
	}
	return unsettled(e, failf(code, plan.PhaseRecover, err, "the journal %s/%s cannot be used, and nothing was touched: %v; %s", e.Path(), journalName, err, advice))
}

func cleanupFailed(e Entry, err error) *plan.Error {
	return unsettled(e, failf(plan.ErrIO, plan.PhaseCleanup, err, "the root's files are whole, but %s could not be removed: %v; fix that and run wvbatch recover", e.Path(), err))
}

// ReceiptUnusable explains why a receipt cannot be read.
func ReceiptUnusable(kept Entry, err error) error {
	code, advice := plan.ErrIO, "fix that and run again"
	if errors.Is(err, journal.ErrNewer) {
		code, advice = plan.ErrUndoCorrupt, "use that version"
	} else if IsDamage(err) {
		code = plan.ErrUndoCorrupt
		advice = "the backups are beside it; free them with wvbatch undo discard " + kept.ID
	}
	return failf(code, plan.PhaseOpen, err, "the receipt %s/%s cannot be used, and nothing was touched: %v; %s", kept.Path(), journalName, err, advice)
}
