// Command wvbatch applies codemod migrations to many repositories, each as a
// crash-recoverable transaction.
package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"wvbatch/internal/ui/version"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	os.Exit(execute(os.Args[1:]))
}

func execute(args []string) int {
	ctx := watchSignals()
	root := newRootCommand(args...)
	root.SetArgs(args)
	return exitStatus(ctx, root.ExecuteContext(context.WithValue(ctx, argumentsKey{}, args)), root.ErrOrStderr())
}

// newRootCommand may leave out the commands that a command line cannot need.
func newRootCommand(args ...string) *cobra.Command {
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
	inCheckouts := []*cobra.Command{newPlanCommand(), newCheckCommand(), newApplyCommand(), newRecoverCommand(), newUndoCommand()}
	isCalled := func(cmd *cobra.Command) bool { return len(args) > 0 && args[0] == cmd.Name() }
	// Defining their flags takes a twentieth of the time of a small apply.
	if !slices.ContainsFunc(inCheckouts, isCalled) {
		addGroup(root, "From remotes to pull requests", newInitCommand(), newReposCommand(), newRunCommand(), newReviewCommand(), newPublishCommand(), newStatusCommand())
	}
	addGroup(root, "In your own checkouts", inCheckouts...)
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
