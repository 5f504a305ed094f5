package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"wvbatch/internal/input"
	"wvbatch/internal/produce"
)

// findings is the output of a tool that may have searched many roots at once.
// Paths start from --root, which is the folder ".".
type findings interface {
	Draft(ctx context.Context, folder string, tree *produce.Tree) (*produce.Draft, error)
	Count(folder string) int
	Files() []string
}

// emitFindings is emitEach for a producer that divides a tool's output among the roots.
func (o *planRootsOptions) emitFindings(cmd *cobra.Command, args []string, read func(produce.Location, []byte) (findings, error)) error {
	output, err := readToolOutput(cmd, args)
	if err != nil {
		return err
	}
	if o.root == "" {
		return errEmptyRoot
	}
	base, err := produce.Locate(o.root)
	if err != nil {
		return err
	}
	all, err := input.Interruptible(cmd.Context(), func() (findings, error) { return read(base, output) })
	if cmd.Context().Err() != nil {
		return errPlanInterrupted
	}
	if err == nil && len(o.roots) > 0 {
		err = checkBelow(base, all.Files())
	}
	if err != nil {
		return planFailure(err, exitFailed)
	}
	var taken atomic.Int64
	err = o.emitEachNamed(cmd, func(ctx context.Context, root string, tree *produce.Tree) (*produce.Draft, error) {
		taken.Add(int64(all.Count(root)))
		return all.Draft(ctx, root, tree)
	})
	if left := all.Count(".") - int(taken.Load()); left > 0 && err == nil && o.shard == "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s outside the roots left alone\n", english.Plural(left, "finding", ""))
	}
	return err
}

// checkBelow fails on output from another directory, whose findings would belong
// to no root, and so pass for nothing to change.
func checkBelow(base produce.Location, files []string) error {
	for _, file := range slices.Compact(files) {
		if _, err := os.Lstat(filepath.Join(base.Dir(), file)); err != nil {
			return fmt.Errorf("the input names %q, which is not below %q; give the directory that the tool ran in as --root", file, base.Dir())
		}
	}
	return nil
}
