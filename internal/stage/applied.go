package stage

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"wvbatch/internal/decode"
	"wvbatch/internal/pool"
	"wvbatch/internal/tree"
	"wvbatch/plan"
)

var errNotApplied = errors.New("the plan's result is not there")

// Applied reports whether the root's content proves that the plan's whole
// result is there: taking the edits back from each file must give the plan's
// hash. Absence alone proves nothing, so a plan of deletes is never proved.
func Applied(ctx context.Context, job Job) bool {
	slots := job.Plan.Slots
	if !slices.ContainsFunc(slots, func(slot decode.Slot) bool { return slot.Writer >= 0 }) {
		return false
	}
	return job.Workers.Run(ctx, len(slots), func(loop *pool.Loop) error {
		w := newWorker(job)
		defer w.close()
		for i := range loop.Items {
			if !w.holdsResult(ctx, job, slots[i]) {
				return errNotApplied
			}
		}
		return nil
	}) == nil
}

func (w *worker) holdsResult(ctx context.Context, job Job, slot decode.Slot) bool {
	info, err := w.cursor.Stat(slot.Path)
	if slot.Writer < 0 {
		return tree.Absent(err)
	}
	op := &job.Plan.Operations[slot.Writer]
	if err != nil || info.Size > max(job.Limits.Get(plan.MaxFileOutputBytes), job.Limits.Get(plan.MaxFileSourceBytes)) {
		return false
	}
	if op.Kind == plan.KindCreate && runtime.GOOS != "windows" && op.Executable != (info.Mode&0o100 != 0) {
		return false
	}
	done, err := w.reserve(ctx, job.Budget, 2*(info.Size+op.Size()))
	if err != nil {
		return false
	}
	defer done()
	dir, name, err := w.cursor.Parent(slot.Path)
	if err == nil {
		w.source, err = tree.Read(dir, name, info, w.source)
	}
	return err == nil && w.isResult(job.Plan, slot.Writer, w.source)
}
