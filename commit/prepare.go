package commit

import (
	"context"
	"errors"
	"io/fs"
	"strconv"
	"sync"
	"time"

	"wvbatch/internal/decode"
	"wvbatch/internal/journal"
	"wvbatch/internal/stage"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
	"wvbatch/plan"
	"wvbatch/validate"
)

// Transaction is a prepared plan. It holds the root's lock until it is
// committed or aborted, and serves one goroutine.
type Transaction struct {
	*session // nil once the transaction has ended

	rootPath string
	plan     *decode.Plan
	entry    entry
	work     vfs.Dir // the entry's directory, made for the first file
	journal  *journal.Journal
	record   entry // the journal's name for reruns
	sources  []identity
	touched  int // files that the commit has begun to change
	result   Result
}

// identity tells whether a source is still the file that was read.
type identity struct {
	vfs.Info
	// fresh says that the file was written so shortly before that a second write
	// might have left its times the same.
	fresh bool
}

// The files of a work directory are named after the index of their path.
func backupName(slot int) string { return strconv.Itoa(slot) + ".old" }
func outputName(slot int) string { return strconv.Itoa(slot) + ".new" }

// Prepare locks the root, recovers an interrupted transaction, checks every
// precondition, and makes all outputs and backups durable. No file of the root
// changes before [Transaction.Commit].
func (e *Engine) Prepare(ctx context.Context, root string, p *validate.Plan) (*Transaction, error) {
	tx := new(Transaction)
	if err := tx.prepare(ctx, e, root, p); err != nil {
		return nil, err
	}
	return tx, nil
}

// Changes returns what Commit will do. It is empty for a plan that is already applied.
func (tx *Transaction) Changes() []Change { return tx.result.Changes }

func (tx *Transaction) prepare(ctx context.Context, e *Engine, root string, p *validate.Plan) error {
	if err := ctx.Err(); err != nil {
		return inPhase(plan.PhaseOpen, err)
	}
	var problem *plan.Error
	if tx.plan, problem = unseal(p); problem != nil {
		return problem
	}
	if tx.session, problem = e.acquire(root, len(tx.plan.Slots)); problem != nil {
		return problem
	}
	if tx.result.Recovered, problem = tx.settle(); problem != nil {
		tx.end()
		return problem
	}
	tx.rootPath, tx.entry = root, entry{status: staging, id: tx.newID()}
	if err := tx.stage(ctx); err != nil {
		return tx.abandon(inPhase(plan.PhasePrepare, err))
	}
	return nil
}

func (tx *Transaction) stage(ctx context.Context) error {
	tx.sources = make([]identity, len(tx.plan.Slots))
	makeWork := sync.OnceValue(tx.makeWork)
	began := time.Now()
	so := tx.engine.seriesIn(tx.rootPath)
	j, provedBy, err := tx.examine(ctx, tx.plan, &so, func(step *stage.Step) error {
		if err := makeWork(); err != nil {
			return err
		}
		return tx.stageStep(step, began)
	})
	if err != nil {
		return err
	}
	if tx.journal = j; j == nil {
		// The commit that brought the result may have been cut off just before its last sync.
		if err := tx.barrier.SyncNode(tx.dir); err != nil {
			return syncFailed(plan.PhasePrepare, "the earlier commit", err)
		}
		tx.result.AlreadyApplied, tx.result.UndoID = true, tx.retainedCommit(provedBy, tx.plan.Fingerprint)
		tx.engine.reached.Store(tx.rootPath, so.last)
		return nil
	}
	if err := tx.checkUndoRoom(tx.journal); err != nil {
		return err
	}

	tx.journal.ID, tx.journal.Created = tx.entry.id, time.Now()
	encoded := tx.journal.Encode()
	tx.record = entry{done, tx.entry.id, tx.plan.Fingerprint, int64(len(encoded))}
	if _, err := writeFile(tx.work, journalName, 0o644, nil, contents(encoded), tx.written); err != nil {
		return stageFailed("the journal", err)
	}
	if err := tx.barrier.Sync(tx.stagedWork); err != nil {
		return syncFailed(plan.PhaseStage, "the outputs and backups", err)
	}
	// On disk: the journal, every output and every backup, in staging-ID.
	tx.result.TransactionID, tx.result.Changes = tx.entry.id, changesOf(tx.plan, tx.journal)
	return ctx.Err()
}

func (tx *Transaction) makeWork() (err error) {
	if err = tx.dir.Mkdir(tx.entry.name()); err == nil {
		tx.work, err = tx.dir.OpenDir(tx.entry.name())
	}
	if err == nil {
		tx.giveToRootOwner(tx.work)
		// Its files come from directories that others may not be allowed into.
		if err = tx.work.Chmod(0o700); notAllowed(err) {
			err = nil
		}
	}
	if err != nil {
		return stageFailed("the work directory", err)
	}
	return nil
}

// stageStep stores one operation's backup and output. A moved file is written
// anew: as a link it would share its bytes with the backup, and an edit in
// place would change both.
func (tx *Transaction) stageStep(step *stage.Step, began time.Time) (err error) {
	if source := step.Source; source != nil {
		if err := tx.backUp(source, began); err != nil {
			return err
		}
	}
	if output := step.Output; output != nil {
		if step.Source == nil {
			output.Owner = tx.ownerOfNew(output.Owner)
		}
		if output.Mode, err = writeFile(tx.work, outputName(output.Slot), output.Mode, output.Owner, contents(output.Data), tx.written); err != nil {
			return stageFailed("the new "+strconv.Quote(tx.plan.Slots[output.Slot].Path), err)
		}
	}
	return nil
}

func (tx *Transaction) backUp(source *stage.Source, began time.Time) error {
	path, name, read := tx.plan.Slots[source.Slot].Path, backupName(source.Slot), source.Info
	err := source.Dir.Link(source.Name, tx.work, name)
	linked := !linksUnavailable(err)
	if !linked {
		var kept fs.FileMode
		kept, err = writeFile(tx.work, name, read.Permissions(), &read.Owner, contents(source.Data), tx.written)
		if err == nil && kept != read.Permissions() {
			return failf(plan.ErrStageFailed, plan.PhaseStage, nil, "%q could not be restored with its mode %v, which a copy by this user does not keep; run as its owner", path, read.Mode)
		}
	}
	if errors.Is(err, vfs.ErrCrossDevice) {
		return failf(plan.ErrCrossFilesystem, plan.PhasePrepare, err, "%q is on another mount than the root; give it a root and a plan of its own", path)
	}
	var now vfs.Info
	if err == nil {
		now, err = source.Dir.Stat(source.Name)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return stageFailed("the backup of "+strconv.Quote(path), err)
	}
	if err != nil || !now.SameFile(read) || now.Size != read.Size || now.ModTime != read.ModTime || now.Mode != read.Mode {
		return changedByOther(plan.PhasePrepare, path)
	}
	// Linking set the change time, which so tells the filesystem's own clock.
	tick := 20 * time.Millisecond
	if now.ModTime%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	tx.sources[source.Slot] = identity{now, !linked || time.Duration(now.ChangeTime-now.ModTime) < tick+time.Since(began)}
	return nil
}

func (tx *Transaction) written(file vfs.File) error {
	tx.barrier.Written(file)
	return nil
}

// stagedWork includes linked backups, since a fresh checkout's data may not be
// on the disk yet, and the way to the state, which a killed process may have made.
func (tx *Transaction) stagedWork() (dir vfs.Dir, files, directories []string) {
	files = []string{journalName}
	for i, file := range tx.journal.Files {
		if file.Before != nil {
			files = append(files, backupName(i))
		}
		if file.After != nil {
			files = append(files, outputName(i))
		}
	}
	return tx.work, files, []string{"", toolsPath, tx.entry.path()}
}

func stageFailed(what string, err error) *plan.Error {
	return failf(plan.ErrStageFailed, plan.PhaseStage, err, "%s could not be written in %s: %v; check the disk's free space and permissions, and run again", what, statePath, err)
}

func changedByOther(phase plan.Phase, path string) *plan.Error {
	err := failf(plan.ErrConcurrentModification, phase, tree.ErrChanged, "%q was changed by another program during the transaction, and was left as it is; stop that program and run again", path)
	err.Path = path
	return err
}
