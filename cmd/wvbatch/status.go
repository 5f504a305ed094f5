package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"wvbatch/internal/forge"
	"wvbatch/internal/forge/track"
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
			"reports of run or publish. With no REPORT, or -, it reads standard input.\n\n" +
			"--merge merges those that are open, still at the published commit, not drafts, and\n" +
			"without a conflict or a failed or pending check. --close closes the open ones and\n" +
			"deletes their branches, except a branch that has another commit. Both ask first.\n\n" +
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
	o.do(cmd, list, track.Look())
	if action != nil && list.Count(*action) > 0 {
		if !o.yes && !confirm(cmd, list, *action) {
			return &exitError{exitFailed, errors.New("no pull request was changed")}
		}
		o.do(cmd, list, *action)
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

func (o *statusOptions) read(cmd *cobra.Command, names []string) (track.List, error) {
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
		if r.Summary == nil || r.Summary.Interrupted {
			fmt.Fprintf(cmd.ErrOrStderr(), "wvbatch: warning: %s is of a run that did not finish, so it may lack pull requests\n", words.Line(r.Name))
		}
	}
	if maps.DeleteFunc(lacking, func(_ report.Subject, is bool) bool { return !is }); len(lacking) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "wvbatch: warning: this leaves out %s that failed; see wvbatch report\n", report.Count(len(lacking), "repository"))
	}
	return track.NewList(reports, o.forge.config(func(message string) { fmt.Fprintln(o.stderr, "wvbatch:", words.Line(message)) }))
}

func (o *statusOptions) do(cmd *cobra.Command, list track.List, action track.Action) {
	meter := progress.Start(cmd.ErrOrStderr())
	defer meter.Stop()
	meter.Expect(list.Count(action))
	o.stderr = meter.Writer(cmd.ErrOrStderr())
	list.Do(cmd.Context(), action, meter.Add)
}

// confirm shows the pull requests and asks whether to go on.
func confirm(cmd *cobra.Command, list track.List, action track.Action) bool {
	if list.WriteText(cmd.ErrOrStderr()) != nil {
		return false
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "\n"+action.Question+" [y/N] ", report.Count(list.Count(action), "pull request"))
	line, _ := input.Interruptible(cmd.Context(), func() (string, error) { return bufio.NewReader(cmd.InOrStdin()).ReadString('\n') })
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}
