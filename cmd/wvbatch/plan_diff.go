package main

import (
	"github.com/spf13/cobra"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/patch"
)

type planDiffOptions struct {
	*planOptions
	strip uint16
}

func newPlanDiffCommand(shared *planOptions) *cobra.Command {
	o := planDiffOptions{planOptions: shared}
	cmd := &cobra.Command{
		Use:   "diff [FILE]",
		Short: "Plan a unified diff",
		Long: "Reads a diff from git, diff -ruN, go fix -diff or the like, from FILE or standard input.\n" +
			"The root must hold the old side: every hunk has to match exactly, at the line that it names.",
		Example: "  go fix -diff ./... | wvbatch plan diff | wvbatch apply\n" +
			"  wvbatch plan diff -p 2 change.patch > plan.jsonl",
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	cmd.Flags().Uint16VarP(&o.strip, "strip", "p", 0, "drop `N` leading directories from each name (default: as many as make old and new names agree)")
	return cmd
}

func (o *planDiffOptions) run(cmd *cobra.Command, args []string) error {
	depth := patch.GuessDepth
	if cmd.Flags().Changed("strip") {
		depth = int(o.strip)
	}
	return o.emitFrom(cmd, args, func(tree *produce.Tree, diff []byte) (*produce.Draft, error) {
		return patch.Draft(tree, diff, depth)
	})
}
