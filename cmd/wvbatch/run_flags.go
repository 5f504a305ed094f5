package main

import (
	"cmp"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"wvbatch/internal/fleet"
	"wvbatch/internal/input"
	"wvbatch/internal/report"
)

// fleetFlags are those that run and publish share.
type fleetFlags struct {
	runFlags
	forge       forgeFlags
	spec        fleet.Spec
	approved    string
	publication fleet.Publication
	bodyFile    string
}

func (f *fleetFlags) register(cmd *cobra.Command, rootUsage string) {
	f.runFlags.register(cmd)
	f.forge.add(cmd)
	flags, s, p := cmd.Flags(), &f.spec, &f.publication
	flags.Lookup("root").Usage = "the `DIR` of the checkouts: " + rootUsage
	flags.Lookup("workers").Usage = "plan and verify `N` repositories at once (default: one for each processor)"
	flags.Lookup("fail-fast").Usage = "take one repository at a time, and skip all after the first failure"
	flags.IntVar(&s.Connections, "connections", 8, "fetch or push `N` repositories at once")
	flags.DurationVar(&s.Timeout, "timeout", 10*time.Minute, "fail a command, git's included, after this long; 0 for never")
	flags.StringVar(&s.Logs, "logs", "", "write a log for each repository in `DIR`")
	flags.StringVar(&f.approved, "approved", "", "go ahead only with the changes that this `REPORT` has")
	flags.BoolVar(&s.AllowPartial, "allow-partial", false, "accept a change that leaves work undone, and push what there is of it")
	flags.BoolVar(&s.AllowDeleteAll, "allow-delete-all", false, "accept a change that deletes every file of a repository")

	flags.StringVar(&p.Branch, "branch", "", "the `NAME` of the branch to push")
	flags.StringVar(&p.Message, "message", "", "the commit's message; the first line of this `TEXT` is the pull request's title")
	flags.DurationVar(&p.Pace, "pace", 0, "leave at least this long between two pushes, to spare your CI")
	flags.BoolVar(&p.Rebase, "rebase", false, "push a branch whose base has moved, also if its change is the same")
	flags.BoolVar(&p.PullRequest, "pull-request", false, "push, and open a pull request, update it, or close it if the change is gone")
	flags.StringVar(&f.bodyFile, "body-file", "", "take the pull request's body from this `FILE`")
	flags.BoolVar(&p.Draft, "draft", false, "open pull requests as drafts")
	flags.StringSliceVar(&p.Labels, "label", nil, "add this `LABEL` to each pull request (repeatable)")
	flags.StringSliceVar(&p.Reviewers, "reviewer", nil, "ask this `USER`, or ORG/TEAM, for a review (repeatable)")
	flags.BoolVar(&p.Fork, "fork", false, "propose from a fork where you may not push")
}

// completeSpec checks the flags, and gives the spec what they name.
func (f *fleetFlags) completeSpec(cmd *cobra.Command, publishing bool) (err error) {
	if err := f.check(cmd); err != nil {
		return err
	}
	f.spec.Workers = f.workers
	if cmd.Flags().Changed("logs") && f.spec.Logs == "" {
		return usageErrorf("--logs is empty; name a directory, or leave the flag out")
	}
	// An empty value, as from an unset variable, must not turn a safeguard off.
	if cmd.Flags().Changed("approved") {
		if f.spec.Approvals, err = readFlagFile("--approved", f.approved, report.ReadApprovals); err != nil {
			return err
		}
	}
	if publishing {
		f.spec.Publication = &f.publication
		err = f.completePublication(cmd)
	} else {
		err = needsFlag(cmd, "--push or --pull-request", "branch", "message", "pace", "rebase", "body-file", "draft", "label", "reviewer", "fork")
	}
	if err != nil {
		return err
	}
	if err := f.spec.Check(); err != nil {
		return usageErrorf("%v; see %s --help", err, cmd.CommandPath())
	}
	return nil
}

func (f *fleetFlags) completePublication(cmd *cobra.Command) error {
	p := &f.publication
	p.Message = strings.ReplaceAll(p.Message, "\r\n", "\n")
	if !p.PullRequest {
		return needsFlag(cmd, "--pull-request", "body-file", "draft", "label", "reviewer", "fork")
	}
	if !cmd.Flags().Changed("body-file") {
		return nil
	}
	body, err := input.ReadFile(cmd.Context(), f.bodyFile)
	if err != nil {
		return usageErrorf("--body-file: %v", err)
	}
	if !utf8.Valid(body) {
		return usageErrorf("--body-file %s is not UTF-8", f.bodyFile)
	}
	p.Body = cmp.Or(string(body), "\n")
	return nil
}

// needsFlag refuses any of some flags, which mean nothing without another.
func needsFlag(cmd *cobra.Command, needed string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return usageErrorf("--%s needs %s", name, needed)
		}
	}
	return nil
}

func (f *fleetFlags) makeLogs() error {
	if f.spec.Logs == "" {
		return nil
	}
	if err := os.MkdirAll(f.spec.Logs, 0o777); err != nil {
		return usageErrorf("--logs: %v", err)
	}
	return nil
}
