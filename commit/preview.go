package commit

import (
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"sync"

	"wvbatch/internal/fs/overlay"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/text/unidiff"
	"wvbatch/internal/transaction/rerun"
	"wvbatch/internal/transaction/staging"
	"wvbatch/internal/transaction/state"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
	"wvbatch/validate"
)

// DryRun checks all that [Engine.Apply] would, and returns what it would do. It
// sees the root as recovery would leave it, and writes nothing, not even a lock.
func (e *Engine) DryRun(ctx context.Context, root string, p *validate.Plan) (*Result, error) {
	inner, err := staging.Unseal(decode.Open(p))
	if err != nil {
		return nil, err
	}
	snapshot, err := state.Look(e.roots.Host, root)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	return e.dryRun(ctx, snapshot, inner, e.seriesIn(root).copy().before(nil), func(*staging.Step) error { return nil })
}

func (e *Engine) dryRun(ctx context.Context, snapshot *state.Snapshot, p *decode.Plan, so *series, sink staging.SinkFunc) (*Result, error) {
	if err := snapshot.Writable(); err != nil {
		return nil, err
	}
	outcome, _, err := e.examine(ctx, p, snapshot.Root, &snapshot.Listing, so, sink.Shared)
	if outcome != nil {
		// Only a real transaction knows the few bytes that say how its backups are kept.
		j := journal.Journal{ID: "000000-00000000", Fingerprint: p.Fingerprint, Label: p.Label, Change: outcome.Change}
		if limits := e.options.Limits; j.MaxSize() > limits.Get(plan.MaxJournalBytes) {
			err = checkJournalSize(j.Encode(), limits)
		}
	}
	if err != nil {
		return nil, staging.InPhase(plan.PhaseDryRun, err)
	}
	result := &Result{AlreadyApplied: outcome == nil}
	if outcome != nil {
		result.describe(p, outcome)
	}
	return result, nil
}

// Preview is a series of dry runs, each of which sees the files as the earlier
// ones would have left them. Like an [Engine], it serves several roots at once.
type Preview struct {
	engine  *Engine
	overlay *overlay.FS
	series  sync.Map // *progress, by root
}

// NewPreview returns a preview of no plans. Close it after use.
func (e *Engine) NewPreview() *Preview {
	return &Preview{engine: e, overlay: overlay.New(e.roots.Host)}
}

// Close frees the temporary file in which a large preview keeps its outputs.
func (v *Preview) Close() error { return v.overlay.Close() }

// DryRun is like [Engine.DryRun], and adds the plan to the preview.
func (v *Preview) DryRun(ctx context.Context, root string, p *validate.Plan) (*Result, error) {
	return v.run(ctx, root, p, nil, nil)
}

// Diff is like [Preview.DryRun], and also returns the plan's changes as a diff
// for git apply. Its paths start with dir, which may be "".
func (v *Preview) Diff(ctx context.Context, root string, p *validate.Plan, dir string) (*Result, []byte, error) {
	var diff bytes.Buffer
	result, err := v.diff(ctx, root, p, nil, &diff, dir)
	return result, diff.Bytes(), err
}

// Predict adds a plan to the preview, and returns what [Series.Apply] would do with
// it. Unless diff is nil, it gets the plan's changes as [Preview.Diff] gives them.
func (v *Preview) Predict(ctx context.Context, root string, p *validate.Plan, later Later, diff io.Writer, dir string) (*Result, error) {
	if diff == nil {
		return v.run(ctx, root, p, later.outlines(), nil)
	}
	return v.diff(ctx, root, p, later.outlines(), diff, dir)
}

// patchTaker is a writer within this module that wants a diff before it is printed,
// to join it with others.
type patchTaker interface{ TakePatch(unidiff.Patch) }

func (v *Preview) diff(ctx context.Context, root string, p *validate.Plan, later rerun.Later, w io.Writer, dir string) (*Result, error) {
	inner, err := staging.Unseal(decode.Open(p))
	if err != nil {
		return nil, err
	}
	parts := make([]unidiff.Patch, 2*len(inner.Slots)) // of each path's reader, and of its creator
	result, err := v.run(ctx, root, p, later, func(step *staging.Step) error {
		file, err := diffFile(inner, step, dir)
		if step.Source != nil {
			parts[2*step.Source.Slot] = unidiff.Compare(file)
		} else {
			parts[2*step.Output.Slot+1] = unidiff.Compare(file)
		}
		return err
	})
	if err != nil || result.AlreadyApplied {
		return result, err
	}
	if taker, ok := w.(patchTaker); ok {
		taker.TakePatch(slices.Concat(parts...))
	} else if _, err := io.WriteString(w, slices.Concat(parts...).Text()); err != nil {
		return nil, staging.InPhase(plan.PhaseDryRun, err)
	}
	return result, nil
}

func diffFile(p *decode.Plan, step *staging.Step, dir string) (file unidiff.File, err error) {
	op := &p.Operations[step.Operation]
	// A file that only moves or changes its mode need not be read.
	sameBytes := op.From != "" && op.To != "" && op.Edits == 0 && !op.Replaces
	if output := step.Output; output != nil {
		file.NewPath = path.Join(dir, op.To)
		file.NewMode = output.Mode
		if !sameBytes {
			file.New, err = output.Bytes()
		}
	}
	if source := step.Source; source != nil && err == nil {
		file.OldPath = path.Join(dir, op.From)
		file.OldMode = tree.ModeOf(source.Info)
		if !sameBytes {
			file.Old, err = source.Bytes()
		}
	}
	return file, err
}

// run shows each step to visit, which may be nil.
func (v *Preview) run(ctx context.Context, root string, p *validate.Plan, later rerun.Later, visit staging.SinkFunc) (*Result, error) {
	inner, err := staging.Unseal(decode.Open(p))
	if err != nil {
		return nil, err
	}
	snapshot, err := state.LookThrough(v.overlay, root)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	v.overlay.AddState(snapshot.Path)
	if later == nil {
		v.series.LoadOrStore(snapshot.Path, v.engine.seriesIn(root).copy())
	}
	so := progressIn(&v.series, snapshot.Path).before(later)

	keep := v.keeper(snapshot.Path, inner)
	outputs := make([]overlay.Contents, len(inner.Slots))
	result, err := v.engine.dryRun(ctx, snapshot, inner, so, func(step *staging.Step) (err error) {
		if visit != nil {
			err = visit(step)
		}
		if step.Output != nil && err == nil {
			outputs[step.Output.Slot], err = keep(step)
		}
		return err
	})
	if err == nil && !result.AlreadyApplied {
		v.overlay.Record(snapshot.Path, &result.outcome.Change, outputs)
		so.imagine(result.outcome.Change)
	}
	return result, err
}

// keeper returns how to keep outputs for later plans. Few are ever read, so where
// the sources are the host's own, the plan is kept and an output is made again.
func (v *Preview) keeper(root string, p *decode.Plan) func(*staging.Step) (overlay.Contents, error) {
	var size int64
	for i := range p.Operations {
		size += p.Operations[i].Size()
	}
	later := v.overlay.Untouched(root) && v.overlay.Reserve(size)
	return func(step *staging.Step) (overlay.Contents, error) {
		index := step.Operation
		if !later || p.Operations[index].Edits == 0 {
			return v.overlay.Put(step.Output.Size, step.Output.CopyTo)
		}
		return func() (io.Reader, error) {
			output, err := redo(v.overlay.Host(), root, p, index)
			return bytes.NewReader(output), err
		}, nil
	}
}

func redo(host vfs.FS, root string, p *decode.Plan, operation int) ([]byte, error) {
	top, err := tree.Open(host, root)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	cursor := top.Cursor()
	defer cursor.Close()
	dir, name, err := cursor.Parent(p.Operations[operation].From)
	if err != nil {
		return nil, err
	}
	source, err := tree.ReadFile(dir, name)
	if err != nil {
		return nil, err
	}
	return staging.Redo(p, operation, source)
}
