// Command wvbatch applies codemod migrations to many repositories, each as a
// crash-recoverable transaction.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"wvbatch/internal/version"
)

func main() {
	// Between collections the heap grows by half, plus half of the ballast, which is
	// never touched. Otherwise a small heap would be collected all the time, and a
	// large one would double.
	ballast := make([]byte, 32<<20)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	status := execute(os.Args[1:])
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

func execute(args []string) int {
	ctx := watchSignals()
	root := newRootCommand()
	root.SetArgs(args)
	return exitStatus(ctx, root.ExecuteContext(context.WithValue(ctx, argumentsKey{}, args)), root.ErrOrStderr())
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "wvbatch",
		Short: "Apply codemod migrations to many repositories, exactly and fast",
		Long: "wvbatch changes many repositories at once. Each is either fully changed or left as it was,\n" +
			"also after a crash, and running the same command again finishes the job.\n\n" +
			"Start with init and run for remotes, or with plan and apply for checkouts that you have.\n\n" + exitStatusHelp(),
		Example: "  wvbatch init migration.yaml\n" +
			"  wvbatch run -f migration.yaml --diff\n" +
			"  wvbatch plan replace --literal oldName --with newName --roots 'repos/*' | wvbatch apply",
		Version:       version.Number,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usageErrorf("%v; see %s --help", err, cmd.CommandPath())
	})
	addGroup(root, "From remotes to pull requests", newInitCommand(), newReposCommand(), newRunCommand(), newReviewCommand(), newPublishCommand(), newStatusCommand())
	addGroup(root, "In your own checkouts", newPlanCommand(), newCheckCommand(), newApplyCommand(), newRecoverCommand(), newUndoCommand())
	addGroup(root, "Plans and reports", newReportCommand(), newValidateCommand(), newCanonCommand())
	root.AddCommand(newMCPCommand(), newCatalogCommand())
	addBuiltins(root)
	return root
}

// addGroup lists commands under a heading of their own in the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}
