package main

import "github.com/spf13/cobra"

func newValidateCommand() *cobra.Command {
	var flags streamFlags
	cmd := &cobra.Command{
		Use:   "validate [FILE...]",
		Short: "Give each record a verdict and a fingerprint",
		Long:  "Validate reads plans and jobs from the files, or from standard input, and holds each to\nthe plan format. It opens no root.",
		Example: "  wvbatch validate plans.jsonl\n" +
			"  wvbatch validate --profile planner --json plans.jsonl",
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := flags.batchOptions(cmd)
			if err != nil {
				return err
			}
			return runStream(cmd, args, &flags, options, false)
		},
	}
	flags.register(cmd)
	return cmd
}
