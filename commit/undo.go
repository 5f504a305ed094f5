package commit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"wvbatch/internal/transaction/staging"
	"wvbatch/internal/transaction/state"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// ErrAlreadyUndone is the cause of a [plan.ErrUndoNotFound] for a transaction that
// was rolled back before, as opposed to one that was discarded or is unknown.
var ErrAlreadyUndone = errors.New("the transaction is undone already")

// Receipt describes a transaction that can be undone.
type Receipt struct {
	ID          string
	Fingerprint string
	Label       string
	Created     time.Time
	Paths       int
	// Bytes is the size of the backups, which counts against [plan.MaxUndoBytes].
	Bytes int64
	// Err says why the receipt cannot be read. Only ID is set then.
	Err error
	// BeforeDigest and AfterDigest are those of [Result.Digests].
	BeforeDigest, AfterDigest string
}

// UndoList returns the receipts of a root, newest first. It writes nothing.
func (e *Engine) UndoList(ctx context.Context, root string) ([]Receipt, error) {
	s, err := state.Inspect(e.roots.Host, root)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	var receipts []Receipt
	for _, kept := range slices.Backward(s.Receipts) {
		if err := ctx.Err(); err != nil {
			return nil, staging.InPhase(plan.PhaseOpen, err)
		}
		if j, err := s.ReadJournal(kept); err != nil {
			receipts = append(receipts, Receipt{ID: kept.ID, Err: state.ReceiptUnusable(kept, err)})
		} else {
			before, after := j.Digests()
			receipts = append(receipts, Receipt{j.ID, j.Fingerprint, j.Label, j.Created, len(j.Files), j.BackupBytes(), nil, before, after})
		}
	}
	return receipts, nil
}

// UndoRollback takes a transaction back: bytes, modes, links, absences and
// directories. It first compares every path and backup with the receipt, and on
// any difference fails with [plan.ErrUndoConflict] and touches nothing. If it is
// interrupted, [Engine.Recover] completes it.
func (e *Engine) UndoRollback(ctx context.Context, root, id string) error {
	dir, recovery, err := e.lockSettled(ctx, root, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	if recovery != nil && recovery.TransactionID == id && !recovery.Committed {
		return nil // this undo was interrupted, and is now complete
	}
	kept, err := findReceipt(&dir.Listing, id)
	if err != nil {
		return err
	}
	j, err := dir.ReadJournal(kept)
	if err != nil {
		return state.ReceiptUnusable(kept, err)
	}
	if err := errors.Join(dir.CheckUndo(kept, j), ctx.Err()); err != nil {
		return staging.InPhase(plan.PhaseRollback, err)
	}
	return dir.Undo(kept, j)
}

// UndoDiscard deletes a receipt and its backups. The root's files stay as they are.
func (e *Engine) UndoDiscard(ctx context.Context, root, id string) error {
	dir, _, err := e.lockSettled(ctx, root, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	kept, err := findReceipt(&dir.Listing, id)
	if err != nil {
		return err
	}
	// A damaged receipt can be discarded, but not one that only a newer version can judge.
	if _, err := dir.ReadJournal(kept); err != nil && (!state.IsDamage(err) || errors.Is(err, journal.ErrNewer)) {
		return state.ReceiptUnusable(kept, err)
	}
	return dir.Discard(kept)
}

func findReceipt(listing *state.Listing, id string) (state.Entry, error) {
	kept, found := state.Find(listing.Receipts, id)
	switch {
	case found:
		return kept, nil
	case listing.WasUndone(id):
		return kept, failf(plan.ErrUndoNotFound, plan.PhaseOpen, ErrAlreadyUndone, "the transaction %q is undone already; see wvbatch undo list for the others", id)
	}
	return kept, failf(plan.ErrUndoNotFound, plan.PhaseOpen, nil, "there is no receipt %q here: it was discarded, or undone before its plan was applied again, or it belongs to another root; see wvbatch undo list", id)
}

// checkUndoRoom refuses backups that the undo store could not keep. It returns a
// bound on the store's size with them.
func checkUndoRoom(listing *state.Listing, limits plan.Limits, need int64) (int64, error) {
	const makeRoom = "make room with wvbatch undo list and wvbatch undo discard ID"
	if kept := len(listing.Receipts); int64(kept) >= limits.Get(plan.MaxUndoReceipts) {
		return 0, failf(plan.ErrUndoStoreFull, plan.PhasePrepare, nil, "the undo store is full, with %d receipts; %s, or note that %s", kept, makeRoom, words.Limit(limits, plan.MaxUndoReceipts))
	}
	room := limits.Get(plan.MaxUndoBytes) - need
	used, err := listing.StoredBytes(room)
	if err == nil && used > room {
		return 0, failf(plan.ErrUndoStoreFull, plan.PhasePrepare, nil, "the undo store holds %s, and this transaction needs %s more; %s, or note that %s",
			humanize.IBytes(uint64(used)), humanize.IBytes(uint64(need)), makeRoom, words.Limit(limits, plan.MaxUndoBytes))
	}
	return max(used+need, 1), err // zero would mean that it is not known
}
