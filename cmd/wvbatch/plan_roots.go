package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/fleet"
	"wvbatch/internal/safetext"
)

// planRootsOptions are the flags of the producers that can work on many roots.
type planRootsOptions struct {
	*planOptions
	roots []string
}

func (o *planRootsOptions) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&o.roots, "roots", nil, "make a job for each directory below --root that `GLOB` matches, or that @FILE lists (repeatable)")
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
	planRoot := func(ctx context.Context, tree *produce.Tree) (*produce.Result, error) {
		return o.finish(build(ctx, tree))
	}
	if !cmd.Flags().Changed("roots") {
		return o.emit(cmd, func(tree *produce.Tree) (*produce.Result, error) { return planRoot(cmd.Context(), tree) })
	}
	base, err := o.openRoot()
	if err != nil {
		return err
	}
	roots, err := fleet.Roots(base, o.roots)
	if err != nil {
		return err
	}
	stderr := cmd.ErrOrStderr()
	var planned, failed int
	err = fleet.Run(cmd.Context(), base, roots, cmd.OutOrStdout(), planRoot, func(outcome fleet.Outcome) {
		switch {
		case outcome.Err == nil:
			planned++
			if len(outcome.Result.Omissions)+len(outcome.Result.Doubts) > 0 {
				describePlan(stderr, outcome.Root+": ", outcome.Result)
			}
		case !errors.Is(outcome.Err, produce.ErrNothingToChange):
			failed++
			fmt.Fprintf(stderr, "%s: %s\n", safetext.Line(outcome.Root), safetext.Block(outcome.Err.Error()))
		}
	})
	total := english.Plural(len(roots), "root", "")
	switch {
	case errors.Is(err, context.Canceled):
		err = errPlanInterrupted
	case err != nil:
	case failed > 0:
		err = fmt.Errorf("%d of %s could not be planned; %d planned, %d with nothing to change", failed, total, planned, len(roots)-planned-failed)
	case planned == 0:
		err = fmt.Errorf("%w in %s", produce.ErrNothingToChange, total)
	default:
		fmt.Fprintf(stderr, "planned %d of %s; %d with nothing to change\n", planned, total, len(roots)-planned)
		return nil
	}
	return &exitError{exitFailed, err}
}
