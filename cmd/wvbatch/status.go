package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"wvbatch/internal/fleet"
	"wvbatch/internal/fleet/census"
	"wvbatch/internal/fleet/track"
	"wvbatch/internal/input"
	"wvbatch/internal/report"
	"wvbatch/internal/review/decision"
	"wvbatch/internal/ui/progress"
)

type statusOptions struct {
	*migrationFlags
	actionFlags
	quota *census.Quota // nil unless --max-open limits --reopen
}

func newStatusCommand() *cobra.Command {
	o := &statusOptions{migrationFlags: newMigrationFlags()}
	cmd := &cobra.Command{
		Use:   "status (-f FILE | [REPORT...])",
		Short: "Show a migration's pull requests, and merge, close or comment on them",
		Long: "Show the state, checks, reviews and conflicts of each pull request. With a file, or with --branch\n" +
			"and --repos or --org, it asks the forge, and needs no earlier run. Otherwise it takes the --json\n" +
			"reports of run or publish, oldest first, or standard input.\n\n" +
			"--merge merges those that hold the migration's change and nothing else, if the repository's\n" +
			"rules allow it, no check has failed or is pending, and nobody has requested changes. It holds\n" +
			"back what other steps than the file's have made. If the run had flags for its steps or --if\n" +
			"beside the file, give the same here.\n\n" +
			"Actions ask first, and can be combined. They run in the order listed below.\n\n" +
			"The token comes from " + tokenVariables() + ".",
		Example: "  wvbatch status -f migration.yaml\n" +
			"  wvbatch status -f migration.yaml --merge --comment 'Please review this by Friday.' --yes\n" +
			"  wvbatch status --forge gitea --merge --yes published.jsonl",
	}
	o.attach(cmd, o.run)
	o.registerActions(cmd.Flags())
	o.offer("merge-method", "pace", "json")
	o.offerGroups(choosingFlags)
	o.offer("branch", "fork", "max-open")
	o.offerHidden(recipeFlags)
	return cmd
}

func (o *statusOptions) run(ctx context.Context, reports []string) error {
	if err := o.checkActions(); err != nil {
		return err
	}
	list, err := o.findPullRequests(ctx, reports)
	if err != nil {
		return err
	}
	if o.file != nil {
		decisions, err := decision.NewStore(o.spec.ReviewFile).Load(ctx)
		if err != nil {
			return err
		}
		list.UseReview(decisions)
	}
	o.withProgress(list.Len(), func(done func(*report.Result)) { list.ReadStatuses(ctx, done) })
	actions := o.actions()
	for _, action := range actions {
		if list.Count(action) == 0 {
			continue
		}
		if !o.yes && !confirm(o.cmd, list, action) {
			return &exitError{exitFailed, errors.New("no pull request was changed by that")}
		}
		o.withProgress(list.Count(action), func(done func(*report.Result)) { list.Do(ctx, action, o.publication.Pace, done) })
	}
	write := list.WriteText
	if o.json {
		write = list.WriteJSON
	}
	err = write(o.cmd.OutOrStdout())
	summary := list.Summary()
	if len(actions) == 0 && summary.PullRequests.Ready > 0 && !o.json {
		o.hintAtMerge(reports)
	}
	if err != nil || summary.Failed() {
		return &exitError{exitFailed, err}
	}
	return nil
}

func (o *statusOptions) hintAtMerge(reports []string) {
	command := o.suggestedCommand("status").without("yes").with("--merge")
	if !o.usesOwnRepositories(reports) {
		command = command.withInputs(namesOrStdin(reports)...)
	}
	if o.yes || !stdinIsTerminal() {
		command = command.with("--yes")
	}
	if line := command.String(); line != "" {
		o.printHints([]string{"To merge those that are ready: " + line})
	}
}

func (o *statusOptions) findPullRequests(ctx context.Context, reports []string) (*track.List, error) {
	defer o.closeSteps()
	if err := o.completeSteps(ctx, toCompareLoosely); err != nil {
		return nil, err
	}
	var recipe *fleet.Recipe
	if len(o.spec.Steps) > 0 {
		recipe = new(o.spec.Recipe())
	}
	if o.usesOwnRepositories(reports) {
		return o.askForge(ctx, recipe)
	}
	return o.readReports(ctx, reports, recipe)
}

func (o *statusOptions) askForge(ctx context.Context, recipe *fleet.Recipe) (*track.List, error) {
	wanted := fleet.Publication{Branch: o.publication.Branch}
	if wanted.Branch == "" {
		return nil, usageErrorf("name the migration's branch with --branch, or with that key in the file")
	}
	forges, err := o.chooseRepositories(ctx, nil)
	if err != nil {
		return nil, err
	}
	if err := wanted.Check(o.spec.Chosen); err != nil {
		return nil, err
	}
	query := census.Query{Forges: forges, Branch: wanted.Branch, Fork: o.publication.Fork}
	if o.isGiven("max-open") {
		o.quota = census.NewQuota(o.maxOpen, query, &o.spec.Roster, nil)
	}
	list, err := track.FromForge(ctx, query, o.spec.Chosen, recipe)
	if err == nil {
		o.warn(query.LeftBehindWarnings(ctx, &o.spec.Roster))
	}
	return list, err
}

func (o *statusOptions) readReports(ctx context.Context, names []string, recipe *fleet.Recipe) (*track.List, error) {
	if err := o.refuseWithout("--repos or --org, and no report", "branch", "fork", "max-open"); err != nil {
		return nil, err
	}
	reports, err := readReports(o.cmd, names, "no input: give -f with a migration file, or the reports of run or publish")
	if err != nil {
		return nil, err
	}
	o.warnOfGaps(reports, names)
	choice, _, err := o.chooseFromReports(ctx, nil)
	if err != nil {
		return nil, err
	}
	return track.FromReports(reports, o.forgeConfig(), choice, recipe)
}

// warnOfGaps tells of repositories whose pull requests the reports cannot name.
func (o *statusOptions) warnOfGaps(reports []*report.Report, names []string) {
	for _, r := range reports {
		if r.IsCutShort() || r.Summary.Interrupted {
			o.notices.print(fmt.Sprintf("warning: %s is of a run that did not finish, so it may lack pull requests", r.Name))
		}
	}
	failed := report.CountUnproposed(reports)
	if failed == 0 {
		return
	}
	warning := fmt.Sprintf("warning: this leaves out %s that failed", report.Count(failed, "repository"))
	details := commandLine{name: "report"}.withInputs(namesOrStdin(names)...).String()
	if details != "" {
		warning += "; see " + details
	}
	o.notices.print(warning)
}

func (o *statusOptions) withProgress(total int, work func(done func(*report.Result))) {
	meter := progress.Start(o.cmd.ErrOrStderr())
	defer meter.Stop()
	meter.Expect(total)
	o.notices.to = meter.Writer(o.cmd.ErrOrStderr())
	work(meter.Add)
}

// confirm shows the pull requests and asks whether to go on.
func confirm(cmd *cobra.Command, list *track.List, action track.Action) bool {
	if list.WriteText(cmd.ErrOrStderr()) != nil {
		return false
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "\n%s [y/N] ", list.Question(action))
	line, _ := input.Interruptible(cmd.Context(), func() (string, error) { return bufio.NewReader(cmd.InOrStdin()).ReadString('\n') })
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}
