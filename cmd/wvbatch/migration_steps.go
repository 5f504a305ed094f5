package main

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wvbatch/internal/fleet/specfile"
)

// From the flags and keys of steps to the steps of a fleet.Spec.

// kindOf returns nil for a key that belongs to no step.
func kindOf(key string) *stepKind {
	for _, kind := range stepKinds {
		if slices.Contains(kind.starters, key) || slices.Contains(kind.options, key) {
			return kind
		}
	}
	return nil
}

func isStepKey(key string) bool { return kindOf(key) != nil }

func startsStep(s specfile.Setting) bool {
	return isStepKey(s.Key) && slices.Contains(kindOf(s.Key).starters, s.Key)
}

// stepChoices names the flags that make a step, for a message.
func stepChoices() string {
	var choices []string
	for _, kind := range stepKinds {
		choices = append(choices, strings.Join(kind.starters, " or "))
	}
	return english.WordSeries(choices, "or")
}

// stepSettings are those of one step.
type stepSettings = []specfile.Setting

// groupSteps takes the steps from a row of settings. Commands in a row are one step.
func groupSteps(settings []specfile.Setting) (steps []stepSettings) {
	latest := map[*stepKind]int{}
	for _, s := range settings {
		if !isStepKey(s.Key) {
			continue
		}
		at, hasOne := latest[kindOf(s.Key)]
		joinsCommands := hasOne && s.Key == "exec" && at == len(steps)-1
		startsAnother := hasOne && !joinsCommands && startsStep(s) && slices.ContainsFunc(steps[at], startsStep)
		if !hasOne || startsAnother {
			at = len(steps)
			steps = append(steps, nil)
			latest[kindOf(s.Key)] = at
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
				return nil, m.file.UnknownKey(s, namesOf(newStepFlags().set))
			case kindOf(s.Key) != kindOf(step[0].Key):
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
	if slices.ContainsFunc(m.typed, startsStep) {
		return typed, nil
	}
	ofFile, err := m.stepsOfFile()
	steps := slices.Clone(ofFile)
	for _, refinement := range typed {
		isUsed := false
		for i, step := range ofFile {
			if kindOf(step[0].Key) == kindOf(refinement[0].Key) {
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
		from := stepSource{flags: f, cmd: m.cmd, spec: &m.spec, use: use}
		step, err := kindOf(settings[0].Key).build(ctx, from)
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
