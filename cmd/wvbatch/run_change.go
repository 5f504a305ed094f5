package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wvbatch/internal/fleet"
	"wvbatch/plan"
	"wvbatch/validate"
)

// changeFlags say what run does to each repository.
type changeFlags struct {
	limitFlags
	commands        []string
	replace         replaceFlags
	replaceNames    []string
	template, plans string
	onlyMissing     bool
}

func (f *changeFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.commands, "exec", nil, "the change is what this shell `COMMAND` does in the checkout (repeatable)")
	search := pflag.NewFlagSet("", pflag.ContinueOnError)
	search.SortFlags = false
	f.replace.register(search)
	search.VisitAll(func(flag *pflag.Flag) { f.replaceNames = append(f.replaceNames, flag.Name) })
	flags.AddFlagSet(search)
	flags.StringVar(&f.template, "template", "", "the change is to have the files of this `DIR`")
	flags.BoolVar(&f.onlyMissing, "only-missing", false, "add only those files of --template that are missing")
	flags.StringVar(&f.plans, "plans", "", "the change is the jobs in this `FILE`, whose roots are the repositories' names")
	f.limitFlags.register(cmd)
}

func (f *changeFlags) step(cmd *cobra.Command, limits plan.Limits) (fleet.Step, error) {
	given := cmd.Flags().Changed
	replacing := slices.ContainsFunc(f.replaceNames, given)
	kinds := slices.DeleteFunc([]bool{given("exec"), replacing, given("template"), given("plans")}, func(is bool) bool { return !is })
	switch {
	case len(kinds) != 1:
		return nil, usageErrorf("give one kind of change: --exec, a replacement with --literal or --regex, --template or --plans; see %s --help", cmd.CommandPath())
	case given("only-missing") && !given("template"):
		return nil, needsFlag(cmd, "--template", "only-missing")
	case given("plans"):
		return f.readJobs(cmd, limits)
	case replacing:
		if err := f.replace.check(cmd); err != nil {
			return nil, err
		}
		return fleet.Replacement(f.replace.options)
	case given("template") && f.template == "":
		return nil, usageErrorf("--template cannot be empty")
	case given("template"):
		step, err := fleet.Template(f.template, f.onlyMissing, limits)
		if err != nil {
			return nil, usageErrorf("--template: %v", err)
		}
		return step, nil
	}
	step, err := fleet.Commands(f.commands)
	if err != nil {
		return nil, usageErrorf("--exec: %v", err)
	}
	return step, nil
}

func (f *changeFlags) readJobs(cmd *cobra.Command, limits plan.Limits) (fleet.Step, error) {
	inputs, err := recordInputs(cmd, []string{f.plans})
	if err != nil {
		return nil, usageErrorf("--plans: %v", err)
	}
	jobs, err := fleet.ReadJobs(cmd.Context(), inputs[0], validate.Options{Limits: limits})
	if err != nil {
		return nil, usageErrorf("--plans %s: %v", f.plans, err)
	}
	return jobs, nil
}
