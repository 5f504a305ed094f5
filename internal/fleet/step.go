package fleet

// The steps whose plans are made without a command. Each kind of step is a [Step].

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"wvbatch/commit"
	"wvbatch/internal/decode"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/replace"
	"wvbatch/internal/produce/template"
	"wvbatch/plan"
	"wvbatch/validate"
)

// Step is one thing that a run does to each repository.
type Step interface {
	// digest is the same for the same step on every machine.
	digest() string
	// edit returns nil if the step has nothing to do in the repository of that name.
	edit(name string) (*edit, error)
}

// edit is a step for one repository.
type edit struct {
	// paths are all that it reads or writes, or nil if they are not known beforehand.
	paths []string
	// apply changes the files of the checkout, and tells the editor what it did.
	apply func(context.Context, *editor) error
}

// noChange is the edit of a step that knows beforehand that there is none. It is carried
// out only so that a pull request can follow. Naming one path keeps the fetch small.
var noChange = &edit{paths: []string{".gitattributes"}, apply: func(context.Context, *editor) error { return nil }}

// draftStep makes its plan from what it reads in the checkout.
type draftStep struct {
	recipe string
	paths  []string
	draft  func(context.Context, *produce.Tree) (*produce.Draft, error)
}

// Replacement returns the step of a search and replace.
func Replacement(o replace.Options) (Step, error) {
	o.SkipSubmodules = true // they are other repositories, and no commit here can change them
	search, err := replace.New(o)
	if err != nil {
		return nil, err
	}
	switches := fmt.Sprint(o.Regex, o.Word, o.Escapes)
	recipe := digestOf("replace", o.Pattern, o.With, switches, digestOf(o.Include...), digestOf(o.Exclude...))
	return &draftStep{recipe: recipe, draft: search.Draft}, nil
}

// Template returns the step that gives each repository the files of a directory.
func Template(dir string, onlyMissing bool, limits plan.Limits) (Step, error) {
	files, err := template.Load(dir, produce.Options{Limits: limits})
	if err != nil {
		return nil, err
	}
	step := &draftStep{draft: func(_ context.Context, tree *produce.Tree) (*produce.Draft, error) {
		return files.Draft(tree, onlyMissing)
	}}
	words := []string{"template", strconv.FormatBool(onlyMissing)}
	for _, file := range files.Files() {
		step.paths = append(step.paths, file.Path)
		words = append(words, file.Path, fmt.Sprint(file.Executable, file.Symlink), plan.Hash(file.Data))
	}
	step.recipe = digestOf(words...)
	return step, nil
}

func (s *draftStep) digest() string { return s.recipe }

func (s *draftStep) edit(string) (*edit, error) {
	return &edit{paths: s.paths, apply: s.apply}, nil
}

func (s *draftStep) apply(ctx context.Context, e *editor) error {
	made, err := s.plan(ctx, e)
	if made == nil {
		return failure(plan.ErrProducerFailed, plan.PhasePrepare, err)
	}
	return applyPlans(ctx, e, []*validate.Plan{made})
}

func (s *draftStep) plan(ctx context.Context, e *editor) (*validate.Plan, error) {
	tree, err := produce.Open(e.checkout.Dir, e.planOptions())
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	draft, err := s.draft(ctx, tree)
	if err != nil {
		return nil, err
	}
	if err := draft.RequireCheckedOut(ctx); err != nil {
		return nil, err
	}
	return e.finish(draft)
}

// applyPlans runs a series in the checkout, without the plans that the base has.
func applyPlans(ctx context.Context, e *editor, plans []*validate.Plan) error {
	for _, p := range plans {
		e.work.count(p)
	}
	series, isUntouched := e.engine.NewSeries(), true
	for i, p := range plans {
		result, err := series.Apply(ctx, e.checkout.Dir, p, commit.LaterPlans(plans[i+1:]), nil)
		switch {
		case isUntouched && errors.Is(err, plan.ErrPathMissing) && deletesOnlyWhatIsGone(e.checkout.Dir, p):
		case err != nil:
			return err
		case !result.AlreadyApplied:
			isUntouched = false
			e.record(p, result)
		}
	}
	if isUntouched {
		e.work.Notes = append(e.work.Notes, mergedAlready)
	}
	return nil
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
