package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/rename"
	"wvbatch/internal/ui/words"
)

type planRenameOptions struct {
	*planOptions
	server, at, to, entries string
	strings                 bool
	timeout                 time.Duration
}

func newPlanRenameCommand(shared *planOptions) *cobra.Command {
	o := planRenameOptions{planOptions: shared}
	cmd := &cobra.Command{
		Use:   "rename --server CMD (--at PATH:LINE:COL --to NEW | --entries FILE)",
		Short: "Plan renames and moves with a language server, and check its edits",
		Long: "Asks a language server for the edits, then searches the root for the old name. A place that\n" +
			"is left must be another symbol, or be in a comment, a string or a file of another language,\n" +
			"which makes the plan PARTIAL. Any other place is printed, and there is no plan without\n" +
			"--allow-partial. There is never a plan if the new name is taken or a file would not parse.\n\n" +
			"--entries takes JSON objects, which become one plan for the files as they are now:\n" +
			"  {\"at\":\"src/shop/cart.py:4:7\",\"to\":\"Basket\"}\n" +
			"  {\"from\":\"src/shop/cart.py\",\"to\":\"src/shop/basket.py\"}",
		Example: "  wvbatch plan rename --server gopls --at store/store.go:12:6 --to Repository | wvbatch apply --verify 'go vet ./...'\n" +
			"  wvbatch plan rename --server 'basedpyright-langserver --stdio' --entries renames.jsonl | wvbatch check --diff",
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.server, "server", "", "the `CMD` that serves LSP on standard input and output")
	flags.StringVar(&o.at, "at", "", "a `PATH:LINE:COL` in the old name: the path from --root, the numbers from 1")
	flags.StringVar(&o.to, "to", "", "the `NEW` name")
	flags.StringVar(&o.entries, "entries", "", "a `FILE` of renames and moves, or - for standard input")
	flags.BoolVar(&o.strings, "strings", false, "also rewrite the name in comments, strings and files of other languages")
	flags.DurationVar(&o.timeout, "timeout", 5*time.Minute, "the `DURATION` after which the whole run fails")
	return cmd
}

func (o *planRenameOptions) run(cmd *cobra.Command, _ []string) error {
	server, err := rename.SplitCommand(o.server)
	if err != nil {
		return usageErrorf("--server: %w", err)
	}
	if o.timeout <= 0 {
		return usageErrorf("--timeout must be more than 0")
	}
	entries, err := o.readEntries(cmd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(cmd.Context(), o.timeout, fmt.Errorf("the --timeout of %v has passed", o.timeout))
	defer cancel()
	return o.emit(cmd, func(tree *produce.Tree) (*produce.Result, error) {
		result, err := rename.Plan(ctx, tree, server, rename.Options{Entries: entries, Strings: o.strings, AllowPartial: o.allowPartial})
		if err != nil {
			return nil, err
		}
		for _, tally := range result.Tallies {
			fmt.Fprintln(cmd.ErrOrStderr(), words.Line(tally.String()))
		}
		switch result.Plan.SyntaxCheck {
		case rename.SyntaxIncomplete:
			fmt.Fprintln(cmd.ErrOrStderr(), "the syntax of some edited files could not be checked; use apply --verify")
		case rename.SyntaxNotRun:
			fmt.Fprintln(cmd.ErrOrStderr(), "the syntax of the result was not checked, since the server gives no diagnostics; use apply --verify")
		}
		return result.Result, nil
	})
}

func (o *planRenameOptions) readEntries(cmd *cobra.Command) ([]rename.Entry, error) {
	switch {
	case o.entries == "" && o.at != "" && o.to != "":
		entry := rename.Entry{At: o.at, To: o.to}
		return []rename.Entry{entry}, entry.Check()
	case o.entries == "" || o.at != "" || o.to != "":
		return nil, usageErrorf("give either --at and --to, or --entries")
	}
	data, err := readToolOutput(cmd, []string{o.entries})
	if err != nil {
		return nil, err
	}
	entries, err := rename.ReadEntries(data)
	if err != nil {
		return nil, usageErrorf("--entries: %w", err)
	}
	return entries, nil
}
