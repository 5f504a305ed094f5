package main

import (
	"errors"

	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/batch"
	"wvbatch/internal/report"
)

func newUndoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "undo",
		Short:   "List, take back or discard the commits of apply --keep-undo",
		Example: "  wvbatch undo list --root repos/billing\n  wvbatch undo rollback --root repos --report applied.jsonl",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageErrorf("undo needs list, rollback or discard; see wvbatch undo --help")
		},
	}
	rollback := &undoOptions{action: func(engine *commit.Engine, _ bool) batch.Action { return batch.Rollback(engine) }}
	discard := &undoOptions{action: batch.Discard}
	cmd.AddCommand(
		newUndoListCommand(),
		rollback.command("rollback", "Take a retained commit back, if its files have not changed since"),
		discard.command("discard", "Delete a retained commit's backups, and keep its changes"),
	)
	return cmd
}

type undoOptions struct {
	runFlags
	report string
	action func(engine *commit.Engine, wholeRun bool) batch.Action
}

func (o *undoOptions) command(name, short string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name + " (ID | --report REPORT)",
		Short: short,
		Example: "  wvbatch undo " + name + " --root repos/billing 000001-9f2c41d7\n" +
			"  wvbatch undo " + name + " --root repos --report applied.jsonl",
		RunE: o.run,
	}
	o.register(cmd)
	cmd.Flags().StringVar(&o.report, "report", "", "act on every commit in this `REPORT` of apply --json, newest first")
	return cmd
}

func (o *undoOptions) run(cmd *cobra.Command, args []string) error {
	engine, err := o.engine(cmd)
	if err != nil {
		return err
	}
	wholeRun := cmd.Flags().Changed("report")
	if len(args) > 1 || wholeRun == (len(args) == 1) {
		return usageErrorf("give one ID from wvbatch undo list, or --report; see %s --help", cmd.CommandPath())
	}
	if !wholeRun {
		task := o.task(".")
		task.UndoID = args[0]
		return runTasks(cmd, &o.runFlags, []batch.Task{task}, o.action(engine, false))
	}
	reports, err := readFlagFile("--report", o.report, report.Read)
	if err != nil {
		return err
	}
	var results []*report.Result
	cutShort := false
	for _, r := range reports {
		results, cutShort = append(results, r.Results...), cutShort || r.Summary == nil
	}
	tasks := batch.UndoTasks(o.root, results)
	if len(tasks) == 0 {
		return usageErrorf("--report %s names no commit; give the report of apply --keep-undo --json", o.report)
	}
	if err := runTasks(cmd, &o.runFlags, tasks, o.action(engine, true)); err != nil || !cutShort {
		return err
	}
	return &exitError{exitFailed, errors.New("the report is cut short, so the run may have made more commits; see wvbatch undo list, or apply again and use that report")}
}
