// Command wvbatch applies codemod migrations to many repositories, each as a
// crash-recoverable transaction.
package main

import (
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"wvbatch/internal/version"
)

func main() {
	// With a heap of a few megabytes the collector would run all the time. This
	// is never touched, so it only puts each collection off.
	ballast := make([]byte, 16<<20)
	status := run(os.Args[1:])
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

func run(args []string) int {
	ctx := watchSignals()
	root := newRootCommand()
	root.SetArgs(args)
	return exitStatus(ctx, root.ExecuteContext(ctx), root.ErrOrStderr())
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "wvbatch",
		Short: "Apply codemod migrations to many repositories, exactly and fast",
		Long: "wvbatch reads a stream of refactor plans and applies each to its repository as one\n" +
			"transaction: a repository is migrated or untouched, also after a crash.\n\n" + exitStatusHelp(),
		Example:       "  wvbatch plan replace --literal oldName --with newName --roots 'repos/*' | wvbatch apply",
		Version:       version.Number,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usageErrorf("%v; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		newValidateCommand(),
		newCanonCommand(),
		newCheckCommand(),
		newApplyCommand(),
		newRecoverCommand(),
		newUndoCommand(),
		newPlanCommand(),
		newReportCommand(),
		newCatalogCommand(),
	)
	addBuiltins(root)
	return root
}
