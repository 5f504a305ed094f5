package main

import (
	"github.com/spf13/cobra"

	"wvbatch/internal/produce/astgrep"
)

func newPlanAstGrepCommand(shared *planOptions) *cobra.Command {
	return &cobra.Command{
		Use:   "ast-grep [FILE]",
		Short: "Plan the rewrites that ast-grep found",
		Long: "Reads what ast-grep run or scan prints with --json or --json=stream, from FILE or standard\n" +
			"input. --root is the directory that ast-grep ran in. Of nested matches the outer one wins.",
		Example: "  ast-grep run -p 'console.log($A)' -r 'log.info($A)' --json | wvbatch plan ast-grep | wvbatch apply",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return shared.emitFrom(cmd, args, astgrep.Draft) },
	}
}
