package main

import (
	"github.com/spf13/cobra"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/sarif"
)

type planSarifOptions struct {
	*planOptions
	columnKind string
}

func newPlanSarifCommand(shared *planOptions) *cobra.Command {
	o := planSarifOptions{planOptions: shared}
	cmd := &cobra.Command{
		Use:   "sarif [FILE]",
		Short: "Plan the fixes in a SARIF 2.1 log",
		Long: "Reads a log from FILE or standard input, and takes the first fix of each result that is not\n" +
			"suppressed. A result without a fix, or whose fix overlaps an earlier one, is listed as not modified.",
		Example: "  ruff check --select F401 --output-format sarif | wvbatch plan sarif | wvbatch check --diff",
		Args:    cobra.MaximumNArgs(1),
		RunE:    o.run,
	}
	optionalChoiceFlag(cmd, &o.columnKind, "column-kind", "the unit of columns where the log does not say", string(sarif.UTF16), string(sarif.CodePoints))
	return cmd
}

func (o *planSarifOptions) run(cmd *cobra.Command, args []string) error {
	return o.emitFrom(cmd, args, func(tree *produce.Tree, log []byte) (*produce.Draft, error) {
		return sarif.Draft(tree, log, sarif.Unit(o.columnKind))
	})
}
