package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/codemod"
	"wvbatch/internal/report"
	"wvbatch/internal/ui/words"
)

type planExecOptions struct {
	planRootsOptions
	codemod codemod.Options
	logs    string
	stderr  io.Writer
}

func newPlanExecCommand(shared *planOptions) *cobra.Command {
	o := planExecOptions{planRootsOptions: planRootsOptions{planOptions: shared}}
	cmd := &cobra.Command{
		Use:   "exec --run CMD",
		Short: "Run any codemod in a scratch copy, and plan what it changed",
		Long: "Copies the root to a temporary directory, runs CMD there in the shell, and plans the\n" +
			"difference. The copy has your uncommitted work, but not the files that git ignores. The\n" +
			"command may edit, move, delete and commit. The root itself stays as it is.",
		Example: "  wvbatch plan exec --run 'go fix ./...' --run 'gofmt -w .' | wvbatch check --diff\n" +
			"  wvbatch plan exec --run 'ruff check --fix-only' --roots 'repos/*' --allow-empty | wvbatch apply",
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.codemod.Commands, "run", nil, "the shell command `CMD` that makes the change (repeatable: all steps become one plan)")
	flags.DurationVar(&o.codemod.Timeout, "timeout", 0, "fail a root if one command runs longer than `DURATION` (default: no limit)")
	flags.StringVar(&o.logs, "logs", "", "keep each root's output in `DIR`/ROOT.log")
	flags.BoolVar(&o.codemod.AllowDeleteAll, "allow-delete-all", false, "accept a change that deletes every file of a checkout")
	_ = cmd.MarkFlagDirname("logs") // fails only for a flag that is not there
	o.addTo(cmd)
	return cmd
}

func (o *planExecOptions) run(cmd *cobra.Command, _ []string) error {
	switch {
	case len(o.codemod.Commands) == 0:
		return usageErrorf("give the command with --run; see %s --help", cmd.CommandPath())
	case slices.ContainsFunc(o.codemod.Commands, isBlank):
		return usageErrorf("--run is empty; give a command")
	case o.codemod.Timeout < 0:
		return usageErrorf("--timeout must not be negative")
	case cmd.Flags().Changed("logs"):
		if err := os.MkdirAll(o.logs, 0o777); err != nil {
			return usageErrorf("--logs: %w", err)
		}
	}
	o.stderr = cmd.ErrOrStderr()
	return o.emitEachNamed(cmd, o.draft)
}

func (o *planExecOptions) draft(ctx context.Context, root string, tree *produce.Tree) (*produce.Draft, error) {
	options := o.codemod
	options.Name = root
	lead := strings.TrimPrefix(root+": ", ".: ")
	options.TellIgnored = func(names []string) { fmt.Fprintln(o.stderr, words.Line(lead+report.DescribeIgnored(names))) }
	if o.logs != "" {
		if root == "." {
			root = filepath.Base(tree.Dir())
		}
		log, err := createLog(filepath.Join(o.logs, root+".log"))
		if err != nil {
			return nil, fmt.Errorf("--logs: %w", err)
		}
		defer log.Close()
		options.Log = log
	}
	return codemod.Draft(ctx, tree, options)
}

func createLog(name string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return nil, err
	}
	return os.Create(name)
}
