package commit

import (
	"bytes"
	"context"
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

	mu      sync.Mutex
	pending map[string][]*journal.Journal // by root
}

// NewPreview returns a preview of no plans. Close it after use.
func (e *Engine) NewPreview() *Preview {
	return &Preview{engine: e, overlay: overlay.New(e.fs), pending: map[string][]*journal.Journal{}}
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
	host := v.engine.fs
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

	v.mu.Lock()
	pending := v.pending[root]
	v.mu.Unlock()
	outputs := make([]overlay.Contents, len(inner.Slots))
	j, err := s.examine(ctx, inner, pending, func(step *stage.Step) (err error) {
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
	if j == nil {
		return &Result{AlreadyApplied: true}, nil
	}
	if v.overlay != nil {
		v.overlay.Record(root, j, outputs)
		v.mu.Lock()
		v.pending[root] = append(pending[max(0, len(pending)-maxRecords+1):], j)
		v.mu.Unlock()
	}
	return &Result{Changes: changesOf(inner, j)}, nil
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
