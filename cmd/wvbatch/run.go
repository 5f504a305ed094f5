package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"wvbatch/internal/fleet"
	"wvbatch/internal/fleet/specfile"
	"wvbatch/internal/input"
	"wvbatch/internal/report"
)

type runOptions struct {
	*migrationFlags
	push bool
}

func newRunCommand() *cobra.Command {
	o := &runOptions{migrationFlags: newMigrationFlags()}
	cmd := &cobra.Command{
		Use:   "run (-f FILE | --repos FILE --root DIR STEP...)",
		Short: "Fetch each repository of a migration, change it and verify it",
		Long: "Run fetches each remote into a workspace, makes the change, and verifies it. A repository that\n" +
			"fails does not stop the others. Nothing leaves this machine unless the command line has --push\n" +
			"or --pull-request, which publish each repository as soon as it is ready.\n\n" +
			"Each setting is a flag, and a key of the file that wvbatch init writes. The steps run in the\n" +
			"order given, and make one commit.\n\n" +
			"Running it again is safe, also after a kill. It pushes only what is new, and never\n" +
			"overwrites a branch that holds someone else's work.",
		Example: "  wvbatch run -f migration.yaml --only api --diff\n" +
			"  wvbatch run -f migration.yaml --pull-request\n" +
			"  wvbatch run --repos repos.txt --root work --exec 'go fix ./...' --verify 'go vet ./...' --json > run.jsonl",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageErrorf("unexpected argument %q; put each command in quotes, or -f before a migration file, and see %s --help", args[0], cmd.CommandPath())
			}
			return nil
		},
	}
	o.attach(cmd, o.run)
	o.offerGroups(choosingFlags, recipeFlags, verifyingFlags, runningFlags, workingFlags)
	cmd.Flags().BoolVar(&o.push, "push", false, "commit and push each change")
	o.offerGroups(publishingFlags, proposingFlags)
	cmd.Flags().Lookup("root").DefValue = ""
	return cmd
}

func (o *runOptions) run(ctx context.Context, _ []string) error {
	worksWithoutFile := o.hasSources() && o.isGiven("root")
	if o.file == nil && !worksWithoutFile {
		return usageErrorf("give -f with a migration file, or --repos with a list of remotes and --root with a directory for their checkouts; see %s --help", o.cmd.CommandPath())
	}
	if err := o.requireOneStdin(); err != nil {
		return err
	}
	// The key pull-request is for publish, since the file alone never publishes.
	o.publication.PullRequest = o.publication.PullRequest && o.isTyped("pull-request")
	if err := o.completeWork(ctx, o.push || o.publication.PullRequest); err != nil {
		return err
	}
	shard, err := shardFlag(o.keys, o.shard)
	if err != nil {
		return err
	}
	earlier, err := o.readEarlier()
	if err != nil {
		return err
	}
	defer o.closeSteps()
	if err := o.completeSteps(ctx, toRun); err != nil {
		return err
	}
	if len(o.spec.Steps) == 0 {
		return usageErrorf("the migration has no step; give one of the flags or keys %s, and see %s --help", stepChoices(), o.cmd.CommandPath())
	}
	forges, err := o.chooseRepositories(ctx, nil)
	if err != nil {
		return err
	}
	if err := o.publication.Check(o.spec.Chosen); err != nil {
		return err
	}
	migration, err := fleet.NewMigration(ctx, &o.spec, forges, o.root, earlier)
	if err != nil {
		return err
	}
	if err := migration.Begin(shard); err != nil {
		return err
	}
	return o.runFleet(ctx, migration, fleet.Services{Forges: forges, Shard: shard}, nil)
}

func (o *runOptions) requireOneStdin() error {
	readsStdin := func(s specfile.Setting) bool { return namesInput(s) && s.Values[0] == input.Stdin }
	if first := slices.IndexFunc(o.typed, readsStdin); first >= 0 && slices.ContainsFunc(o.typed[first+1:], readsStdin) {
		return usageErrorf("only one input can be standard input; save the other in a file")
	}
	return nil
}

// namesInput reports whether a flag names something that may be a pipe.
func namesInput(s specfile.Setting) bool {
	return slices.Contains([]string{"repos", "plans", "body-file", "retry", "approved"}, s.Key)
}

func (o *runOptions) readEarlier() ([]*report.Report, error) {
	reports, err := report.ReadFiles(o.retry, o.cmd.InOrStdin())
	if err != nil {
		return nil, usageErrorf("--retry: %v", err)
	}
	for _, r := range reports {
		if r.Summary != nil && !r.Summary.OfRepositories() {
			return nil, usageErrorf("--retry: %s is a report of %q; give one of run or publish", r.Name, r.Summary.Command)
		}
	}
	return reports, nil
}
