package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"wvbatch/internal/pool"
	"wvbatch/internal/portable"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
	"wvbatch/plan"
)

// Commit checks the sources again, replaces the files and makes that final. A
// context that ends after the first file has changed does not stop it.
func (tx *Transaction) Commit(ctx context.Context) (*Result, error) {
	if err := tx.commit(ctx, nil); err != nil {
		return nil, err
	}
	return &tx.result, nil
}

// Abort drops a prepared transaction and unlocks the root. After Commit it does
// nothing, so it can be deferred. It runs to its end even if ctx has ended.
func (tx *Transaction) Abort(_ context.Context) error {
	if tx.session == nil {
		return nil
	}
	defer tx.end()
	if _, problem := tx.settleOwn(); problem != nil {
		return problem
	}
	return nil
}

func (tx *Transaction) commit(ctx context.Context, verify func(context.Context, []Change) error) error {
	if tx.session == nil {
		return failf(plan.ErrInvalidOptions, plan.PhaseCommit, nil, "the transaction has ended already; prepare the plan again")
	}
	if tx.result.AlreadyApplied {
		if err := tx.Abort(ctx); err != nil {
			tx.result.Warning = err.Error()
		}
		return nil
	}
	if err := tx.recheck(ctx); err != nil {
		return tx.abandon(inPhase(plan.PhaseCommit, err))
	}
	if err := tx.move(&tx.entry, active); err != nil {
		return tx.abandon(syncFailed(plan.PhaseCommit, "the start of the commit", err))
	}
	// On disk: active-ID. From here recovery rolls back.

	if problem := tx.install(); problem != nil {
		return tx.abandon(problem)
	}
	if verify != nil {
		if problem := tx.verify(ctx, verify); problem != nil {
			return tx.abandon(problem)
		}
	}
	if err := tx.keepRecord(); err != nil {
		return tx.abandon(stageFailed("the record for reruns", err))
	}
	if err := tx.barrier.Sync(tx.installedWork); err != nil {
		return tx.abandon(syncFailed(plan.PhaseCommit, "the new files", err))
	}
	// On disk: the whole new tree.

	final := committed
	if tx.engine.options.KeepUndo {
		final, tx.result.UndoID = retained, tx.entry.id
	}
	if err := tx.move(&tx.entry, final); err != nil {
		return tx.abandon(syncFailed(plan.PhaseCommit, "the commit", err))
	}
	// On disk: committed-ID or undo-ID. The commit is final.

	defer tx.end()
	tx.engine.reached.Store(tx.rootPath, tx.entry.id)
	if err := tx.cleanUp(); err != nil {
		tx.result.Warning = fmt.Sprintf("the plan is applied, but %s could not be tidied: %v; run wvbatch recover", statePath, err)
	}
	return nil
}

// recheck makes sure that nothing changed since Prepare, before any file does.
func (tx *Transaction) recheck(ctx context.Context) error {
	problems := make([]*plan.Error, len(tx.journal.Files))
	err := tx.engine.workers.Run(ctx, len(problems), func(loop *pool.Loop) error {
		cursor := tx.root.Cursor()
		defer cursor.Close()
		for i := range loop.Items {
			if same, err := tx.unchanged(cursor, i); !same {
				problems[i] = tx.pathFailed(i, err)
				loop.Stop()
			}
		}
		return nil
	})
	if i := slices.IndexFunc(problems, func(p *plan.Error) bool { return p != nil }); i >= 0 {
		return problems[i]
	}
	return err
}

// unchanged reads a source again only if its times leave a doubt.
func (tx *Transaction) unchanged(cursor *tree.Cursor, i int) (bool, error) {
	file, source := tx.journal.Files[i], &tx.sources[i]
	now, err := cursor.Stat(file.Path)
	switch {
	case file.Before == nil && errors.Is(err, fs.ErrNotExist):
		return true, nil
	case file.Before == nil || err != nil || !now.SameFile(source.Info):
		return false, err
	case now == source.Info && !source.fresh:
		return true, nil
	}
	dir, name, err := cursor.Parent(file.Path)
	if err != nil {
		return false, err
	}
	source.Info = now
	return tree.Matches(dir, name, now, file.Before)
}

// install changes the tree: new directories, files, then emptied directories.
func (tx *Transaction) install() *plan.Error {
	cursor := tx.root.Cursor()
	defer cursor.Close()
	for _, path := range tx.journal.Made {
		if err := tx.makeDirectory(cursor, path); err != nil {
			return commitFailed(path, err)
		}
	}
	for i := range tx.journal.Files {
		if err := tx.installFile(cursor, i); err != nil {
			return tx.pathFailed(i, err)
		}
	}
	for _, dir := range slices.Backward(tx.journal.Emptied) {
		if err := removeIfEmpty(cursor, dir.Path); err != nil {
			return commitFailed(dir.Path, err)
		}
	}
	return nil
}

func (tx *Transaction) makeDirectory(cursor *tree.Cursor, path string) error {
	dir, err := cursor.MakeDir(path)
	owner := tx.ownerOfNew(nil)
	if err != nil || owner == nil {
		return err
	}
	info, err := dir.Stat(".")
	if err != nil {
		return err
	}
	if info.Mode&fs.ModeSetgid != 0 {
		owner.GID = info.Owner.GID // inherited
	}
	if err := dir.Chown(*owner); !notAllowed(err) {
		return err
	}
	return nil
}

func (tx *Transaction) installFile(cursor *tree.Cursor, i int) error {
	file := tx.journal.Files[i]
	dir, name, err := cursor.Parent(file.Path)
	if err != nil {
		return err
	}
	if file.Before != nil {
		if now, err := dir.Stat(name); err != nil {
			return err
		} else if now != tx.sources[i].Info {
			return tree.ErrChanged
		}
	}
	tx.touched = i + 1 // even a call that fails may take effect
	switch {
	case file.After == nil:
		return dir.Remove(name)
	case file.Before != nil:
		return tx.work.Rename(outputName(i), dir, name)
	}
	if err = tx.work.RenameNew(outputName(i), dir, name); errors.Is(err, fs.ErrExist) {
		tx.touched = i
	}
	return err
}

func removeIfEmpty(cursor *tree.Cursor, path string) error {
	parent, name, err := cursor.Parent(path)
	if err == nil {
		err = parent.RemoveDir(name)
	}
	if tree.Absent(err) || errors.Is(err, vfs.ErrNotEmpty) || errors.Is(err, vfs.ErrNotDir) {
		return nil
	}
	return err
}

// pathFailed explains why path i cannot be changed. A nil err means that it differs.
func (tx *Transaction) pathFailed(i int, err error) *plan.Error {
	path := tx.journal.Files[i].Path
	problem := commitFailed(path, err)
	if _, blocked := errors.AsType[*tree.Obstacle](err); err == nil || blocked || errors.Is(err, tree.ErrChanged) || errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		problem = changedByOther(plan.PhaseCommit, path)
	}
	problem.OperationIndex = new(tx.plan.Slots[i].Operation())
	return problem
}

func commitFailed(path string, err error) *plan.Error {
	problem := failf(plan.ErrCommitFailed, plan.PhaseCommit, err, "%q could not be changed: %v; mend that and run again", path, err)
	problem.Path = path
	return problem
}

func (tx *Transaction) verify(ctx context.Context, verify func(context.Context, []Change) error) (problem *plan.Error) {
	defer func() {
		if value := recover(); value != nil {
			problem = failf(plan.ErrVerifyFailed, plan.PhaseCommit, nil, "the verification panicked with %q", fmt.Sprint(value))
		}
	}()
	if err := verify(ctx, tx.result.Changes); err != nil && ctx.Err() != nil {
		return inPhase(plan.PhaseCommit, ctx.Err())
	} else if err != nil {
		return failf(plan.ErrVerifyFailed, plan.PhaseCommit, err, "%v", err)
	}
	path, err := firstDifferent(tx.root, tx.journal.Files)
	if err != nil {
		return inPhase(plan.PhaseCommit, err)
	}
	if path != "" {
		problem = failf(plan.ErrVerifyFailed, plan.PhaseCommit, nil, "%q was changed during the verification, so the result is not the plan's; verify with a command that only reads the plan's files", path)
		problem.Path = path
	}
	return problem
}

func (tx *Transaction) installedWork() (dir vfs.Dir, files, directories []string) {
	changed := map[string]bool{statePath: true}
	if tx.engine.options.KeepUndo {
		// An output's old name that came back would be a hard link to a live file.
		changed[tx.entry.path()] = true
	}
	addParent := func(path string) {
		parent, _ := portable.Split(path)
		changed[parent] = true
	}
	for _, file := range tx.journal.Files {
		addParent(file.Path)
	}
	for _, path := range tx.journal.Made {
		addParent(path)
	}
	for _, dir := range tx.journal.Emptied {
		addParent(dir.Path)
	}
	return nil, nil, slices.Sorted(maps.Keys(changed))
}

func (tx *Transaction) cleanUp() error {
	if tx.entry.status == committed {
		if err := tx.remove(tx.entry); err != nil {
			return err
		}
	}
	return tx.pruneRecords(append(tx.with(done), tx.record))
}
