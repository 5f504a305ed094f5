package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"wvbatch/internal/fleet"
	"wvbatch/internal/report"
)

func newPublishCommand() *cobra.Command {
	m := newMigrationFlags()
	cmd := &cobra.Command{
		Use:   "publish (-f FILE | --root DIR --branch NAME --message TEXT REPORT...)",
		Short: "Commit and push the changes of a run, and open pull requests",
		Long: "Publish takes the latest run of each repository from the workspace. It can also take a report of\n" +
			"run, or of apply in your own checkouts. For each repository that succeeded, it pushes one\n" +
			"commit: the reviewed change, on the base that was verified. Your own branch, index and files\n" +
			"stay as they are.\n\n" +
			"It refuses a change that other steps than the file's have made. If the run had flags for its\n" +
			"steps, --if or --verify beside the file, give the same here.\n\n" +
			"Running it again is safe. It pushes only what is new, and never overwrites a branch that\n" +
			"holds someone else's work.",
		Example: "  wvbatch publish -f migration.yaml\n" +
			"  wvbatch publish --root work --branch go-fix --message 'Apply go fix' --pull-request \\\n" +
			"    --approved approved.jsonl --json run.jsonl > published.jsonl",
	}
	m.attach(cmd, m.publish)
	m.offerGroups(choosingFlags, workingFlags, publishingFlags, proposingFlags)
	m.offerHidden(recipeFlags, verifyingFlags)
	cmd.Flags().Lookup("root").Usage = "the `DIR` of the checkouts: the workspace of the run, or the --root of apply"
	return cmd
}

func (m *migrationFlags) publish(ctx context.Context, reports []string) error {
	m.diff = false // the key is for run
	if err := m.completeWork(ctx, true); err != nil {
		return err
	}
	defer m.closeSteps()
	if err := m.completeSteps(ctx, toCompare); err != nil {
		return err
	}
	if m.usesOwnRepositories(reports) {
		return m.publishLatest(ctx)
	}
	return m.publishReports(ctx, reports)
}

func (m *migrationFlags) publishLatest(ctx context.Context) error {
	forges, err := m.chooseRepositories(ctx, nil)
	if err != nil {
		return err
	}
	reviewed, notRun, err := fleet.FromWorkspace(&m.spec, m.root)
	if err != nil {
		return err
	}
	if err := reviewed.Prepare(ctx, forges); err != nil {
		return err
	}
	if len(notRun) > 0 {
		m.notices.print(fmt.Sprintf("warning: this leaves out %s of which the workspace has no run: %s", report.Count(len(notRun), "repository"), report.ListSome(notRun)))
	}
	return m.runFleet(ctx, reviewed, fleet.Services{Forges: forges}, nil)
}

func (m *migrationFlags) publishReports(ctx context.Context, names []string) error {
	reports, err := readReports(m.cmd, names, "give -f with a migration file, or name a report of run --json or apply --json")
	if err != nil {
		return err
	}
	reviewed, err := fleet.FromReports(ctx, &m.spec, m.root, reports)
	if err != nil {
		return err
	}
	choice, forges, err := m.chooseFromReports(ctx, reviewed.Remotes())
	if err != nil {
		return err
	}
	if err := reviewed.Choose(choice, forges.PathPrefix()); err != nil {
		return err
	}
	if err := reviewed.Prepare(ctx, forges); err != nil {
		return err
	}
	return m.runFleet(ctx, reviewed, fleet.Services{Forges: forges}, namesOrStdin(names))
}
