package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"wvbatch/internal/report"
	"wvbatch/internal/report/text"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/ui/progress"
	"wvbatch/internal/ui/words"
)

// output is where a run's results, progress and summary go.
type output struct {
	flags   *runFlags
	meter   *progress.Meter
	stdout  io.Writer
	stderr  io.Writer
	buffer  *lineBuffer // nil if each result is written at once
	printer report.Printer
	summary *report.Summary
	// toRecover are the directories that hold an interrupted transaction.
	toRecover []string
}

type outputOptions struct {
	// diff gives standard output to the diffs alone.
	diff bool
	// buffered suits results that cost less than a write each.
	buffered bool
}

// newOutput starts the report of a command.
func newOutput(cmd *cobra.Command, flags *runFlags, options outputOptions) *output {
	o := &output{flags: flags, meter: progress.Start(cmd.ErrOrStderr())}
	o.summary = report.NewSummary(cmd.CommandPath()[len(cmd.Root().Name())+1:])
	o.stdout = o.meter.Writer(cmd.OutOrStdout())
	o.stderr = o.meter.Writer(cmd.ErrOrStderr())
	if options.buffered && flags.json {
		o.buffer = &lineBuffer{to: o.stdout}
		o.stdout = o.buffer
	}
	if flags.json {
		o.printer = report.NewJSON(o.stdout)
	} else {
		o.printer = text.New(o.stdout, text.Options{Diff: options.diff, Stderr: o.stderr})
	}
	return o
}

func (o *output) forScheduler() scheduler.Output {
	return scheduler.Output{Progress: o.meter.Add, Emit: o.emit, Flush: o.flush, Warn: func(message string) {
		fmt.Fprintln(o.stderr, "wvbatch: warning:", words.Line(message))
	}}
}

func (o *output) emit(t *scheduler.Task) error {
	if t.NeedsRecovery() && t.Dir != "" {
		o.toRecover = append(o.toRecover, t.Dir)
	}
	isBelowOtherRoot := o.flags.root != "." && t.Root != "" && !filepath.IsAbs(t.Root)
	if o.flags.json || !isBelowOtherRoot {
		return o.printer.Result(&t.Result)
	}
	// A line of a log must name its repository without the command line at hand.
	shown := t.Result
	shown.Root = path.Join(filepath.ToSlash(o.flags.root), t.Root)
	return o.printer.Result(&shown)
}

func (o *output) flush() error {
	if o.buffer == nil {
		return nil
	}
	return o.buffer.flush()
}

// finish writes the summary of a run that ended with err, and returns the
// command's error.
func (o *output) finish(err error) error {
	o.meter.Stop()
	if errors.Is(err, scheduler.ErrNoRecord) {
		o.summary.Error = err.Error()
		if o.flags.json {
			err = errors.Join(err, o.printer.Summary(o.summary), o.flush())
		}
		return err
	}
	if err == nil {
		err = errors.Join(o.printer.Summary(o.summary), o.flush())
	}
	if err != nil {
		err = fmt.Errorf("the report cannot be written, so no further record was started: %w", err)
	}
	if len(o.toRecover) > 0 {
		slices.Sort(o.toRecover)
		fmt.Fprintln(o.stderr, words.Block("To recover: "+commandLine{name: "recover"}.with(slices.Compact(o.toRecover)...).String()))
	}
	switch {
	case o.summary.NeedsRecovery():
		return &exitError{exitRecovery, err}
	case o.summary.Failed() || err != nil:
		return &exitError{exitFailed, err}
	}
	return nil
}

// run reports on the work for each task of a source, and returns the command's error.
func (o *output) run(ctx context.Context, source scheduler.Source, work scheduler.Work, options scheduler.Options) error {
	return o.finish(scheduler.Run(ctx, source, work, options, o.forScheduler(), o.summary))
}

// validate reports on the records that args name, and opens no root.
func (f *streamFlags) validate(cmd *cobra.Command, args []string) error {
	r, err := f.newRun(cmd, args)
	if err != nil {
		return err
	}
	r.records.Base = ""
	return newOutput(cmd, &f.runFlags, outputOptions{buffered: true}).run(cmd.Context(), r.records, nil, r.options)
}

// runTasks runs the work for each task, and reports them.
func runTasks(cmd *cobra.Command, flags *runFlags, tasks []scheduler.Task, work scheduler.Work) error {
	return newOutput(cmd, flags, outputOptions{}).run(cmd.Context(), scheduler.Tasks(tasks), work, scheduler.Options{FailFast: flags.failFast})
}

// lineBuffer joins writes and, unlike bufio.Writer, never splits one.
type lineBuffer struct {
	to      io.Writer
	pending []byte
}

func (b *lineBuffer) Write(p []byte) (int, error) {
	b.pending = append(b.pending, p...)
	if len(b.pending) < 32<<10 {
		return len(p), nil
	}
	return len(p), b.flush()
}

func (b *lineBuffer) flush() (err error) {
	if len(b.pending) > 0 {
		_, err = b.to.Write(b.pending)
		b.pending = b.pending[:0]
	}
	return err
}
