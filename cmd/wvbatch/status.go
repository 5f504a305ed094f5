package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wvbatch/internal/fleet/track"
	"wvbatch/internal/forge"
	"wvbatch/internal/input"
	"wvbatch/internal/report"
	"wvbatch/internal/ui/progress"
	"wvbatch/internal/ui/words"
)

type statusOptions struct {
	forge  forgeFlags
	merge  bool
	method string
	close  bool
	pace   time.Duration
	yes    bool
	json   bool

	stderr io.Writer // goes through the progress display while there is one
}

func newStatusCommand() *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use:   "status [REPORT...]",
		Short: "Show, merge or close the pull requests of a report",
		Long: "Show the state, checks, reviews and conflicts of each pull request in the --json\n" +
			"reports of run or publish, oldest first. With no REPORT, or -, it reads standard input.\n\n" +
			"--merge merges those that hold the last report's change and nothing else, if the\n" +
			"repository's rules allow it, no check has failed or is pending, and nobody has requested\n" +
			"changes. --close closes those that hold no other work. Both ask first, and both delete\n" +
			"the branches.\n\n" +
			"The token comes from GH_TOKEN or GITHUB_TOKEN, GITLAB_TOKEN, or GITEA_TOKEN.",
		Example: "  wvbatch status published.jsonl\n" +
			"  wvbatch status --forge gitea --merge --yes published.jsonl",
		RunE: options.run,
	}
	options.forge.add(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&options.merge, "merge", false, "merge the pull requests that are ready")
	choiceFlag(cmd, &options.method, "merge-method", "how to merge", "default", "merge", "squash", "rebase")
	flags.BoolVar(&options.close, "close", false, "close the pull requests and delete their branches")
	flags.DurationVar(&options.pace, "pace", 0, "leave at least this long between two merges or closes, to spare your CI")
	flags.BoolVarP(&options.yes, "yes", "y", false, "merge or close without asking")
	flags.BoolVar(&options.json, "json", false, "write a report in JSON Lines")
	return cmd
}

// action returns nil if the pull requests are only to be shown.
func (o *statusOptions) action() (*track.Action, error) {
	switch {
	case o.merge && o.close:
		return nil, usageErrorf("give --merge or --close, not both")
	case o.method != "default" && !o.merge:
		return nil, usageErrorf("--merge-method needs --merge")
	case o.pace < 0:
		return nil, usageErrorf("--pace cannot be negative")
	case o.pace > 0 && !o.merge && !o.close:
		return nil, usageErrorf("--pace needs --merge or --close")
	case !o.merge && !o.close:
		return nil, nil
	case !o.yes && !stdinIsTerminal():
		return nil, usageErrorf("there is no terminal to ask on; add --yes to merge or close without asking")
	case o.close:
		return new(track.Close()), nil
	case o.method == "default":
		return new(track.Merge("")), nil
	}
	return new(track.Merge(forge.MergeMethod(o.method))), nil
}

func (o *statusOptions) run(cmd *cobra.Command, names []string) error {
	action, err := o.action()
	if err != nil {
		return err
	}
	list, err := o.read(cmd, names)
	if err != nil {
		return err
	}
	o.withProgress(cmd, list.Len(), func(done func(*report.Result)) { list.Look(cmd.Context(), done) })
	if action != nil && list.Count(*action) > 0 {
		if !o.yes && !confirm(cmd, list, *action) {
			return &exitError{exitFailed, errors.New("no pull request was changed")}
		}
		o.withProgress(cmd, list.Count(*action), func(done func(*report.Result)) { list.Do(cmd.Context(), *action, o.pace, done) })
	}
	write := list.WriteText
	if o.json {
		write = list.WriteJSON
	}
	if err := write(cmd.OutOrStdout()); err != nil || list.Summary().Failed() {
		return &exitError{exitFailed, err}
	}
	return nil
}

func (o *statusOptions) read(cmd *cobra.Command, names []string) (*track.List, error) {
	reports, err := readReports(cmd, names, "no input: name the reports of run or publish, or pipe them in")
	if err != nil {
		return nil, err
	}
	subjects, lacking := report.SubjectsOf(reports), map[report.Subject]bool{}
	for _, r := range reports {
		for _, result := range r.Results {
			subject := subjects.Of(result)
			if was, seen := lacking[subject]; was || !seen {
				lacking[subject] = result.PullRequest == nil && !result.Status.Succeeded()
			}
		}
		if r.IsCutShort() || r.Summary.Interrupted {
			fmt.Fprintf(cmd.ErrOrStderr(), "wvbatch: warning: %s is of a run that did not finish, so it may lack pull requests\n", words.Line(r.Name))
		}
	}
	if maps.DeleteFunc(lacking, func(_ report.Subject, is bool) bool { return !is }); len(lacking) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "wvbatch: warning: this leaves out %s that failed; see wvbatch report\n", report.Count(len(lacking), "repository"))
	}
	return track.NewList(reports, o.forge.config(func(message string) { fmt.Fprintln(o.stderr, "wvbatch:", words.Line(message)) }))
}

func (o *statusOptions) withProgress(cmd *cobra.Command, total int, work func(done func(*report.Result))) {
	meter := progress.Start(cmd.ErrOrStderr())
	defer meter.Stop()
	meter.Expect(total)
	o.stderr = meter.Writer(cmd.ErrOrStderr())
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
