package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"wvbatch/internal/fs/pool"
	"wvbatch/internal/report"
	"wvbatch/plan"
	"wvbatch/validate"
)

// Task is the way of one record or root from the source to its result.
//
// The work is called for a task whose status is empty or valid. Any other status
// is final, and is reported as it is.
type Task struct {
	report.Result
	Plan *validate.Plan
	// Dir is the root as an absolute path without links. Tasks whose directories
	// are the same, or lie inside each other, run in order, and after a failure the
	// later tasks of that directory are skipped. A task without one waits for none.
	Dir string
	// WasLeftInterrupted says that the transaction to undo failed, and could not be rolled back then.
	WasLeftInterrupted bool
	// ShardKey decides the task's shard, in place of its root, unless it is empty.
	ShardKey string
	// Content stands for the task, beside its key, in the digest of a sharded input.
	// It must be the same on every machine of the run.
	Content string

	link       *link         // its place among the records, for Later
	failsAlone bool          // its failure holds up no other task
	key        string        // Dir, the same for every spelling
	done       chan struct{} // nil if the task was final at once
}

// Fail gives the task an error.
func (t *Task) Fail(err error) {
	problem, ok := errors.AsType[*plan.Error](err)
	if !ok {
		problem = &plan.Error{Code: plan.ErrIO, Phase: plan.PhaseOpen, Message: err.Error(), Err: err}
	}
	t.Status, t.Error = report.Failed, problem
}

// FailAlone is like Fail, but the later tasks of the same root still run.
func (t *Task) FailAlone(err error) {
	t.Fail(err)
	t.failsAlone = true
}

// BelongsTo reports whether a shard, which may be nil, takes the task.
func (t *Task) BelongsTo(shard *report.Shard) bool { return shard.Owns(t.shardKey()) }

func (t *Task) shardKey() string {
	if key := cmp.Or(t.ShardKey, t.Root); key != "" {
		return key
	}
	return fmt.Sprintf("\x00record %d", t.Index)
}

func (t *Task) needsWork() bool { return t.Status == "" || t.Status == report.Valid }

// location names the task in a message about another.
func (t *Task) location() string {
	if t.Source == "" && t.UndoID != "" {
		return "the undo ID " + t.UndoID
	}
	if t.Source == "" {
		return fmt.Sprintf("record %d", t.Index)
	}
	return fmt.Sprintf("%s:%d", t.Source, t.Line)
}

func (t *Task) skip(why string) { t.Status, t.Message, t.Error = report.Skipped, why, nil }

// survivePanic, deferred, keeps one record's bug from ending the transactions of
// all the others.
func (t *Task) survivePanic(phase plan.Phase) {
	if value := recover(); value != nil {
		problem := pool.Panicked(value)
		problem.Phase = phase
		problem.RecoveryRequired = phase != plan.PhaseValidate && t.Dir != ""
		t.Fail(problem)
	}
}

// Tasks is a source of tasks that are known beforehand. The run numbers them,
// and works on copies.
type Tasks []Task

func (tasks Tasks) feed(_ context.Context, options Options, send func(*group)) ([]string, error) {
	ahead := make(chan struct{}, min(cmp.Or(options.Ahead, mostGroups), mostGroups))
	release := func() { <-ahead }
	ready := make(chan struct{})
	close(ready)
	for i, t := range tasks {
		t.Index = i
		g := &group{tasks: []Task{t}, ready: ready, release: func() {}}
		// Another shard's task must not take the room of one of ours.
		if t.BelongsTo(options.Shard) {
			ahead <- struct{}{}
			g.release = release
		}
		send(g)
	}
	return nil, nil
}
