package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"wvbatch/commit"
	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/forge"
	"wvbatch/internal/git"
	"wvbatch/internal/produce"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/scheduler/rootwork"
	"wvbatch/validate"
)

// stepRunner runs the steps in one checkout, and makes a change of what they did.
type stepRunner struct {
	*shell
	engine *commit.Engine
	forges *forge.Set
	// announce is told of each step as it starts.
	announce func(label string)
	tree     *treeBuilder
	work     *Work
	files    ondisk.Files // of the step that is running
	// blobs gets those old and new files that are at hand, for the diff.
	blobs *git.BlobCache
}

// runAll leaves the files of the checkout as the steps left them.
func (e *stepRunner) runAll(ctx context.Context, steps []*repoStep) (*Change, error) {
	for i, step := range steps {
		if i > 0 {
			if err := e.showEarlierSteps(ctx); err != nil {
				return nil, err
			}
		}
		e.files = ondisk.Files{}
		e.announce(cmp.Or(step.label, step.kind))
		if err := step.apply(ctx, e); err != nil {
			return nil, withLabel(step.label, err)
		}
		if err := e.tree.add(ctx, e.files); err != nil {
			return nil, withLabel(step.label, err)
		}
		e.blobs.Learn(e.checkout.Dir, e.files.Where(ondisk.IsWritten))
	}
	return e.tree.finish(ctx, e.spec.AllowDeleteAll)
}

// showEarlierSteps lets the next step find their new files, also ignored ones.
func (e *stepRunner) showEarlierSteps(ctx context.Context) error {
	soFar, err := e.tree.change(ctx)
	if err != nil {
		return err
	}
	return e.checkout.Show(ctx, soFar.Digest, soFar.differences)
}

// plannerVersion is named by the plans of a run, which nobody sees. Keeping it fixed
// keeps their fingerprints, by which 1.1.0 approved a change.
const plannerVersion = "1.1.0"

func (e *stepRunner) planOptions() produce.Options {
	return produce.Options{Limits: e.spec.Limits, AppliedHere: true, PlannerVersion: plannerVersion}
}

// finish returns no plan and no error where there is nothing to change.
func (e *stepRunner) finish(draft *produce.Draft) (*validate.Plan, error) {
	made, err := draft.Finish(e.spec.AllowPartial)
	if errors.Is(err, produce.ErrNothingToChange) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	e.work.Drafted = true
	// The plan itself is not kept, so the result has to say what it leaves out.
	if notes := slices.Concat(made.Omissions, made.Doubts); len(notes) > 0 {
		e.work.Notes = append(e.work.Notes, "the plan leaves out, or is unsure of:"+produce.List(notes))
	}
	return validate.Bytes(made.JSON, validate.Options{Limits: e.spec.Limits})
}

// record notes what a plan has done to the files.
func (e *stepRunner) record(p *validate.Plan, result *commit.Result) {
	described := scheduler.Task{Plan: p}
	rootwork.Describe(&described, result, true)
	for _, change := range described.Changes {
		e.files.Add(change.Path, ondisk.Transition{Before: contentOfState(change.Before), After: contentOfState(change.After)})
	}
	w := e.work
	if e.spec.ListFiles {
		w.Changes = append(w.Changes, described.Changes...)
	}
	w.BeforeDigest, w.AfterDigest = "", ""
	if w.files == 0 { // a digest covers the paths of one plan
		w.BeforeDigest = described.BeforeDigest
		w.AfterDigest = described.AfterDigest
	}
	w.OutsideLinks = append(w.OutsideLinks, described.OutsideLinks...)
	w.files += described.Files
	w.bytes += described.Bytes
}

func contentOfState(file *report.FileState) ondisk.Content {
	if file == nil {
		return ondisk.Content{}
	}
	return ondisk.Content{SHA256: file.SHA256, Mode: ondisk.GitMode(file.Symlink, file.Executable)}
}
