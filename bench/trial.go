package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"time"

	"wvbatch/bench/internal/figures"
)

// A trial is a set of rows whose contenders are sampled in turn, so that a
// change in the machine's speed falls on all of them alike.
type trial struct {
	id, section string
	samples     int
	rows        []row
}

// A row compares a subject with a peer, or measures the subject alone.
type row struct {
	id            string
	measure       figures.Measure
	target        float64
	subject, peer *contender
	optional      bool   // it needs a processor or a privilege that -strict cannot ask for
	phase         string // a part of the subject's time to show instead of the whole
}

// A contender is one way to do a piece of work.
type contender struct {
	label string
	input *input // nil if it needs none
	// enter prepares the work, and returns the function that does it.
	enter func(context.Context, *lab, *staged) (sampler, error)
}

// A sampler does the work, and fails if the outcome is not the expected one.
// Only the work is timed.
type sampler func() (sample, error)

type sample struct {
	seconds    float64
	cpuSeconds float64
	peakBytes  int64 // of a process
	bytes      int64 // that were processed, where a rate means something
	phases     map[string]float64
}

// A skip is the reason why a contender cannot run on this machine.
type skip string

func (s skip) Error() string { return string(s) }

// unable is a contender that this machine cannot run.
func unable(label string, why skip) *contender {
	return &contender{label, nil, func(context.Context, *lab, *staged) (sampler, error) { return nil, why }}
}

func (t trial) rowID(r row) string { return path.Join(t.id, r.id) }

func (t trial) contenders() []*contender {
	var all []*contender
	for _, r := range t.rows {
		for _, c := range []*contender{r.subject, r.peer} {
			if c != nil && !slices.Contains(all, c) {
				all = append(all, c)
			}
		}
	}
	return all
}

func selectRows(trials []trial, wanted func(id string) bool) []trial {
	var selected []trial
	for _, t := range trials {
		t.rows = slices.DeleteFunc(slices.Clone(t.rows), func(r row) bool { return !wanted(t.rowID(r)) })
		if len(t.rows) > 0 {
			selected = append(selected, t)
		}
	}
	return selected
}

func rowIDs(trials []trial) (ids []string) {
	for _, t := range trials {
		for _, r := range t.rows {
			ids = append(ids, t.rowID(r))
		}
	}
	return ids
}

func inputsOf(trials []trial) []*input {
	var inputs []*input
	for _, t := range trials {
		for _, c := range t.contenders() {
			for in := c.input; in != nil && !slices.Contains(inputs, in); in = in.base {
				inputs = append(inputs, in)
			}
		}
	}
	return inputs
}

// runTrials takes the given number of samples, or for 0 each trial's own. When
// ctx ends, it returns the trials that were complete.
func (l *lab) runTrials(ctx context.Context, trials []trial, samples int) (*figures.Run, error) {
	run := &figures.Run{Machine: l.describeMachine(ctx)}
	start := time.Now()
	for i, t := range trials {
		if samples > 0 {
			t.samples = samples
		}
		outcomes := l.runTrial(ctx, t)
		if ctx.Err() != nil {
			fmt.Fprintf(os.Stderr, "%v: %d trials were not run, from %s on\n", context.Cause(ctx), len(trials)-i, t.id)
			break
		}
		if err := l.keepOnly(inputsOf(trials[i+1:])); err != nil {
			return nil, err
		}
		for _, r := range t.rows {
			run.Rows = append(run.Rows, t.result(r, outcomes))
		}
		fmt.Fprintf(os.Stderr, "[%d/%d, %.0f s] %s\n", i+1, len(trials), time.Since(start).Seconds(), t.id)
	}
	run.Inputs = l.described
	return run, nil
}

// An outcome is a contender's samples, or why it dropped out.
type outcome struct {
	take    sampler
	samples []sample
	err     error
}

func (l *lab) runTrial(ctx context.Context, t trial) map[*contender]*outcome {
	contenders := t.contenders()
	outcomes := map[*contender]*outcome{}
	for _, c := range contenders {
		o := &outcome{}
		outcomes[c] = o
		var in *staged
		in, o.err = l.stage(ctx, c.input)
		if o.err == nil {
			o.take, o.err = c.enter(ctx, l, in)
		}
	}
	for round := range t.samples {
		for turn := range contenders {
			// Each round starts with another contender.
			o := outcomes[contenders[(round+turn)%len(contenders)]]
			if o.err != nil || ctx.Err() != nil {
				continue
			}
			var s sample
			s, o.err = o.take()
			if o.err == nil {
				o.samples = append(o.samples, s)
			}
		}
	}
	return outcomes
}

func (t trial) result(r row, outcomes map[*contender]*outcome) figures.Row {
	result := figures.Row{ID: t.rowID(r), Section: t.section, Measure: r.measure, Target: r.target}
	series := func(c *contender) figures.Series {
		if c == nil {
			return figures.Series{}
		}
		o := outcomes[c]
		if _, skipped := errors.AsType[skip](o.err); skipped {
			result.Skipped = c.label + ": " + o.err.Error()
		} else if o.err != nil {
			result.Failed = c.label + ": " + o.err.Error()
		}
		return o.series(c.label, r.phase)
	}
	result.Subject, result.Peer = series(r.subject), series(r.peer)
	if r.measure == figures.Memory && len(result.Subject.Seconds) > 0 && len(result.Subject.PeakBytes) == 0 {
		result.Skipped = "this system does not report peak memory"
	}
	return result
}

func (o *outcome) series(label, phase string) figures.Series {
	series := figures.Series{Label: label}
	if o.err != nil {
		return series
	}
	for _, s := range o.samples {
		if phase != "" {
			series.Label, s.seconds = phase, s.phases[phase]
		}
		series.Seconds = append(series.Seconds, s.seconds)
		series.Bytes = s.bytes
		if s.cpuSeconds > 0 {
			series.CPUSeconds = append(series.CPUSeconds, s.cpuSeconds)
		}
		if s.peakBytes > 0 {
			series.PeakBytes = append(series.PeakBytes, s.peakBytes)
		}
	}
	return series
}
