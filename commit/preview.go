package commit

import (
	"bytes"
	"context"
	"crypto/rand"
	"path"
	"sync"

	"wvbatch/internal/decode"
	"wvbatch/internal/journal"
	"wvbatch/internal/overlay"
	"wvbatch/internal/stage"
	"wvbatch/internal/unidiff"
	"wvbatch/plan"
	"wvbatch/validate"
)

// DryRun checks all that [Engine.Apply] would, and returns what it would do. It
// writes nothing in the root, not even a lock.
func (e *Engine) DryRun(ctx context.Context, root string, p *validate.Plan) (*Result, error) {
	preview := Preview{engine: e}
	return preview.run(ctx, root, p, nil)
}

// Preview is a series of dry runs, each of which sees the files as the earlier
// ones would have left them. Like an [Engine], it serves several roots at once.
type Preview struct {
	engine  *Engine
	overlay *overlay.FS // nil for a single dry run

	mu     sync.Mutex
	series map[string]series // by root
}

// NewPreview returns a preview of no plans. Close it after use.
func (e *Engine) NewPreview() *Preview {
	return &Preview{engine: e, overlay: overlay.New(e.fs), series: map[string]series{}}
}

// Close frees the temporary file in which a large preview keeps its outputs.
func (v *Preview) Close() error { return v.overlay.Close() }

// DryRun is like [Engine.DryRun], and adds the plan to the preview.
func (v *Preview) DryRun(ctx context.Context, root string, p *validate.Plan) (*Result, error) {
	return v.run(ctx, root, p, nil)
}

// Diff is like [Preview.DryRun], and also returns the plan's changes as a diff
// for git apply. Its paths start with dir, which may be "".
func (v *Preview) Diff(ctx context.Context, root string, p *validate.Plan, dir string) (*Result, []byte, error) {
	inner, problem := unseal(p)
	if problem != nil {
		return nil, nil, problem
	}
	parts := make([][]byte, len(inner.Slots))
	result, err := v.run(ctx, root, p, func(step *stage.Step) {
		slot, file := diffFile(inner, step, dir)
		parts[slot] = unidiff.Append(nil, file)
	})
	if err != nil || result.AlreadyApplied {
		return result, nil, err
	}
	return result, bytes.Join(parts, nil), nil
}

func diffFile(p *decode.Plan, step *stage.Step, dir string) (slot int, file unidiff.File) {
	if output := step.Output; output != nil {
		slot, file.NewPath, file.New, file.NewMode = output.Slot, path.Join(dir, p.Slots[output.Slot].Path), output.Data, output.Mode
	}
	if source := step.Source; source != nil {
		slot, file.OldPath, file.Old, file.OldMode = source.Slot, path.Join(dir, p.Slots[source.Slot].Path), source.Data, source.Info.Permissions()
	}
	return slot, file
}

func (v *Preview) run(ctx context.Context, root string, p *validate.Plan, visit func(*stage.Step)) (*Result, error) {
	inner, problem := unseal(p)
	if problem != nil {
		return nil, problem
	}
	host, so := v.engine.fs, v.engine.seriesIn(root)
	if v.overlay != nil {
		resolved, err := realPath(root)
		if err != nil {
			return nil, invalidRoot(root, err)
		}
		host, root = v.overlay, resolved
	}
	s, problem := v.engine.look(host, root)
	if problem != nil {
		return nil, problem
	}
	defer s.close()
	if problem := s.checkReady(); problem != nil {
		return nil, problem
	}

	if v.overlay != nil {
		v.overlay.AddState(root)
		v.mu.Lock()
		if earlier, ok := v.series[root]; ok {
			so = earlier
		}
		v.mu.Unlock()
	}
	outputs := make([]overlay.Contents, len(inner.Slots))
	j, _, err := s.examine(ctx, inner, &so, func(step *stage.Step) (err error) {
		if visit != nil {
			visit(step)
		}
		if step.Output != nil && v.overlay != nil {
			outputs[step.Output.Slot], err = v.overlay.Put(step.Output.Data)
		}
		return err
	})
	if err != nil {
		return nil, inPhase(plan.PhaseDryRun, err)
	}
	if v.overlay != nil {
		v.remember(root, so, j, outputs)
	}
	if j == nil {
		return &Result{AlreadyApplied: true}, nil
	}
	return &Result{Changes: changesOf(inner, j)}, nil
}

// remember lets later plans see a commit, if j is one, and how far the series came.
func (v *Preview) remember(root string, so series, j *journal.Journal, outputs []overlay.Contents) {
	if j != nil {
		v.overlay.Record(root, j, outputs)
		j.ID = rand.Text()
		so = series{j.ID, append(so.imagined[max(0, len(so.imagined)-maxRecords+1):], j)}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.series[root] = so
}

// checkReady finds what would keep a transaction from starting.
func (s *session) checkReady() *plan.Error {
	if unfinished := s.with(staging, active); len(unfinished) > 0 {
		return unsettled(unfinished[0], failf(plan.ErrRecoveryRequired, plan.PhaseDryRun, nil,
			"the transaction %s is still running or was interrupted, so the files prove nothing; wait for it, or run wvbatch recover", unfinished[0].id))
	}
	writeTo := s.root.Dir
	if s.dir != nil {
		writeTo = s.dir
	}
	if err := writeTo.Writable(); err != nil {
		return stateFailed(err)
	}
	return nil
}
