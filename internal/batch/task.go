package batch

import (
	"context"
	"errors"

	"wvbatch/internal/pool"
	"wvbatch/internal/report"
	"wvbatch/plan"
	"wvbatch/validate"
)

// Task is one record's way from the input to its result.
type Task struct {
	report.Result
	Plan *validate.Plan
	// Dir is the root as an absolute path without links, or "" if it has none.
	Dir string

	key  string        // Dir, the same for every spelling
	done chan struct{} // nil if the task was final at once
}

// Action works on a task's root, and sets its status or returns why it failed.
type Action func(context.Context, *Task) error

// Fail gives the task an error.
func (t *Task) Fail(err error) {
	problem, ok := errors.AsType[*plan.Error](err)
	if !ok {
		problem = &plan.Error{Code: plan.ErrIO, Phase: plan.PhaseOpen, Message: err.Error(), Err: err}
	}
	t.Status, t.Error = report.Failed, problem
}

func (t *Task) skip(why string) { t.Status, t.Message, t.Error = report.Skipped, why, nil }

// survivePanic, deferred, keeps one record's bug from ending the transactions of
// all the others.
func (t *Task) survivePanic(phase plan.Phase) {
	if value := recover(); value != nil {
		problem := pool.Panicked(value)
		problem.Phase, problem.RecoveryRequired = phase, phase != plan.PhaseValidate
		t.Fail(problem)
	}
}

// RunTasks runs an action for tasks that come from no stream, under the same
// rules of order as [Run].
func RunTasks(ctx context.Context, tasks []Task, action Action, failFast bool, out Output, summary *report.Summary) error {
	starting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := newScheduler(ctx, starting, Options{FailFast: failFast}, out)
	started := make(chan *Task, 16*pool.Roots())
	go func() {
		defer close(started)
		for i := range tasks {
			s.start(&tasks[i], action)
			started <- &tasks[i]
		}
	}()
	e := emitter{out: out, summary: summary, stop: stop}
	for t := range started {
		e.emit(t)
	}
	e.flush()
	summary.Interrupted = ctx.Err() != nil
	return e.err
}

// emitter passes results on. After the output has failed it still waits for
// each task, so that no transaction is left halfway.
type emitter struct {
	out     Output
	summary *report.Summary
	stop    context.CancelCauseFunc
	err     error
}

func (e *emitter) emit(t *Task) {
	if t.done != nil {
		receive(e, t.done)
	}
	if e.err == nil {
		e.failed(e.out.Emit(t))
	}
	e.summary.Add(&t.Result)
	t.Plan, t.Changes, t.Diff = nil, nil, ""
}

func (e *emitter) flush() {
	if e.err == nil && e.out.Flush != nil {
		e.failed(e.out.Flush())
	}
}

func (e *emitter) failed(err error) {
	if e.err = err; err != nil {
		e.stop(err)
	}
}

// receive flushes the output unless a value is ready, so that no result waits
// in a buffer.
func receive[T any](e *emitter, from <-chan T) (value T, ok bool) {
	select {
	case value, ok = <-from:
	default:
		e.flush()
		value, ok = <-from
	}
	if !ok {
		e.flush()
	}
	return value, ok
}
