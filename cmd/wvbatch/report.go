package main

import (
	"io"

	"github.com/spf13/cobra"

	"wvbatch/internal/report"
)

type reportOptions struct {
	format string
	json   bool
}

var reportFormats = map[string]func(*report.Report, io.Writer) error{
	"text":     func(r *report.Report, w io.Writer) error { return r.Print(report.NewText(w, report.TextOptions{})) },
	"json":     func(r *report.Report, w io.Writer) error { return r.Print(report.NewJSON(w)) },
	"markdown": (*report.Report).WriteMarkdown,
	"junit":    (*report.Report).WriteJUnit,
}

func newReportCommand() *cobra.Command {
	var options reportOptions
	cmd := &cobra.Command{
		Use:   "report [REPORT...]",
		Short: "Merge the reports of one run's shards",
		Long: "Merge the --json reports of one run's shards into one, in input order, or show a\n" +
			"single report in another format. With no REPORT, or -, it reads standard input.\n\n" +
			"The exit status is 1 if a record failed or was skipped, or if a shard is missing,\n" +
			"repeated, cut short, interrupted or from other input. The report says which.",
		Example: "  wvbatch report shard-*.jsonl\n" +
			"  wvbatch report --format markdown shard-*.jsonl >> \"$GITHUB_STEP_SUMMARY\"",
		RunE: options.run,
	}
	choiceFlag(cmd, &options.format, "format", "the form of the output", "text", "json", "markdown", "junit")
	cmd.Flags().BoolVar(&options.json, "json", false, "the same as --format json")
	return cmd
}

func (o *reportOptions) run(cmd *cobra.Command, names []string) error {
	if o.json {
		if cmd.Flags().Changed("format") && o.format != "json" {
			return usageErrorf("give --json or --format %s, not both", o.format)
		}
		o.format = "json"
	}
	if len(names) == 0 {
		if stdinIsTerminal() {
			return usageErrorf("no input: name the reports to merge, or pipe them in; see %s --help", cmd.CommandPath())
		}
		names = []string{"-"}
	}
	reports, err := report.ReadFiles(names, cmd.InOrStdin())
	if err != nil {
		return err
	}
	merged := report.Merge(reports)
	if err := reportFormats[o.format](merged, cmd.OutOrStdout()); err != nil || merged.Summary.Failed() {
		return &exitError{exitFailed, err}
	}
	return nil
}
