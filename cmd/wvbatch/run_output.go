package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wvbatch/internal/fleet"
	"wvbatch/internal/forge"
	"wvbatch/internal/git/remote"
	"wvbatch/internal/report"
	"wvbatch/internal/report/text"
	"wvbatch/internal/run"
	"wvbatch/internal/secret"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// fleetWork is what run or publish has to do.
type fleetWork interface {
	Remotes() []string
	Stages() []string
	FailedBefore() int
	Tasks(fleet.Services) (run.Tasks, run.Step)
}

// fleetOutput is the output of run or publish.
type fleetOutput struct {
	*output
	flags   *fleetFlags
	remotes []string
}

// runFleet reports on the work, and ends with what happened and what to do next.
func (f *fleetFlags) runFleet(cmd *cobra.Command, work fleetWork, shard *report.Shard) error {
	o := &fleetOutput{flags: f, remotes: work.Remotes()}
	notice := func(message string) { fmt.Fprintln(o.stderr, "wvbatch:", words.Line(message)) }
	config := f.forge.config(notice)
	if shard != nil {
		config.Shards = shard.Count
	}
	forges, err := forge.New(config, o.remotes)
	if err != nil {
		return err
	}
	if err := f.makeLogs(); err != nil {
		return err
	}
	// Results go by the repository's name, without the workspace in front.
	shown := f.runFlags
	shown.root = "."
	o.output = newOutput(cmd, &shown, false, false)
	tasks, step := work.Tasks(fleet.Services{Forges: forges, Enter: o.meter.Enter})

	own := 0
	for i := range tasks {
		if tasks[i].BelongsTo(shard) {
			own++
		}
	}
	o.meter.Expect(own, work.Stages()...)
	err = o.run(cmd.Context(), tasks, step, run.Options{FailFast: o.flags.failFast, Shard: shard, MaxRoots: f.spec.MaxRoots()})
	stderr := cmd.ErrOrStderr()
	if o.flags.json {
		_ = text.New(stderr, text.Options{}).Summary(o.summary) // a message, like the progress
	}
	for _, advice := range o.nextSteps(cmd, shard != nil, work.FailedBefore()) {
		fmt.Fprintln(stderr, words.Block(advice))
	}
	return err
}

// nextSteps names the commands that follow. failedBefore counts the failures that
// publish took over from its input.
func (o *fleetOutput) nextSteps(cmd *cobra.Command, sharded bool, failedBefore int) (advice []string) {
	f, s := o.flags, o.summary
	saved := quoteForShell(stdoutName())
	forgeFlags := givenFlags(cmd, "forge", "forge-url")
	turnedDown := s.Failures[plan.ErrNotApproved]
	switch left := s.Counts[report.Failed] + s.Counts[report.Skipped] - turnedDown - failedBefore; {
	case s.Interrupted:
		return nil // the summary says what to do
	case left > 0 && cmd.Name() == "run" && f.json:
		advice = append(advice, fmt.Sprintf("To try the failures again: repeat this command with --retry %s, and save its report under a new name.", saved))
	case left > 0:
		advice = append(advice, "To try the failures again: fix their causes and repeat this command.")
	}
	if failedBefore > 0 {
		advice = append(advice, fmt.Sprintf("%d had failed before publishing. To try those again, repeat the command that wrote the report.", failedBefore))
	}
	switch {
	case sharded && f.json:
		advice = append(advice, "When all shards have ended: wvbatch report with the report of each.")
	case s.Counts[report.Applied] > 0 && f.json:
		advice = append(advice,
			fmt.Sprintf("To review:  wvbatch report --format html %s > review.html", saved),
			fmt.Sprintf("To publish: wvbatch publish --root %s --branch NAME --message TEXT%s %s", quoteForShell(f.root), o.proposing(forgeFlags), saved))
	case s.Counts[report.Applied] > 0:
		advice = append(advice, "Nothing was pushed. Repeat this command with --json > run.jsonl to review it, or with --branch, --message and --push.")
	case s.Counts[report.Published] > 0 && f.publication.PullRequest && f.json:
		advice = append(advice, fmt.Sprintf("To follow the pull requests: wvbatch status%s %s", forgeFlags, saved))
	case s.Counts[report.Published] > 0 && f.publication.PullRequest:
		advice = append(advice, "To follow the pull requests: repeat this command with --json > published.jsonl, then wvbatch status published.jsonl")
	case s.Counts[report.Published] > 0 && o.hasForge():
		advice = append(advice, "To open pull requests: repeat this command with --pull-request.")
	}
	return advice
}

// hasForge reports whether pull requests are possible, given a token.
func (o *fleetOutput) hasForge() bool {
	return slices.ContainsFunc(o.remotes, func(url string) bool { return remote.Parse(url).Host != "" })
}

func (o *fleetOutput) proposing(forgeFlags string) string {
	if !o.hasForge() {
		return ""
	}
	return " --pull-request" + forgeFlags
}

// givenFlags spells out those of some flags that the user gave.
func givenFlags(cmd *cobra.Command, names ...string) string {
	var line strings.Builder
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed {
			fmt.Fprintf(&line, " --%s %s", name, quoteForShell(secret.Mask(flag.Value.String())))
		}
	}
	return line.String()
}

// stdoutName returns the file that standard output goes to, where the system tells.
func stdoutName() string {
	name, err := os.Readlink("/proc/self/fd/1")
	if info, statErr := os.Stat(name); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return "REPORT"
	}
	here, _ := os.Readlink("/proc/self/cwd")
	return strings.TrimPrefix(name, here+"/")
}

func quoteForShell(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\n\"'`$&|;<>()*?[]{}\\#~!") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
