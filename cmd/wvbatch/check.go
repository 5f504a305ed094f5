package main

import (
	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/batch"
)

type checkOptions struct {
	streamFlags
	diff bool
}

func newCheckCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check [FILE...]",
		Short: "Predict what apply would do, and write nothing",
		Long: "Check verifies all that apply would, also where a plan builds on an earlier one. It writes\n" +
			"nothing in any root, not even a lock.",
		Example: "  wvbatch check --root repos --diff plans.jsonl\n" +
			"  wvbatch check --root repos --json plans.jsonl > reviewed.jsonl",
		RunE: o.run,
	}
	o.register(cmd)
	cmd.Flags().BoolVar(&o.diff, "diff", false, "print the changes as a diff for git apply in --root, and the report to standard error")
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, args []string) error {
	options, err := o.batchOptions(cmd)
	if err != nil {
		return err
	}
	engine, err := commit.New(commit.Options{Limits: options.Validate.Limits, Workers: o.workers})
	if err != nil {
		return err
	}
	preview := engine.NewPreview()
	defer preview.Close()
	options.Action = batch.Check(preview, o.root, o.files, o.diff)
	return runStream(cmd, args, &o.streamFlags, options, o.diff)
}
