package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"wvbatch/internal/produce"
	"wvbatch/internal/report"
	"wvbatch/internal/safetext"
)

var errPlanInterrupted = errors.New("interrupted before planning was done")

// planOptions are the flags of every producer.
type planOptions struct {
	root         string
	allowPartial bool
}

func newPlanCommand() *cobra.Command {
	var shared planOptions
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Make plans from a search, a checkout or another tool's output",
		Long: "Each of these commands reads a checkout, changes nothing in it, and writes JSONL for check\n" +
			"or apply. Whatever a plan leaves out is listed in it and on standard error.\n\n" +
			"Exit status: 0 with a plan, 1 if there is nothing to change or a plan cannot be made,\n" +
			"2 for wrong usage or input that cannot be opened.",
		Example: "  wvbatch plan replace --literal oldName --word --with newName | wvbatch check --diff",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageErrorf("name a source of changes; see wvbatch plan --help")
		},
	}
	flags := cmd.PersistentFlags()
	flags.StringVar(&shared.root, "root", ".", "the `DIR` that the plan's paths start from")
	_ = cmd.MarkPersistentFlagDirname("root") // fails only for a flag that is not there
	flags.BoolVar(&shared.allowPartial, "allow-partial", false, "leave out the changes that a plan cannot express, instead of failing")
	cmd.AddCommand(
		newPlanReplaceCommand(&shared),
		newPlanGitCommand(&shared),
		newPlanDiffCommand(&shared),
		newPlanAstGrepCommand(&shared),
		newPlanSarifCommand(&shared),
		newPlanLSPCommand(&shared),
		newPlanRenameCommand(&shared),
	)
	return cmd
}

func (o *planOptions) openRoot() (*produce.Tree, error) {
	if o.root == "" {
		return nil, errEmptyRoot
	}
	return produce.OpenTree(o.root)
}

// emit prints the plan that build makes for --root.
func (o *planOptions) emit(cmd *cobra.Command, build func(*produce.Tree) (*produce.Result, error)) error {
	tree, err := o.openRoot()
	if err != nil {
		return err
	}
	result, err := build(tree)
	if cmd.Context().Err() != nil {
		err = errPlanInterrupted
	}
	if err == nil {
		_, err = cmd.OutOrStdout().Write(append(result.JSON, '\n'))
	}
	if err != nil {
		return &exitError{exitFailed, err}
	}
	describePlan(cmd.ErrOrStderr(), "", result)
	return nil
}

// emitFrom is emit for a producer that converts the output of a tool.
func (o *planOptions) emitFrom(cmd *cobra.Command, args []string, convert func(*produce.Tree, []byte) (*produce.Draft, error)) error {
	output, err := readToolOutput(cmd, args)
	if err != nil {
		return err
	}
	return o.emit(cmd, func(tree *produce.Tree) (*produce.Result, error) { return o.finish(convert(tree, output)) })
}

func (o *planOptions) finish(draft *produce.Draft, err error) (*produce.Result, error) {
	if err != nil {
		return nil, err
	}
	return draft.Finish(o.allowPartial)
}

// describePlan says what a plan holds and what it leaves out.
func describePlan(stderr io.Writer, lead string, result *produce.Result) {
	lead = safetext.Line(lead)
	fmt.Fprintf(stderr, "%splanned %s with %s\n", lead,
		report.Count(len(result.Plan.Operations), "operation"), report.Count(result.Edits, "edit"))
	if count := len(result.Omissions); count > 0 {
		fmt.Fprintf(stderr, "%sPARTIAL: %d not modified:%s\n", lead, count, produce.List(result.Omissions))
	}
	if count := len(result.Doubts); count > 0 {
		fmt.Fprintf(stderr, "%sPARTIAL: %d uncertain:%s\n", lead, count, produce.List(result.Doubts))
	}
}

// readToolOutput reads a producer's optional FILE argument, or standard input.
func readToolOutput(cmd *cobra.Command, args []string) ([]byte, error) {
	if len(args) == 0 && stdinIsTerminal() {
		return nil, usageErrorf("no input: name a file, or pipe the tool's output in; see %s --help", cmd.CommandPath())
	}
	var data []byte
	done := make(chan error, 1)
	// A read cannot be cancelled, so an interrupt leaves it behind.
	go func() {
		var err error
		if len(args) == 0 || args[0] == "-" {
			data, err = io.ReadAll(cmd.InOrStdin())
		} else {
			data, err = os.ReadFile(args[0])
		}
		done <- err
	}()
	select {
	case <-cmd.Context().Done():
		return nil, errPlanInterrupted
	case err := <-done:
		if err != nil {
			return nil, fmt.Errorf("the input cannot be opened: %w", err)
		}
		return produce.Unwrap(data)
	}
}
