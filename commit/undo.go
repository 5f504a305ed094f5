package commit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"wvbatch/internal/journal"
	"wvbatch/internal/limittext"
	"wvbatch/internal/portable"
	"wvbatch/internal/tree"
	"wvbatch/plan"
)

// Receipt describes a retained commit.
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
}

// UndoList returns the retained commits of a root, newest first. It writes nothing.
func (e *Engine) UndoList(ctx context.Context, root string) ([]Receipt, error) {
	s, problem := e.look(e.fs, root)
	if problem != nil {
		return nil, problem
	}
	defer s.close()
	var receipts []Receipt
	for _, kept := range slices.Backward(s.with(retained)) {
		if err := ctx.Err(); err != nil {
			return nil, inPhase(plan.PhaseOpen, err)
		}
		if j, err := s.readJournal(kept); err != nil {
			receipts = append(receipts, Receipt{ID: kept.id, Err: receiptUnusable(kept, err)})
		} else {
			receipts = append(receipts, Receipt{j.ID, j.Fingerprint, j.Label, j.Created, len(j.Files), j.BackupBytes(), nil})
		}
	}
	return receipts, nil
}

// UndoRollback takes a retained commit back: bytes, modes, absences and
// directories. It first compares every path and backup with the receipt, and on
// any difference fails with [plan.ErrUndoConflict] and touches nothing. If it is
// interrupted, [Engine.Recover] completes it.
func (e *Engine) UndoRollback(ctx context.Context, root, id string) error {
	s, recovery, problem := e.acquireSettled(ctx, root)
	if problem != nil {
		return problem
	}
	defer s.close()
	if recovery != nil && recovery.TransactionID == id && !recovery.Committed {
		return nil // this undo was interrupted, and is now complete
	}
	kept, problem := s.findRetained(id)
	if problem != nil {
		return problem
	}
	j, err := s.readJournal(kept)
	if err != nil {
		return receiptUnusable(kept, err)
	}
	if err := errors.Join(s.checkUndo(kept, j), ctx.Err()); err != nil {
		return inPhase(plan.PhaseRollback, err)
	}
	if err := s.move(&kept, active); err != nil {
		return unsettled(kept, failf(plan.ErrUndoFailed, plan.PhaseRollback, err, "the undo could not be started: %v; mend that and run wvbatch recover", err))
	}
	// On disk: active-ID, as if the commit had never become final.
	if problem := s.rollBack(&kept, j, len(j.Files)); problem != nil {
		problem.Code = plan.ErrUndoFailed
		return problem
	}
	if err := s.remove(kept); err != nil {
		return cleanupFailed(kept, err)
	}
	return nil
}

// UndoDiscard deletes a retained commit's backups. The root's files stay as they are.
func (e *Engine) UndoDiscard(ctx context.Context, root, id string) error {
	s, _, problem := e.acquireSettled(ctx, root)
	if problem != nil {
		return problem
	}
	defer s.close()
	kept, problem := s.findRetained(id)
	if problem != nil {
		return problem
	}
	// A damaged receipt can be discarded, but not one that only a newer version can judge.
	if _, err := s.readJournal(kept); err != nil && (!isDamage(err) || errors.Is(err, journal.ErrNewer)) {
		return receiptUnusable(kept, err)
	}
	err := s.move(&kept, committed)
	if err == nil {
		err = s.remove(kept)
	}
	if err != nil {
		return cleanupFailed(kept, err)
	}
	return nil
}

func (s *session) findRetained(id string) (entry, *plan.Error) {
	for _, kept := range s.with(retained) {
		if kept.id == id {
			return kept, nil
		}
	}
	return entry{}, failf(plan.ErrUndoNotFound, plan.PhaseOpen, nil, "no commit %q is retained here: it was undone or discarded, or belongs to another root; see wvbatch undo list", id)
}

// retainedCommit returns the retained commit of a plan that is already applied,
// or "", so that the report of a rerun can undo the whole job. id is the commit,
// if the record knows it; receipts outlive records.
func (s *session) retainedCommit(id, fingerprint string) string {
	if id != "" {
		kept, _ := s.findRetained(id)
		return kept.id
	}
	for _, kept := range slices.Backward(s.with(retained)) {
		if j, err := s.readJournal(kept); err == nil && j.Fingerprint == fingerprint {
			return kept.id
		}
	}
	return ""
}

func (s *session) checkUndo(kept entry, j *journal.Journal) error {
	conflict := func(path, format string, args ...any) error {
		problem := failf(plan.ErrUndoConflict, plan.PhaseRollback, nil, format, args...)
		problem.Path = path
		return problem
	}
	const changed = "%q has changed since the commit, and nothing was touched; undo later commits first, or put it back as the commit left it"
	if path, err := firstDifferent(s.root, j.Files); err != nil {
		return err
	} else if path != "" {
		return conflict(path, changed, path)
	}
	work, err := s.dir.OpenDir(kept.name())
	if err != nil {
		return err
	}
	defer work.Close()
	cursor := s.root.Cursor()
	defer cursor.Close()
	for _, dir := range j.Emptied {
		if info, err := cursor.Stat(dir.Path); err == nil && info.Permissions() != dir.Mode {
			return conflict(dir.Path, "%q was removed by the commit, and is there again with another mode; nothing was touched; move it away, or give it the mode %04o", dir.Path, dir.Mode.Perm())
		}
	}
	for i, file := range j.Files {
		parent, _ := portable.Split(file.Path)
		dir, reached, err := cursor.Deepest(parent)
		if obstacle, ok := errors.AsType[*tree.Obstacle](err); ok {
			return conflict(obstacle.Path, changed, obstacle.Path)
		} else if ignoreAbsence(err) != nil {
			return err
		}
		if err := dir.Writable(); err != nil {
			return failf(plan.ErrUndoFailed, plan.PhaseRollback, err, "the directory %q may not be written, and nothing was touched: %v; mend that and run again", cmp.Or(reached, "."), err)
		}
		if file.Before == nil {
			continue
		}
		if sound, err := backupSound(work, i, file); err != nil {
			return err
		} else if !sound {
			return conflict(file.Path, "the backup of %q, %s/%s, differs from the receipt, and nothing was touched; restore the root from version control, and discard this commit",
				file.Path, kept.path(), backupName(i))
		}
	}
	return nil
}

func receiptUnusable(kept entry, err error) *plan.Error {
	code, advice := plan.ErrIO, "mend that and run again"
	if errors.Is(err, journal.ErrNewer) {
		code, advice = plan.ErrUndoCorrupt, "use that version"
	} else if isDamage(err) {
		code, advice = plan.ErrUndoCorrupt, "the backups are beside it; free them with wvbatch undo discard "+kept.id
	}
	return failf(code, plan.PhaseOpen, err, "the receipt %s/%s cannot be used, and nothing was touched: %v; %s", kept.path(), journalName, err, advice)
}

// checkUndoRoom refuses a commit that the undo store could not keep.
func (s *session) checkUndoRoom(next *journal.Journal) error {
	if !s.engine.options.KeepUndo {
		return nil
	}
	limits, kept := &s.engine.options.Limits, s.with(retained)
	const makeRoom = "make room with wvbatch undo list and wvbatch undo discard ID"
	if int64(len(kept)) >= limits.Get(plan.MaxUndoReceipts) {
		return failf(plan.ErrUndoStoreFull, plan.PhasePrepare, nil, "the undo store is full, with %d commits; %s, or note that %s", len(kept), makeRoom, limittext.Explain(*limits, plan.MaxUndoReceipts))
	}
	var used int64
	for _, e := range kept {
		if j, err := s.readJournal(e); err == nil {
			used += j.BackupBytes()
		} else if !isDamage(err) {
			return err
		}
	}
	if need := next.BackupBytes(); used+need > limits.Get(plan.MaxUndoBytes) {
		return failf(plan.ErrUndoStoreFull, plan.PhasePrepare, nil, "the undo store holds %s, and this commit needs %s more; %s, or note that %s",
			humanize.IBytes(uint64(used)), humanize.IBytes(uint64(need)), makeRoom, limittext.Explain(*limits, plan.MaxUndoBytes))
	}
	return nil
}
