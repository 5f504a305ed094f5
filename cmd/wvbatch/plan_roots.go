package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/roots"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// planRootsOptions are the flags of the producers that can work on many roots.
type planRootsOptions struct {
	*planOptions
	roots   []string
	workers int
	shard   string
}

// addTo adds the flags. A command that has not set Args takes no arguments.
func (o *planRootsOptions) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.roots, "roots", nil, "make a job for each directory below --root that `GLOB` matches, or that @FILE lists (repeatable)")
	flags.IntVar(&o.workers, "workers", 0, "plan `N` of the roots at once (default: one for each processor)")
	flags.StringVar(&o.shard, "shard", "", "plan only part `K/N` of the roots, counted from 1")
	if cmd.Args != nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usageErrorf("unexpected argument %q; put globs in quotes, and see %s --help", args[0], cmd.CommandPath())
		}
		return nil
	}
}

// emitEach prints a job for each of --roots that changes, or else a plan for
// --root.
func (o *planRootsOptions) emitEach(cmd *cobra.Command, build func(context.Context, *produce.Tree) (*produce.Draft, error)) error {
	return o.emitEachNamed(cmd, func(ctx context.Context, _ string, tree *produce.Tree) (*produce.Draft, error) {
		return build(ctx, tree)
	})
}

// emitEachNamed is emitEach for a producer that needs the root's path from --root.
func (o *planRootsOptions) emitEachNamed(cmd *cobra.Command, build func(context.Context, string, *produce.Tree) (*produce.Draft, error)) (err error) {
	planner := roots.Planner{Workers: min(cmp.Or(o.workers, produce.Workers()), 1024), AllowEmpty: o.allowEmpty}
	planner.Plan = func(ctx context.Context, root string, tree *produce.Tree) (*produce.Result, error) {
		draft, err := build(ctx, root, tree)
		return o.finish(ctx, tree, draft, err)
	}
	switch given := cmd.Flags().Changed; {
	case given("workers") && o.workers < 1:
		return usageErrorf("--workers must be 1 or more, not %d", o.workers)
	case given("shard") && !given("roots"):
		return usageErrorf("--shard divides the roots of --roots, so give that too")
	case !given("roots"):
		return o.emit(cmd, func(tree *produce.Tree) (*produce.Result, error) { return planner.Plan(cmd.Context(), ".", tree) })
	}
	planner.Options, err = o.treeOptions()
	if err != nil {
		return err
	}
	planner.Base, err = produce.Locate(o.root)
	if err != nil {
		return err
	}
	names, err := o.selectRoots(cmd)
	if err != nil {
		return err
	}
	tally := planTally{stderr: cmd.ErrOrStderr()}
	switch err := planner.Run(cmd.Context(), names, cmd.OutOrStdout(), tally.add); {
	case errors.Is(err, context.Canceled):
		return planFailure(errPlanInterrupted, exitFailed)
	case err != nil:
		return planFailure(err, exitFailed)
	case len(names) == 0 && o.allowEmpty:
		// A shard may get no root, and empty input would fail the next command.
		if err := (roots.Outcome{Err: produce.ErrNothingToChange}).WriteRecord(cmd.OutOrStdout()); err != nil {
			return planFailure(err, exitFailed)
		}
	}
	return tally.finish(o.allowEmpty)
}

func (o *planRootsOptions) selectRoots(cmd *cobra.Command) (names []string, err error) {
	shard, err := shardFlag(cmd, o.shard)
	if err != nil {
		return nil, err
	}
	names, err = roots.Expand(o.root, o.roots)
	if err == nil {
		err = roots.CheckApart(o.root, names)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !shard.Owns(name) }), err
}

// planTally counts the outcomes of a run, and tells of those that need a look.
type planTally struct {
	stderr                     io.Writer
	planned, unchanged, failed int
	needsRecovery              bool
}

func (t *planTally) add(outcome roots.Outcome) {
	switch {
	case outcome.Err == nil:
		t.planned++
		if len(outcome.Result.Omissions)+len(outcome.Result.Doubts) > 0 {
			describePlan(t.stderr, outcome.Root+": ", outcome.Result)
		}
	case errors.Is(outcome.Err, produce.ErrNothingToChange):
		t.unchanged++
	default:
		t.failed++
		t.needsRecovery = t.needsRecovery || errors.Is(outcome.Err, plan.ErrRecoveryRequired)
		fmt.Fprintf(t.stderr, "%s: %s\n", words.Line(outcome.Root), words.Block(outcome.Err.Error()))
	}
}

func (t *planTally) finish(allowEmpty bool) error {
	total := english.Plural(t.planned+t.unchanged+t.failed, "root", "")
	switch {
	case t.failed > 0:
		status := exitFailed
		if t.needsRecovery {
			status = exitRecovery
		}
		return &exitError{status, fmt.Errorf("%d of %s could not be planned; %d planned, %d with nothing to change", t.failed, total, t.planned, t.unchanged)}
	case t.planned == 0 && !allowEmpty:
		return &exitError{exitFailed, fmt.Errorf("%w in %s", produce.ErrNothingToChange, total)}
	}
	fmt.Fprintf(t.stderr, "planned %d of %s; %d with nothing to change\n", t.planned, total, t.unchanged)
	return nil
}
