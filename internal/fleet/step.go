package fleet

// What all kinds of step share. Each kind has a file of its own.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"wvbatch/commit"
	"wvbatch/internal/fleet/variable"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/produce"
	"wvbatch/plan"
	"wvbatch/validate"
)

// Step is one thing that a run does to each repository.
type Step interface {
	// recipe is the same for the same step on every machine.
	recipe() Recipe
	// forRepository returns nil if the step has nothing to do in the repository of that name.
	forRepository(name string) (*repoStep, error)
}

// variableStep is a step whose texts may name variables.
type variableStep interface {
	// checkValues finds beforehand what applying the step would.
	checkValues(variable.Values) error
}

// repoStep is a step for one repository.
type repoStep struct {
	// kind is the step's flag, and label names it in a message if there are several.
	kind, label string
	// paths are all that it reads or writes, or nil if they are not known beforehand.
	paths []string
	// apply changes the files of the checkout, and tells the runner what it did.
	apply func(context.Context, *stepRunner) error
}

// emptyStep stands for a step that knows beforehand that it changes nothing. It is
// run only so that a pull request can follow. Naming one path keeps the fetch small.
var emptyStep = &repoStep{paths: []string{".gitattributes"}, apply: func(context.Context, *stepRunner) error { return nil }}

// stepsFor leaves out the steps that have nothing to do in the repository of that name.
func stepsFor(steps []Step, name string, proposes bool) (own []*repoStep, err error) {
	for i, step := range steps {
		prepared, err := step.forRepository(name)
		if err != nil {
			return nil, err
		}
		isIdle := prepared == nil || prepared == emptyStep && !proposes
		if isIdle {
			continue
		}
		if len(steps) > 1 && prepared != emptyStep {
			prepared.label = fmt.Sprintf("step %d (%s)", i+1, prepared.kind)
		}
		own = append(own, prepared)
	}
	return own, nil
}

// drafter makes a plan from what it reads in the checkout.
type drafter func(context.Context, *produce.Tree) (*produce.Draft, error)

func applyDraft(ctx context.Context, runner *stepRunner, draft drafter) error {
	made, err := planOf(ctx, runner, draft)
	if made == nil {
		return withCode(plan.ErrProducerFailed, plan.PhasePrepare, err)
	}
	return applyPlans(ctx, runner, []*validate.Plan{made})
}

func planOf(ctx context.Context, runner *stepRunner, makeDraft drafter) (*validate.Plan, error) {
	tree, err := produce.Open(runner.checkout.Dir, runner.planOptions())
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	draft, err := makeDraft(ctx, tree)
	if err != nil {
		return nil, err
	}
	if err := draft.RequireCheckedOut(ctx); err != nil {
		return nil, err
	}
	return runner.finish(draft)
}

// applyPlans runs a series in the checkout, without the plans that the base has.
func applyPlans(ctx context.Context, runner *stepRunner, plans []*validate.Plan) error {
	for _, p := range plans {
		runner.work.count(p)
		runner.blobs.Learn(runner.checkout.Dir, pathsReadBy(p))
	}
	series := runner.engine.NewSeries()
	isUntouched := true
	for i, p := range plans {
		result, err := series.Apply(ctx, runner.checkout.Dir, p, commit.LaterPlans(plans[i+1:]), nil)
		switch {
		case isUntouched && errors.Is(err, plan.ErrPathMissing) && deletesOnlyWhatIsGone(runner.checkout.Dir, p):
		case err != nil:
			return err
		case !result.AlreadyApplied:
			isUntouched = false
			runner.record(p, result)
		}
	}
	if isUntouched {
		runner.work.Notes = append(runner.work.Notes, mergedAlready)
	}
	return nil
}

func pathsReadBy(p *validate.Plan) (paths []string) {
	for _, slot := range decode.Open(p).Slots {
		if slot.Reader >= 0 {
			paths = append(paths, slot.Path)
		}
	}
	return paths
}

const mergedAlready = "the change is merged already"

// deletesOnlyWhatIsGone recognises a merged plan of deletes. The engine asks for
// its history there, as the root might be the wrong one; a job names its remote.
func deletesOnlyWhatIsGone(dir string, p *validate.Plan) bool {
	return !slices.ContainsFunc(decode.Open(p).Slots, func(slot decode.Slot) bool {
		_, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(slot.Path)))
		return slot.Writer >= 0 || err == nil
	})
}
