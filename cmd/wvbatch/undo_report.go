package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/scheduler/rootwork"
	"wvbatch/internal/ui/words"
)

// runReport takes the transactions of a report, in the given roots if there are any.
func (o *undoOptions) runReport(cmd *cobra.Command, engine *commit.Engine, roots []scheduler.Task) error {
	const advice = "give the report of apply --keep-undo --json"
	reports, err := readFlagFile("--report", o.report, report.Skim)
	if err != nil {
		return err
	}
	var results []*report.Result
	for _, r := range reports {
		// A merge of reports that were all cut short names no command.
		if s := r.Summary; s != nil && s.Command != "apply" && s.Command != "" {
			return usageErrorf("--report %s is a report of %s; %s", o.report, words.Quote(s.Command), advice)
		}
		results = append(results, r.Results...)
	}
	wanted := map[string]bool{}
	for _, root := range roots {
		wanted[root.Dir] = true
	}
	unwanted := func(t scheduler.Task) bool { return roots != nil && !wanted[t.Dir] }
	tasks := rootwork.UndoTasks(o.root, results)
	unchanged := rootwork.UnchangedRoots(o.root, results)
	if len(tasks)+len(unchanged) == 0 {
		return usageErrorf("--report %s names no transaction; %s", o.report, advice)
	}
	tasks = slices.DeleteFunc(tasks, unwanted)
	unchanged = slices.DeleteFunc(unchanged, unwanted)
	if len(tasks)+len(unchanged) == 0 {
		return usageErrorf("--report %s names no transaction in the roots of --roots; use the same --root as for apply", o.report)
	}
	err = runTasks(cmd, &o.runFlags, tasks, o.work(engine, true))

	// When a pipeline is run again, the roots that it finished before are unchanged.
	left := slices.DeleteFunc(unchanged, func(t scheduler.Task) bool {
		receipts, _ := engine.UndoList(cmd.Context(), t.Dir)
		return len(receipts) == 0
	})
	if len(left) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "wvbatch: warning: there are receipts in %s that the report calls unchanged, such as %s; if an earlier attempt made them, use its report too, or see wvbatch undo list\n",
			report.Count(len(left), "root"), words.Quote(left[0].Root))
	}
	if err != nil || !report.MayLackResults(reports) {
		return err
	}
	return &exitError{exitFailed, errors.New("the report is cut short, so the run may have made more transactions; see wvbatch undo list, or apply the same plans again and use that report")}
}
