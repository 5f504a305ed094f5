package scheduler

import (
	"context"

	"wvbatch/internal/report"
)

// emitter passes results on. After the output has failed it still waits for
// each task, so that no transaction is left halfway.
type emitter struct {
	out     Output
	summary *report.Summary
	stop    context.CancelCauseFunc
	err     error
}

func (e *emitter) emitAll(groups <-chan *group) {
	for g, more := receive(e, groups); more; g, more = receive(e, groups) {
		for i := range g.tasks {
			e.emit(&g.tasks[i])
		}
		g.release()
	}
	e.flush()
}

func (e *emitter) emit(t *Task) {
	if t.done != nil {
		receive(e, t.done)
	}
	t.Mask()
	if e.err == nil {
		e.failed(e.out.Emit(t))
	}
	e.summary.Add(&t.Result)
	// The task itself lives as long as its group.
	t.Plan = nil
	t.link = nil
	t.Changes = nil
	t.Patch = nil
	t.Diff = ""
}

func (e *emitter) flush() {
	if e.err == nil && e.out.Flush != nil {
		e.failed(e.out.Flush())
	}
}

func (e *emitter) failed(err error) {
	e.err = err
	if err != nil {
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
	return value, ok
}
