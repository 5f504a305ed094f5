package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/fs/tempdir"
	"wvbatch/internal/git"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/codemod"
	"wvbatch/internal/produce/detect"
	"wvbatch/internal/produce/fence"
	"wvbatch/internal/report"
	"wvbatch/internal/secret"
	"wvbatch/plan"
)

// commandsStep is what some shell commands do to the checkout.
type commandsStep struct {
	lines     []string
	ownRecipe Recipe
}

// Commands returns the step that runs shell commands, one after another. dir is their WVBATCH_DIR.
func Commands(lines []string, dir string) (Step, error) {
	isBlank := func(line string) bool { return strings.TrimSpace(line) == "" }
	if len(lines) == 0 || slices.ContainsFunc(lines, isBlank) {
		return nil, errors.New("a command cannot be empty")
	}
	return &commandsStep{lines, commandsRecipe(lines, dir)}, nil
}

func (s *commandsStep) recipe() Recipe { return s.ownRecipe }

func (s *commandsStep) forRepository(string) (*repoStep, error) {
	return &repoStep{kind: "exec", apply: s.apply}, nil
}

func (s *commandsStep) apply(ctx context.Context, runner *stepRunner) error {
	before := &originals{runner: runner, remove: func() {}}
	defer func() { before.remove() }()
	baseline, err := watch(ctx, runner, before)
	if err != nil {
		return err
	}
	place := fence.Place{Top: baseline.Top, Original: baseline.Top, Links: baseline.Links()}
	links, err := place.Around(ctx, func() error { return s.run(ctx, runner) })
	if err != nil {
		return withCode(plan.ErrCommandFailed, plan.PhasePrepare, err)
	}
	// The plan is never applied. It holds the commands to the guards of plan exec, and
	// says which paths may go into the tree.
	draft := produce.NewDetachedDraft(runner.planOptions(), codemod.Origin("a clean checkout"))
	codemod.NoteLinks(draft, baseline, links)
	found, err := baseline.AddChanges(ctx, draft)
	if err != nil {
		return withCode(plan.ErrProducerFailed, plan.PhasePrepare, err)
	}
	for _, name := range found.Ignored {
		runner.work.Ignored = append(runner.work.Ignored, secret.MaskValues(name)) // the outcome is stored
	}
	made, err := runner.finish(draft)
	if made == nil {
		return withCode(plan.ErrProducerFailed, plan.PhasePrepare, err)
	}
	runner.work.count(made)
	result, err := runner.engine.DryRun(ctx, before.dir, made)
	if err != nil {
		return err
	}
	runner.record(made, result)
	return nil
}

func watch(ctx context.Context, runner *stepRunner, before *originals) (*detect.Baseline, error) {
	tree, err := produce.Open(runner.checkout.Dir, runner.planOptions())
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	return detect.Watch(ctx, tree, runner.clone.Observer(), before, runner.checkout)
}

func (s *commandsStep) run(ctx context.Context, runner *stepRunner) error {
	err := runner.runCommands(ctx, s.lines, func(env []string) error {
		commands := codemod.Options{Commands: s.lines, Timeout: runner.spec.Timeout, Log: runner.log, Name: runner.checkout.Name}
		return commands.Run(ctx, runner.checkout.Dir, env)
	})
	if err == nil && !git.IsTop(runner.checkout.Dir) {
		return errors.New("the command has removed the checkout's .git, so what the repository ignores is not known")
	}
	return err
}

// originals are the files as they were before a step, which git checks out again.
type originals struct {
	runner *stepRunner
	dir    string // where Read has put them
	remove func()
}

// checkOut needs no index of its own as long as no step has changed a file.
func (o *originals) checkOut(ctx context.Context, paths []string) (err error) {
	if len(o.runner.tree.files) > 0 {
		o.dir, err = o.runner.tree.checkOut(ctx, paths)
		return err
	}
	dir, remove, err := tempdir.New("wvbatch-originals-")
	if err != nil {
		return err
	}
	o.dir, o.remove = dir, remove
	return o.runner.checkout.CopyOriginals(ctx, dir, paths)
}

func (o *originals) Read(ctx context.Context, paths []string) (files []*produce.File, err error) {
	if err := o.checkOut(ctx, paths); err != nil {
		return nil, err
	}
	o.runner.blobs.Learn(o.dir, paths)
	tree, err := produce.Open(o.dir, o.runner.planOptions())
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	files = make([]*produce.File, len(paths))
	for i, path := range paths {
		files[i], err = tree.ReadEntry(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read %q: %w", path, err)
		}
	}
	return files, nil
}

func (o *originals) Uncommitted(ctx context.Context, _ string, paths []string) (map[string]string, error) {
	statuses := map[string]string{}
	var untouched []string
	for _, path := range paths {
		switch earlierStep, isChanged := o.runner.tree.files[path]; {
		case !isChanged:
			untouched = append(untouched, path)
		case ondisk.Existed(earlierStep):
			statuses[path] = "M"
		default:
			statuses[path] = "A"
		}
	}
	dirty, err := o.runner.tree.unnormalized(ctx, untouched)
	for _, path := range dirty {
		statuses[path] = "M"
	}
	if len(dirty) > 0 {
		o.runner.work.Notes = append(o.runner.work.Notes, "left out, because it is dirty in every clone and the command only staged it: "+report.ListSome(dirty))
	}
	return statuses, err
}
