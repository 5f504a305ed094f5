package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/scheduler/rootwork"
)

func newUndoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "undo",
		Short:   "List, roll back or discard the transactions of apply --keep-undo",
		Example: "  wvbatch undo list --root repos/billing\n  wvbatch undo rollback --root repos --report applied.jsonl",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageErrorf("undo needs list, rollback or discard; see wvbatch undo --help")
		},
	}
	cmd.AddCommand(newUndoListCommand(), newUndoRollbackCommand(), newUndoDiscardCommand())
	return cmd
}

func newUndoRollbackCommand() *cobra.Command {
	o := undoOptions{work: rootwork.Rollback, choices: "one ID from wvbatch undo list, or --report"}
	cmd := &cobra.Command{
		Use:   "rollback (ID | --report REPORT)",
		Short: "Restore the files that a transaction changed",
		Long: "Rollback restores the files of one transaction, or of all in a report, newest first. If a\n" +
			"file has changed since, that transaction and the older ones of its root stay as they are.\n" +
			"With --report it is safe to run again.",
		Example: "  wvbatch undo rollback --root repos/billing 000001-9f2c41d7\n" +
			"  wvbatch undo rollback --root repos --report applied.jsonl",
	}
	o.register(cmd, "roll back only in")
	return cmd
}

func newUndoDiscardCommand() *cobra.Command {
	o := undoOptions{work: rootwork.Discard, takesAll: true, choices: "one ID from wvbatch undo list, --report, or --roots"}
	cmd := &cobra.Command{
		Use:   "discard (ID | --report REPORT | --roots GLOB)",
		Short: "Delete a transaction's backups, and keep its changes",
		Long: "Discard frees the space that backups take, after which their transactions cannot be undone.\n" +
			"With --roots and neither ID nor --report, it discards every backup in those roots.",
		Example: "  wvbatch undo discard --root repos/billing 000001-9f2c41d7\n" +
			"  wvbatch undo discard --root repos --report applied.jsonl\n" +
			"  wvbatch undo discard --root repos --roots '*'",
	}
	o.register(cmd, "discard in")
	return cmd
}

type undoOptions struct {
	runFlags
	roots  rootsFlag
	report string

	work     func(engine *commit.Engine, many bool) scheduler.Work
	takesAll bool // --roots alone means every receipt
	choices  string
}

func (o *undoOptions) register(cmd *cobra.Command, rootsAction string) {
	cmd.RunE = o.run
	o.runFlags.register(cmd)
	o.roots.register(cmd, rootsAction)
	cmd.Flags().StringVar(&o.report, "report", "", "take every transaction in this `REPORT` of apply --keep-undo --json, newest first")
}

func (o *undoOptions) run(cmd *cobra.Command, ids []string) error {
	engine, err := o.engine(cmd)
	if err != nil {
		return err
	}
	roots, err := o.roots.tasks(o.root)
	byReport := cmd.Flags().Changed("report")
	hasOneID := len(ids) == 1 && ids[0] != ""
	meansAllReceipts := len(ids) == 0 && roots != nil && o.takesAll
	switch {
	case err != nil:
		return err
	case byReport && len(ids) == 0:
		return o.runReport(cmd, engine, roots)
	case byReport, !hasOneID && !meansAllReceipts:
		return usageErrorf("give %s; see %s --help", o.choices, cmd.CommandPath())
	case roots == nil:
		task := namedTask(o.root, ".")
		task.UndoID = ids[0]
		return runTasks(cmd, &o.runFlags, []scheduler.Task{task}, o.work(engine, false))
	case meansAllReceipts:
		return runTasks(cmd, &o.runFlags, rootwork.ReceiptTasks(cmd.Context(), engine, roots, ""), o.work(engine, true))
	}
	tasks := rootwork.ReceiptTasks(cmd.Context(), engine, roots, ids[0])
	if !slices.ContainsFunc(tasks, func(t scheduler.Task) bool { return t.Status != report.Clean }) {
		return &exitError{exitFailed, errors.New("none of the roots has a receipt with this ID; see wvbatch undo list")}
	}
	return runTasks(cmd, &o.runFlags, tasks, o.work(engine, false))
}
