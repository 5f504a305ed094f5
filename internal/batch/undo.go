package batch

import (
	"context"
	"errors"
	"slices"

	"wvbatch/commit"
	"wvbatch/internal/report"
	"wvbatch/plan"
)

// UndoTasks returns a task for each commit of a run, newest first.
func UndoTasks(base string, results []*report.Result) []Task {
	var tasks []Task
	seen := map[[2]string]bool{}
	for _, result := range results {
		commitOf := [2]string{result.Root, result.UndoID}
		if result.Status != report.Applied && result.Status != report.AlreadyApplied || result.UndoID != "" && seen[commitOf] {
			continue
		}
		seen[commitOf] = true
		t := Task{Result: report.Result{Root: result.Root, ID: result.ID, Fingerprint: result.Fingerprint, UndoID: result.UndoID}}
		var err error
		if t.Dir, err = commit.ResolveRoot(base, result.Root); err != nil {
			t.Fail(err)
		}
		tasks = append(tasks, t)
	}
	slices.Reverse(tasks)
	for i := range tasks {
		tasks[i].Index = i
	}
	return tasks
}

// Rollback returns the action that takes a task's commit back.
func Rollback(engine *commit.Engine) Action {
	return func(ctx context.Context, t *Task) error {
		if t.UndoID == "" {
			return &plan.Error{Code: plan.ErrUndoNotFound, Phase: plan.PhaseOpen, Message: "the plan was applied without --keep-undo; restore this root from version control"}
		}
		t.Status = report.Undone
		return engine.UndoRollback(ctx, t.Dir, t.UndoID)
	}
}

// Discard returns the action that frees a task's backups. With mayBeGone, a
// commit that is no longer retained needs no work.
func Discard(engine *commit.Engine, mayBeGone bool) Action {
	return func(ctx context.Context, t *Task) error {
		t.Status = report.Discarded
		err := engine.UndoDiscard(ctx, t.Dir, t.UndoID)
		if mayBeGone && errors.Is(err, plan.ErrUndoNotFound) {
			t.Status, t.Message, err = report.Clean, "the commit is not retained", nil
		}
		return err
	}
}
