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
func (runner *stepRunner) runAll(ctx context.Context, steps []*repoStep) (*Change, error) {
	for i, step := range steps {
		if i > 0 {
			if err := runner.showEarlierSteps(ctx); err != nil {
				return nil, err
			}
		}
		runner.files = ondisk.Files{}
		runner.announce(cmp.Or(step.label, step.kind))
		if err := step.apply(ctx, runner); err != nil {
			return nil, withLabel(step.label, err)
		}
		if err := runner.tree.add(ctx, runner.files); err != nil {
			return nil, withLabel(step.label, err)
		}
		runner.blobs.Learn(runner.checkout.Dir, runner.files.Where(ondisk.IsWritten))
	}
	return runner.tree.finish(ctx, runner.spec.AllowDeleteAll)
}

// showEarlierSteps lets the next step find their new files, also ignored ones.
func (runner *stepRunner) showEarlierSteps(ctx context.Context) error {
	soFar, err := runner.tree.change(ctx)
	if err != nil {
		return err
	}
	return runner.checkout.Show(ctx, soFar.Digest, soFar.differences)
}

// plannerVersion is named by the plans of a run, which nobody sees. Keeping it fixed
// keeps their fingerprints, by which 1.1.0 approved a change.
const plannerVersion = "1.1.0"

func (runner *stepRunner) planOptions() produce.Options {
	return produce.Options{Limits: runner.spec.Limits, AppliedHere: true, PlannerVersion: plannerVersion}
}

// finish returns no plan and no error where there is nothing to change.
func (runner *stepRunner) finish(draft *produce.Draft) (*validate.Plan, error) {
	made, err := draft.Finish(runner.spec.AllowPartial)
	if errors.Is(err, produce.ErrNothingToChange) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	runner.work.Drafted = true
	// The plan itself is not kept, so the result has to say what it leaves out.
	if notes := slices.Concat(made.Omissions, made.Doubts); len(notes) > 0 {
		runner.work.Notes = append(runner.work.Notes, "the plan leaves out, or is unsure of:"+produce.List(notes))
	}
	return validate.Bytes(made.JSON, validate.Options{Limits: runner.spec.Limits})
}

// record notes what a plan has done to the files.
func (runner *stepRunner) record(p *validate.Plan, result *commit.Result) {
	described := scheduler.Task{Plan: p}
	rootwork.Describe(&described, result, true)
	for _, change := range described.Changes {
		runner.files.Add(change.Path, ondisk.Transition{Before: contentOfState(change.Before), After: contentOfState(change.After)})
	}
	w := runner.work
	if runner.spec.ListFiles {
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
