package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/scheduler/rootwork"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

type undoListOptions struct {
	limitFlags
	root  string
	roots rootsFlag
	json  bool
}

func newUndoListCommand() *cobra.Command {
	var o undoListOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Show the transactions that can be undone, newest first, and the space that they take",
		Example: "  wvbatch undo list --root repos/billing\n  wvbatch undo list --root repos --roots '*'",
		Args:    cobra.NoArgs,
		RunE:    o.run,
	}
	o.register(cmd)
	cmd.Flags().StringVar(&o.root, "root", ".", "the `DIR` whose receipts to list")
	o.roots.register(cmd, "list the receipts of")
	cmd.Flags().BoolVar(&o.json, "json", false, "write JSON Lines")
	return cmd
}

type receiptLine struct {
	Root         string      `json:"root,omitempty"` // with --roots
	UndoID       string      `json:"undoId"`
	Fingerprint  string      `json:"fingerprint,omitempty"`
	Operation    string      `json:"operation,omitempty"`
	CreatedAt    string      `json:"createdAt,omitempty"`
	Paths        int         `json:"paths"`
	Bytes        int64       `json:"bytes"`
	BeforeDigest string      `json:"beforeDigest,omitempty"`
	AfterDigest  string      `json:"afterDigest,omitempty"`
	Error        *plan.Error `json:"error,omitempty"`
}

// usageLine has the totals of all roots, and the limits of each.
type usageLine struct {
	SchemaVersion string `json:"schemaVersion"`
	Roots         int    `json:"roots,omitempty"` // with --roots
	Receipts      int    `json:"receipts"`
	MaxReceipts   int64  `json:"maxReceipts"`
	Bytes         int64  `json:"bytes"`
	MaxBytes      int64  `json:"maxBytes"`
}

type receiptList struct {
	lines    []receiptLine
	usage    usageLine
	problems []error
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
	roots, err := o.roots.tasks(o.root)
	if err != nil {
		return err
	}
	list := receiptList{usage: usageLine{
		SchemaVersion: "wvbatch.undo-list.v1", Roots: len(roots), MaxReceipts: limits.Get(plan.MaxUndoReceipts), MaxBytes: limits.Get(plan.MaxUndoBytes),
	}}
	for _, root := range roots {
		if err := list.add(cmd.Context(), engine, root); err != nil {
			list.problems = append(list.problems, fmt.Errorf("%s: %w", root.Root, err))
		}
	}
	if roots == nil {
		if err := list.add(cmd.Context(), engine, scheduler.Task{Dir: o.root}); err != nil {
			return listingFailed(err)
		}
		if warning := rootwork.RootsInside(o.root, nil); warning != "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "wvbatch: warning: this is only %s itself; %s\n", words.Quote(o.root), warning)
		}
	}
	write := list.writeTable
	if o.json {
		write = list.writeJSON
	}
	return listingFailed(append(list.problems, write(cmd.OutOrStdout()))...)
}

func listingFailed(problems ...error) error {
	all := errors.Join(problems...)
	if all == nil {
		return nil
	}
	for _, err := range problems {
		if problem, ok := errors.AsType[*plan.Error](err); ok && problem.RecoveryRequired {
			return &exitError{exitRecovery, all}
		}
	}
	return &exitError{exitFailed, all}
}

func (l *receiptList) add(ctx context.Context, engine *commit.Engine, root scheduler.Task) error {
	if root.Error != nil {
		return root.Error
	}
	receipts, err := engine.UndoList(ctx, root.Dir)
	for _, r := range receipts {
		line := receiptLine{
			Root: root.Root, UndoID: r.ID, Fingerprint: r.Fingerprint, Operation: r.Label,
			Paths: r.Paths, Bytes: r.Bytes, BeforeDigest: r.BeforeDigest, AfterDigest: r.AfterDigest,
		}
		if errors.As(r.Err, &line.Error) {
			l.problems = append(l.problems, r.Err)
		} else {
			line.CreatedAt = r.Created.Format(time.RFC3339)
		}
		l.lines = append(l.lines, line)
		l.usage.Receipts++
		l.usage.Bytes += r.Bytes
	}
	return err
}

func (l *receiptList) writeJSON(w io.Writer) error {
	for _, line := range l.lines {
		if err := report.WriteLine(w, "receipt", line); err != nil {
			return err
		}
	}
	return report.WriteLine(w, "summary", l.usage)
}

func (l *receiptList) writeTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	usage := l.usage
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	row := func(root, format string, args ...any) {
		if usage.Roots > 0 {
			fmt.Fprint(table, words.Line(root), "\t")
		}
		fmt.Fprintf(table, format, args...)
	}
	if len(l.lines) > 0 {
		row("ROOT", "ID\tCREATED\tPATHS\tSIZE\tOPERATION\n")
	}
	for _, line := range l.lines {
		if line.Error != nil {
			line.Operation = string(line.Error.Code)
		}
		row(line.Root, "%s\t%s\t%d\t%s\t%s\n", line.UndoID, line.CreatedAt, line.Paths, size(line.Bytes), words.Line(line.Operation))
	}
	if usage.Roots > 0 {
		fmt.Fprintf(table, "%s in %s, %s\n", report.Count(usage.Receipts, "receipt"), report.Count(usage.Roots, "root"), size(usage.Bytes))
	} else {
		fmt.Fprintf(table, "%d of %d receipts, %s of %s\n", usage.Receipts, usage.MaxReceipts, size(usage.Bytes), size(usage.MaxBytes))
	}
	return table.Flush()
}
