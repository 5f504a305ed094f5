package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/spf13/pflag"

	"wvbatch/internal/fleet"
	"wvbatch/internal/fleet/specfile"
	"wvbatch/validate"
)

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

var stepKeys = sync.OnceValue(func() []string { return namesOf(newStepFlags().set) })

func isStepKey(key string) bool { return slices.Contains(stepKeys(), key) }

// stepStarters are the keys that make a step. The others refine one.
var stepStarters = []string{"exec", "literal", "regex", "template", "plans", "revert"}

const stepChoices = "exec, literal or regex, template, plans or revert"

func startsStep(s specfile.Setting) bool { return slices.Contains(stepStarters, s.Key) }

// kindOf returns the kind of step that a key belongs to.
func kindOf(s specfile.Setting) string {
	switch s.Key {
	case "exec", "template", "plans", "revert":
		return s.Key
	case "only-missing":
		return "template"
	}
	return "replacement"
}

// stepSettings are those of one step.
type stepSettings = []specfile.Setting

// groupSteps takes the steps from a row of settings. Commands in a row are one step.
func groupSteps(settings []specfile.Setting) (steps []stepSettings) {
	latest := map[string]int{}
	for _, s := range settings {
		if !isStepKey(s.Key) {
			continue
		}
		at, hasOne := latest[kindOf(s)]
		joinsCommands := hasOne && s.Key == "exec" && at == len(steps)-1
		startsAnother := hasOne && !joinsCommands && startsStep(s) && slices.ContainsFunc(steps[at], startsStep)
		if !hasOne || startsAnother {
			at = len(steps)
			steps = append(steps, nil)
			latest[kindOf(s)] = at
		}
		steps[at] = append(steps[at], s)
	}
	return steps
}

// stepsOfFile returns those under the key steps, or else those at the top.
func (m *migrationFlags) stepsOfFile() ([]stepSettings, error) {
	if m.file == nil {
		return nil, nil
	}
	atTop := groupSteps(m.file.Settings)
	if m.file.Steps == nil {
		return atTop, nil
	}
	if len(atTop) > 0 {
		return nil, m.file.Errorf(atTop[0][0].Line, "%s belongs to a step; indent it below one of the steps", atTop[0][0].Key)
	}
	for _, step := range m.file.Steps {
		for _, s := range step {
			switch {
			case !isStepKey(s.Key) && m.keys.Flags().Lookup(s.Key) != nil:
				return nil, m.file.Errorf(s.Line, "%s is for the whole migration; write it at the start of a line, outside steps", s.Key)
			case !isStepKey(s.Key):
				return nil, m.file.UnknownKey(s, stepKeys())
			case kindOf(s) != kindOf(step[0]):
				return nil, m.file.Errorf(s.Line, "%s does not go with %s; start another step with a dash", s.Key, step[0].Key)
			}
		}
	}
	return m.file.Steps, nil
}

// chosenSteps are those of the command line, or else the file's. A flag that only refines
// a step, such as --include, then wins in each step of its kind.
func (m *migrationFlags) chosenSteps() ([]stepSettings, error) {
	typed := groupSteps(m.typed)
	if m.isTyped(stepStarters...) {
		return typed, nil
	}
	ofFile, err := m.stepsOfFile()
	steps := slices.Clone(ofFile)
	for _, refinement := range typed {
		isUsed := false
		for i, step := range ofFile {
			if kindOf(step[0]) == kindOf(refinement[0]) {
				kept := slices.DeleteFunc(slices.Clone(step), func(s specfile.Setting) bool { return m.isTyped(s.Key) })
				steps[i] = append(kept, refinement...)
				isUsed = true
			}
		}
		if !isUsed {
			steps = append(steps, refinement) // which is refused
		}
	}
	return steps, err
}

// stepUse says what a command needs the steps for.
type stepUse int

const (
	toRun stepUse = iota
	toCompare
	// toCompareLoosely does without the files that this machine lacks.
	toCompareLoosely
)

// completeSteps gives the spec its steps. Call closeSteps afterwards.
func (m *migrationFlags) completeSteps(ctx context.Context, use stepUse) (err error) {
	if m.isGiven("if") && isBlank(m.spec.Condition) {
		return usageErrorf("--if is empty; give a command, or leave it out")
	}
	m.spec.Limits, err = m.limits()
	if err != nil {
		return err
	}
	all, err := m.chosenSteps()
	if err != nil {
		return err
	}
	for _, settings := range all {
		f := newStepFlags()
		for _, s := range settings {
			if err := m.file.Fill(f.set.Lookup(s.Key), s); err != nil {
				return err
			}
		}
		step, err := m.makeStep(ctx, f, use)
		if err != nil && settings[0].Line > 0 {
			return m.file.Errorf(settings[0].Line, "%v", err)
		}
		if err != nil {
			return err
		}
		m.spec.Steps = append(m.spec.Steps, step)
	}
	return nil
}

func (m *migrationFlags) closeSteps() {
	for _, step := range m.spec.Steps {
		if jobs, ok := step.(io.Closer); ok {
			jobs.Close()
		}
	}
}

func (m *migrationFlags) makeStep(ctx context.Context, f *stepFlags, use stepUse) (step fleet.Step, err error) {
	given := f.set.Changed
	mayDoWithout := func(name string) bool {
		_, err := os.Stat(name)
		return use == toCompareLoosely && errors.Is(err, fs.ErrNotExist)
	}
	switch {
	case given("exec"):
		step, err = fleet.Commands(f.commands, m.spec.Dir)
		return step, aboutFlag("--exec", err)
	case given("revert"):
		return fleet.Revert(f.revert)
	case given("plans") && mayDoWithout(f.plans):
		return fleet.UnreadJobs(f.plans), nil
	case given("plans"):
		return m.readJobs(ctx, f.plans)
	case given("template") && f.template == "":
		return nil, errors.New("--template cannot be empty")
	case given("template") && mayDoWithout(f.template):
		return fleet.UnreadTemplate(f.template, f.onlyMissing), nil
	case given("template"):
		step, err = fleet.Template(f.template, f.onlyMissing, m.spec.Limits)
		return step, aboutFlag("--template", err)
	case given("only-missing"):
		return nil, errors.New("--only-missing needs --template")
	}
	hints := io.Discard
	if use == toRun {
		hints = m.cmd.ErrOrStderr()
	}
	if err := f.replace.check(f.set, m.cmd.CommandPath(), hints); err != nil {
		return nil, err
	}
	return fleet.Replacement(f.replace.options)
}

func aboutFlag(flag string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", flag, err)
}

func (m *migrationFlags) readJobs(ctx context.Context, name string) (fleet.Step, error) {
	inputs, err := recordInputs(m.cmd, []string{name})
	if err != nil {
		return nil, aboutFlag("--plans", err)
	}
	jobs, err := fleet.ReadJobs(ctx, inputs[0], validate.Options{Limits: m.spec.Limits})
	if err != nil {
		return nil, aboutFlag("--plans "+name, err)
	}
	return jobs, nil
}
