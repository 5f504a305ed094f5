package rootwork

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"wvbatch/commit"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/plan"
)

// UndoTasks returns a task for each transaction of a run, newest first.
func UndoTasks(base string, results []*report.Result) []scheduler.Task {
	var tasks []scheduler.Task
	seen := map[[2]string]bool{}
	for _, result := range results {
		transaction := [2]string{result.Root, result.UndoID}
		interrupted := result.Error != nil && result.Error.RecoveryRequired && result.Error.TransactionID != ""
		hasTransaction := result.Status == report.Applied || result.Status == report.AlreadyApplied || interrupted
		isRepeat := result.UndoID != "" && seen[transaction]
		if !hasTransaction || isRepeat {
			continue
		}
		seen[transaction] = true
		t := scheduler.Task{Result: report.Result{Root: result.Root, ID: result.ID, Fingerprint: result.Fingerprint, UndoID: result.UndoID}}
		t.WasLeftInterrupted = interrupted
		var err error
		t.Dir, err = commit.ResolveRoot(base, result.Root)
		if err != nil {
			t.Fail(err)
		}
		tasks = append(tasks, t)
	}
	slices.Reverse(tasks)
	newestFirstInEachRoot(tasks)
	return tasks
}

// newestFirstInEachRoot goes by the IDs, which count up in a root, since reports may
// have been joined or sorted in any order. Each root keeps its places among the tasks.
func newestFirstInEachRoot(tasks []scheduler.Task) {
	byDir := map[string][]scheduler.Task{}
	for _, t := range tasks {
		byDir[t.Dir] = append(byDir[t.Dir], t)
	}
	for _, own := range byDir {
		slices.SortStableFunc(own, func(a, b scheduler.Task) int {
			return cmp.Or(cmp.Compare(len(b.UndoID), len(a.UndoID)), cmp.Compare(b.UndoID, a.UndoID))
		})
	}
	for i, t := range tasks {
		tasks[i], byDir[t.Dir] = byDir[t.Dir][0], byDir[t.Dir][1:]
	}
}

// UnchangedRoots returns the roots for which a run has no result but unchanged.
func UnchangedRoots(base string, results []*report.Result) (roots []scheduler.Task) {
	seen := map[string]bool{}
	for _, result := range results {
		seen[result.Root] = seen[result.Root] || result.Status != report.Unchanged
	}
	for _, result := range results {
		if seen[result.Root] {
			continue
		}
		if dir, err := commit.ResolveRoot(base, result.Root); err == nil {
			roots = append(roots, scheduler.Task{Result: report.Result{Root: result.Root}, Dir: dir})
			seen[result.Root] = true
		}
	}
	return roots
}

// ReceiptTasks returns a task for each receipt of some roots, newest first, or only
// for those with an ID if that is not empty. A root without any is clean.
func ReceiptTasks(ctx context.Context, engine *commit.Engine, roots []scheduler.Task, id string) (tasks []scheduler.Task) {
	for _, root := range roots {
		var receipts []commit.Receipt
		if root.Error == nil {
			var err error
			receipts, err = engine.UndoList(ctx, root.Dir)
			if err != nil {
				root.Fail(err)
			}
		}
		receipts = slices.DeleteFunc(receipts, func(r commit.Receipt) bool { return id != "" && r.ID != id })
		for _, receipt := range receipts {
			root.UndoID = receipt.ID
			root.Fingerprint = receipt.Fingerprint
			tasks = append(tasks, root)
		}
		if len(receipts) == 0 {
			root.Status = cmp.Or(root.Status, report.Clean)
			tasks = append(tasks, root)
		}
	}
	return tasks
}

// Rollback returns the work that takes a task's transaction back. With mayBeDone,
// one that was taken back before needs no work.
func Rollback(engine *commit.Engine, mayBeDone bool) scheduler.Work {
	return func(ctx context.Context, t *scheduler.Task) error {
		if t.WasLeftInterrupted {
			return recoverRoot(ctx, engine, t)
		}
		var err error = &plan.Error{Code: plan.ErrUndoNotFound, Phase: plan.PhaseOpen, Message: "the plan was applied without --keep-undo; restore this root from version control"}
		if t.UndoID != "" {
			err = engine.UndoRollback(ctx, t.Dir, t.UndoID)
		}
		switch {
		case err == nil:
			t.Status = report.Undone
		case mayBeDone && errors.Is(err, commit.ErrAlreadyUndone):
			t.Status = report.AlreadyUndone
		case errors.Is(err, plan.ErrUndoNotFound):
			t.FailAlone(err) // the older ones of its root may have other files
		default:
			return err
		}
		return nil
	}
}

// Discard returns the work that frees a task's backups. With mayBeGone, a
// transaction that has none needs no work.
func Discard(engine *commit.Engine, mayBeGone bool) scheduler.Work {
	return func(ctx context.Context, t *scheduler.Task) error {
		t.Status = report.Discarded
		switch err := engine.UndoDiscard(ctx, t.Dir, t.UndoID); {
		case !errors.Is(err, plan.ErrUndoNotFound):
			return err
		case mayBeGone:
			t.Status = report.Clean
			t.Message = "there are no backups to discard"
		default:
			t.FailAlone(err)
		}
		return nil
	}
}
