package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"wvbatch/internal/input"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/roots"
	"wvbatch/internal/report"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

var errPlanInterrupted = errors.New("interrupted before planning was done")

// planOptions are the flags of every producer.
type planOptions struct {
	limitFlags
	root                                    string
	allowPartial, allowEmpty, weavatrixOnly bool
}

func newPlanCommand() *cobra.Command {
	var shared planOptions
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Make plans from a codemod, a search, a checkout or another tool's output",
		Long: "Each of these commands reads a root, changes nothing in it, and writes JSON Lines for check\n" +
			"or apply. Whatever a plan leaves out is listed in it and on standard error.\n" +
			"Finding nothing to change is a failure, unless you give --allow-empty.",
		Example: "  wvbatch plan exec --run 'go fix ./...' | wvbatch check --diff\n" +
			"  wvbatch plan replace --literal oldName --word --with newName | wvbatch apply",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageErrorf("name a source of changes; see wvbatch plan --help")
		},
	}
	flags := cmd.PersistentFlags()
	flags.StringVar(&shared.root, "root", ".", "the `DIR` that the plan's paths start from")
	_ = cmd.MarkPersistentFlagDirname("root") // fails only for a flag that is not there
	flags.BoolVar(&shared.allowPartial, "allow-partial", false, "leave out the changes that a plan cannot express, instead of failing")
	flags.BoolVar(&shared.allowEmpty, "allow-empty", false, "succeed where there is nothing to change, and write a record that says so")
	flags.BoolVar(&shared.weavatrixOnly, "weavatrix-only", false, "refuse the changes that the Weavatrix plan format cannot hold")
	cmd.AddCommand(
		newPlanExecCommand(&shared),
		newPlanReplaceCommand(&shared),
		newPlanFilesCommand(&shared),
		newPlanGitCommand(&shared),
		newPlanDiffCommand(&shared),
		newPlanAstGrepCommand(&shared),
		newPlanSarifCommand(&shared),
		newPlanLSPCommand(&shared),
		newPlanRenameCommand(&shared),
	)
	for _, producer := range cmd.Commands() {
		shared.register(producer)
	}
	return cmd
}

// treeOptions checks the shared flags.
func (o *planOptions) treeOptions() (produce.Options, error) {
	if o.root == "" {
		return produce.Options{}, errEmptyRoot
	}
	limits, err := o.limits()
	return produce.Options{Limits: limits, WeavatrixOnly: o.weavatrixOnly}, err
}

// emit prints the plan that build makes for --root.
func (o *planOptions) emit(cmd *cobra.Command, build func(*produce.Tree) (*produce.Result, error)) error {
	options, err := o.treeOptions()
	if err != nil {
		return err
	}
	tree, err := produce.Open(o.root, options)
	if err != nil {
		return planFailure(err, exitUsage)
	}
	defer tree.Close()
	result, err := build(tree)
	switch out := cmd.OutOrStdout(); {
	case cmd.Context().Err() != nil:
		err = errPlanInterrupted
	case tree.Unsettled() != nil:
		err = tree.Unsettled()
	case err == nil:
		_, err = out.Write(append(result.JSON, '\n'))
		if err == nil {
			describePlan(cmd.ErrOrStderr(), "", result)
		}
	case o.allowEmpty && errors.Is(err, produce.ErrNothingToChange):
		fmt.Fprintln(cmd.ErrOrStderr(), words.Block(err.Error()))
		err = roots.Outcome{Err: err}.WriteRecord(out)
	case errors.Is(err, plan.ErrCommandFailed), errors.Is(err, plan.ErrSecretAdded):
		// The report at the end of the pipeline gets the code and the message too.
		err = errors.Join(err, roots.Outcome{Err: err}.WriteRecord(out))
	}
	return planFailure(err, exitFailed)
}

// planFailure gives an error its exit status.
func planFailure(err error, status int) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, plan.ErrRecoveryRequired) {
		status = exitRecovery
	}
	return &exitError{status, err}
}

// emitFrom is emit for a producer that converts the output of a tool.
func (o *planOptions) emitFrom(cmd *cobra.Command, args []string, convert func(*produce.Tree, []byte) (*produce.Draft, error)) error {
	output, err := readToolOutput(cmd, args)
	if err != nil {
		return err
	}
	return o.emit(cmd, func(tree *produce.Tree) (*produce.Result, error) {
		draft, err := convert(tree, output)
		return o.finish(cmd.Context(), tree, draft, err)
	})
}

func (o *planOptions) finish(ctx context.Context, tree *produce.Tree, draft *produce.Draft, err error) (*produce.Result, error) {
	if err == nil {
		err = draft.RequireCheckedOut(ctx)
	}
	if err == nil {
		err = draft.RefuseSecrets(ctx, tree)
	}
	if err != nil {
		return nil, err
	}
	return input.Interruptible(ctx, func() (*produce.Result, error) { return draft.Finish(o.allowPartial) })
}

// describePlan says what a plan holds and what it leaves out.
func describePlan(stderr io.Writer, lead string, result *produce.Result) {
	lead = words.Line(lead)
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
	name := input.Stdin
	if len(args) > 0 {
		name = args[0]
	}
	data, err := input.ReadFile(cmd.Context(), name)
	if cmd.Context().Err() != nil {
		return nil, errPlanInterrupted
	}
	if err != nil {
		return nil, fmt.Errorf("the input cannot be read: %w", err)
	}
	return data, nil
}
