package main

import (
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"wvbatch/internal/fleet"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/input"
	"wvbatch/internal/proc"
	"wvbatch/internal/report"
)

type runOptions struct {
	fleetFlags
	change       changeFlags
	repos, shard string
	verify       verifyFlags
	retry        []string
	push         bool
}

func newRunCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run --repos FILE --root DIR (--exec CMD | --literal TEXT | --regex RE | --template DIR | --plans FILE)",
		Short: "Fetch each repository of a list, change it and verify it",
		Long: "Run fetches each remote into a workspace, makes the change, and verifies it. A repository that\n" +
			"fails does not stop the others. Nothing leaves this machine unless you give --push or\n" +
			"--pull-request, which publish each repository as soon as it is ready.\n\n" +
			"Running it again is safe, also after a kill. It pushes only what is new, and never\n" +
			"overwrites a branch that holds someone else's work.",
		Example: "  wvbatch run --repos repos.txt --root work --exec 'go fix ./...' --verify 'go vet ./...' --json > run.jsonl\n" +
			"  wvbatch run --repos repos.txt --root work --template ci-files \\\n" +
			"    --branch update-ci --message 'Update the CI files' --pull-request",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageErrorf("unexpected argument %q; put each command in quotes, and see %s --help", args[0], cmd.CommandPath())
			}
			return nil
		},
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.repos, "repos", "", "the `FILE` that lists the remotes, each with an optional base branch; - for standard input")
	o.change.register(cmd)
	flags.StringVar(&o.verify.command, "verify", "", "run this shell `COMMAND` in each changed checkout, which fails if it does")
	flags.DurationVar(&o.verify.timeout, "verify-timeout", 0, "fail a --verify command after this long (default: --timeout)")
	flags.IntVar(&o.spec.Depth, "depth", 0, "let commands read only the last `N` commits, which fetches less (default: all, and the tags)")
	flags.StringVar(&o.shard, "shard", "", "take only part `K/N` of the repositories, counted from 1")
	flags.StringArrayVar(&o.retry, "retry", nil, "take only what did not succeed in this `REPORT`, and carry the rest over (repeatable)")
	flags.BoolVar(&o.spec.Discard, "discard", false, "delete each clone and checkout, unless it still waits to be published")
	flags.BoolVar(&o.spec.ListFiles, "files", false, "list the paths that change in each repository")
	flags.BoolVar(&o.push, "push", false, "commit and push each change")
	o.register(cmd, "a workspace, which wvbatch owns and resets")
	flags.Lookup("root").DefValue = ""
	return cmd
}

func (o *runOptions) run(cmd *cobra.Command, _ []string) (err error) {
	if o.repos == "" || !cmd.Flags().Changed("root") {
		return usageErrorf("give --repos with a list of remotes, and --root with a directory for their checkouts; see %s --help", cmd.CommandPath())
	}
	fromStdin := slices.DeleteFunc(append([]string{o.repos, o.change.plans, o.bodyFile}, o.retry...), func(name string) bool { return name != input.Stdin })
	if len(fromStdin) > 1 {
		return usageErrorf("only one input can be standard input; save the other in a file")
	}
	if err := o.completeSpec(cmd, o.push || o.publication.PullRequest); err != nil {
		return err
	}
	shard, err := shardFlag(cmd, o.shard)
	if err != nil {
		return err
	}
	spec := &o.spec
	if spec.Verifier, err = o.verifier(cmd); err != nil {
		return err
	}
	if spec.Repositories, err = o.readList(cmd); err != nil {
		return err
	}
	spec.List = lastingName(o.repos)
	earlier, err := o.readEarlier(cmd)
	if err != nil {
		return err
	}
	if spec.Limits, err = o.change.limits(); err != nil {
		return err
	}
	step, err := o.change.step(cmd, spec.Limits)
	if err != nil {
		return err
	}
	if jobs, ok := step.(io.Closer); ok {
		defer jobs.Close()
	}
	spec.Steps = []fleet.Step{step}
	migration, err := fleet.NewMigration(spec, o.root, earlier)
	if err != nil {
		return err
	}
	return o.runFleet(cmd, migration, shard)
}

func (o *runOptions) verifier(cmd *cobra.Command) (*proc.Verifier, error) {
	if !cmd.Flags().Changed("verify") {
		return nil, needsFlag(cmd, "--verify", "verify-timeout")
	}
	if !cmd.Flags().Changed("verify-timeout") {
		o.verify.timeout = o.spec.Timeout
	}
	return o.verify.verifier(cmd, o.workers)
}

func (o *runOptions) readList(cmd *cobra.Command) ([]fleet.Repository, error) {
	text, err := input.ReadFile(cmd.Context(), o.repos)
	if err != nil {
		return nil, usageErrorf("--repos: %v", err)
	}
	remotes, err := fleet.ParseList(string(text))
	if err != nil {
		return nil, usageErrorf("--repos %s: %v", o.repos, err)
	}
	return remotes, nil
}

// lastingName returns the name by which another process finds a file, or "" for a pipe.
func lastingName(name string) string {
	resolved, err := vfs.OS.RealPath(name)
	if name == input.Stdin || err != nil {
		return ""
	}
	if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return resolved
}

func (o *runOptions) readEarlier(cmd *cobra.Command) ([]*report.Report, error) {
	reports, err := report.ReadFiles(o.retry, cmd.InOrStdin())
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
