package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wvbatch/internal/fleet"
	"wvbatch/internal/fleet/specfile"
	"wvbatch/validate"
)

// The kinds of step, with their flags. Each flag is also a key of the migration file.

type stepKind struct {
	// starters are the flags that make such a step, and options those that refine it.
	starters, options []string
	build             func(context.Context, stepSource) (fleet.Step, error)
}

var stepKinds = []*stepKind{
	{starters: []string{"exec"}, build: buildExecStep},
	{starters: []string{"literal", "regex"}, options: []string{"with", "escapes", "word", "include", "exclude"}, build: buildReplacementStep},
	{starters: []string{"template"}, options: []string{"only-missing"}, build: buildTemplateStep},
	{starters: []string{"plans"}, build: buildPlansStep},
	{starters: []string{"revert"}, build: buildRevertStep},
}

// stepFlags describe one step.
type stepFlags struct {
	set                     *pflag.FlagSet
	commands                []string
	replace                 replaceFlags
	template, plans, revert string
	onlyMissing             bool
}

func newStepFlags() *stepFlags {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	f := &stepFlags{set: flags}
	flags.StringArrayVar(&f.commands, "exec", nil, "a step: what this shell `COMMAND` does in the checkout (repeatable)")
	f.replace.register(flags)
	flags.StringVar(&f.template, "template", "", "a step: to have the files of this `DIR`")
	flags.BoolVar(&f.onlyMissing, "only-missing", false, "add only those files of --template that are missing")
	flags.StringVar(&f.plans, "plans", "", "a step: the jobs in this `FILE`, whose roots are the repositories' names")
	flags.StringVar(&f.revert, "revert", "", "a step: to take back what the pull requests from this `BRANCH` have merged")
	specfile.Mark(flags, specfile.Path, "template", "plans")
	specfile.Mark(flags, specfile.Narrows, "include", "exec")
	specfile.Mark(flags, specfile.Text, "literal", "regex", "with")
	specfile.Mark(flags, specfile.Command, "exec")
	return f
}

// stepSource is what one step is built from.
type stepSource struct {
	flags *stepFlags
	cmd   *cobra.Command
	spec  *fleet.Spec
	use   stepUse
}

func buildExecStep(_ context.Context, from stepSource) (fleet.Step, error) {
	step, err := fleet.Commands(from.flags.commands, from.spec.Dir)
	return step, aboutFlag("--exec", err)
}

func buildReplacementStep(_ context.Context, from stepSource) (fleet.Step, error) {
	hints := io.Discard
	if from.use == toRun {
		hints = from.cmd.ErrOrStderr()
	}
	if err := from.flags.replace.check(from.flags.set, from.cmd.CommandPath(), hints); err != nil {
		return nil, err
	}
	return fleet.Replacement(from.flags.replace.options)
}

func buildTemplateStep(_ context.Context, from stepSource) (fleet.Step, error) {
	dir := from.flags.template
	switch {
	case !from.flags.set.Changed("template"):
		return nil, errors.New("--only-missing needs --template")
	case dir == "":
		return nil, errors.New("--template cannot be empty")
	case from.canDoWithout(dir):
		return fleet.UnreadTemplate(dir, from.flags.onlyMissing), nil
	}
	step, err := fleet.Template(dir, from.flags.onlyMissing, from.spec.Limits)
	return step, aboutFlag("--template", err)
}

func buildPlansStep(ctx context.Context, from stepSource) (fleet.Step, error) {
	name := from.flags.plans
	if from.canDoWithout(name) {
		return fleet.UnreadJobs(name), nil
	}
	inputs, err := recordInputs(from.cmd, []string{name})
	if err != nil {
		return nil, aboutFlag("--plans", err)
	}
	jobs, err := fleet.ReadJobs(ctx, inputs[0], validate.Options{Limits: from.spec.Limits})
	if err != nil {
		return nil, aboutFlag("--plans "+name, err)
	}
	return jobs, nil
}

func buildRevertStep(_ context.Context, from stepSource) (fleet.Step, error) {
	return fleet.Revert(from.flags.revert)
}

// canDoWithout reports whether a file is missing, and the command needs only its name.
func (from stepSource) canDoWithout(name string) bool {
	_, err := os.Stat(name)
	return from.use == toCompareLoosely && errors.Is(err, fs.ErrNotExist)
}
