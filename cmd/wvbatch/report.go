package main

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wvbatch/internal/report"
	"wvbatch/internal/report/junit"
	"wvbatch/internal/report/markdown"
	"wvbatch/internal/report/text"
	"wvbatch/internal/review"
	"wvbatch/internal/review/decision"
	"wvbatch/internal/review/page"
)

type reportOptions struct {
	format string
	json   bool
	latest bool

	decisionFiles []string
	decisions     *decision.Set
}

// reportFormat reads the diffs and the lists of files only if it shows them.
type reportFormat struct {
	read  func(names []string, stdin io.Reader) ([]*report.Report, error)
	write func(io.Writer, *report.Report) error
}

func (o *reportOptions) formats() map[string]reportFormat {
	return map[string]reportFormat{
		"text":     {report.ReadFiles, func(w io.Writer, r *report.Report) error { return r.Print(text.New(w, text.Options{})) }},
		"json":     {report.ReadFiles, func(w io.Writer, r *report.Report) error { return r.Print(report.NewJSON(w)) }},
		"markdown": {report.SkimFiles, markdown.Write},
		"html":     {report.ReadFiles, o.writePage},
		"junit":    {report.SkimFiles, junit.Write},
	}
}

func (o *reportOptions) writePage(w io.Writer, r *report.Report) error {
	run := review.OfReport(r)
	if next := r.Summary.Next; isSafeToSuggest(next) {
		run.Next = commandLine{name: next[0]}.with(next[1:]...).String()
	}
	return page.Write(w, run, cmp.Or(o.decisions, run.Decisions()))
}

// isSafeToSuggest keeps a report, which may be anyone's, from having people paste a command
// that runs another. apply runs its --verify, while publish only compares that.
func isSafeToSuggest(arguments []string) bool {
	if len(arguments) < 2 {
		return false
	}
	isVerifyFlag := func(argument string) bool { return strings.HasPrefix(argument, "--verify") }
	if arguments[0] == "apply" {
		return !slices.ContainsFunc(arguments, isVerifyFlag)
	}
	return arguments[0] == "publish"
}

func newReportCommand() *cobra.Command {
	options := reportOptions{format: "text"}
	cmd := &cobra.Command{
		Use:   "report [REPORT...]",
		Short: "Merge reports, or show one as text, Markdown, JUnit or a review page",
		Long: "Report reads the --json reports of one run, from the files or from standard input, and\n" +
			"writes them as one. They may be its shards, or a run and then its retries, oldest first.\n\n" +
			"It fails if any record failed or was skipped, or if a shard is missing, repeated, cut short,\n" +
			"interrupted or from other input. The output says which.",
		Example: "  wvbatch report shard-*.jsonl\n" +
			"  wvbatch report --format html run.jsonl retry.jsonl > review.html\n" +
			"  wvbatch report --format markdown shard-*.jsonl >> \"$GITHUB_STEP_SUMMARY\"",
		RunE: options.run,
	}
	optionalChoiceFlag(cmd, &options.format, "format", "the form of the output", slices.Sorted(maps.Keys(options.formats()))...)
	cmd.Flags().BoolVar(&options.json, "json", false, "the same as --format json")
	cmd.Flags().BoolVar(&options.latest, "latest", false, "join a run with its retries; implied for reports of run and publish")
	cmd.Flags().StringArrayVar(&options.decisionFiles, "decisions", nil, "start the review page from the decisions in `FILE`, which a page or wvbatch review has saved (repeatable)")
	return cmd
}

func (o *reportOptions) run(cmd *cobra.Command, args []string) error {
	if o.json {
		if cmd.Flags().Changed("format") && o.format != "json" {
			return usageErrorf("give --json or --format %s, not both", o.format)
		}
		o.format = "json"
	}
	names, err := reportNames(cmd, args, "no input: name the reports to merge, or pipe them in")
	if err != nil {
		return err
	}
	if len(o.decisionFiles) > 0 && o.format != "html" {
		return usageErrorf("--decisions needs --format html")
	}
	o.decisions, err = readDecisions(cmd.Context(), "--decisions", o.decisionFiles)
	if err != nil {
		return err
	}
	format := o.formats()[o.format]
	reports, err := format.read(names, cmd.InOrStdin())
	if err != nil {
		return err
	}
	merge := report.Merge
	if o.latest {
		merge = report.Latest
	}
	merged := merge(reports)
	merged.Summary.Next = report.NextOf(reports, merged)
	if err := format.write(cmd.OutOrStdout(), merged); err != nil || merged.Summary.Failed() {
		return &exitError{exitFailed, err}
	}
	return nil
}
