package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/report"
	"wvbatch/internal/safetext"
	"wvbatch/plan"
)

type undoListOptions struct {
	limitFlags
	root string
	json bool
}

func newUndoListCommand() *cobra.Command {
	var o undoListOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Show a root's retained commits, newest first, and the room that they take",
		Example: "  wvbatch undo list --root repos/billing",
		Args:    cobra.NoArgs,
		RunE:    o.run,
	}
	o.register(cmd)
	cmd.Flags().StringVar(&o.root, "root", ".", "the `DIR` whose commits to list")
	cmd.Flags().BoolVar(&o.json, "json", false, "write JSON Lines")
	return cmd
}

type receiptLine struct {
	UndoID      string      `json:"undoId"`
	Fingerprint string      `json:"fingerprint,omitempty"`
	Operation   string      `json:"operation,omitempty"`
	CreatedAt   string      `json:"createdAt,omitempty"`
	Paths       int         `json:"paths"`
	Bytes       int64       `json:"bytes"`
	Error       *plan.Error `json:"error,omitempty"`
}

type usageLine struct {
	SchemaVersion string `json:"schemaVersion"`
	Receipts      int    `json:"receipts"`
	MaxReceipts   int64  `json:"maxReceipts"`
	Bytes         int64  `json:"bytes"`
	MaxBytes      int64  `json:"maxBytes"`
}

func (o *undoListOptions) run(cmd *cobra.Command, _ []string) error {
	limits, err := o.limits()
	if err != nil {
		return err
	}
	engine, err := commit.New(commit.Options{})
	if err != nil {
		return err
	}
	receipts, err := engine.UndoList(cmd.Context(), o.root)
	if problem, ok := errors.AsType[*plan.Error](err); ok && problem.RecoveryRequired {
		return &exitError{exitRecovery, err}
	} else if err != nil {
		return &exitError{exitFailed, err}
	}
	usage := usageLine{"wvbatch.undo-list.v1", len(receipts), limits.Get(plan.MaxUndoReceipts), 0, limits.Get(plan.MaxUndoBytes)}
	var lines []receiptLine
	var damaged error
	for _, r := range receipts {
		line := receiptLine{UndoID: r.ID, Fingerprint: r.Fingerprint, Operation: r.Label, Paths: r.Paths, Bytes: r.Bytes}
		if !errors.As(r.Err, &line.Error) {
			line.CreatedAt = r.Created.Format(time.RFC3339)
		}
		lines, damaged = append(lines, line), errors.Join(damaged, r.Err)
		usage.Bytes += r.Bytes
	}
	write := writeReceiptTable
	if o.json {
		write = writeReceiptJSON
	}
	if err := errors.Join(write(cmd.OutOrStdout(), lines, usage), damaged); err != nil {
		return &exitError{exitFailed, err}
	}
	return nil
}

func writeReceiptJSON(w io.Writer, lines []receiptLine, usage usageLine) error {
	for _, line := range lines {
		if err := report.WriteLine(w, "receipt", line); err != nil {
			return err
		}
	}
	return report.WriteLine(w, "summary", usage)
}

func writeReceiptTable(w io.Writer, lines []receiptLine, usage usageLine) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(lines) > 0 {
		fmt.Fprintln(table, "ID\tCREATED\tPATHS\tSIZE\tOPERATION")
	}
	for _, line := range lines {
		if line.Error != nil {
			line.Operation = string(line.Error.Code)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", line.UndoID, line.CreatedAt, line.Paths, humanize.IBytes(uint64(line.Bytes)), safetext.Line(line.Operation))
	}
	fmt.Fprintf(table, "%d of %d commits, %s of %s\n", usage.Receipts, usage.MaxReceipts, humanize.IBytes(uint64(usage.Bytes)), humanize.IBytes(uint64(usage.MaxBytes)))
	return table.Flush()
}
