package main

import (
	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/scheduler/rootwork"
)

type checkOptions struct {
	streamFlags
	verify verifyFlags
	diff   bool
}

func newCheckCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check [FILE...]",
		Short: "Show what apply would do, and change nothing",
		Long: "Check makes the same checks as apply, also for a plan that builds on an earlier one. It\n" +
			"writes nothing in any root, not even a lock. It reads the files, or standard input.",
		Example: "  wvbatch check --root repos --diff plans.jsonl\n" +
			"  wvbatch check --root repos --verify 'go vet ./...' --json plans.jsonl > reviewed.jsonl",
		RunE: o.run,
	}
	o.register(cmd)
	cmd.Flags().BoolVar(&o.diff, "diff", false, "print the changes as a diff for git apply in --root, and the report to standard error")
	o.verify.register(cmd, "try this shell `COMMAND` in a scratch copy of each root, with the plan applied")
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, args []string) error {
	r, err := o.newRun(cmd, args)
	if err != nil {
		return err
	}
	verifier, err := o.verify.verifier(cmd, o.workers)
	if err != nil {
		return err
	}
	limits := r.records.Validate.Limits
	engine, err := commit.New(commit.Options{Limits: limits, Workers: o.workers})
	if err != nil {
		return err
	}
	preview := engine.NewPreview()
	defer preview.Close()
	check := rootwork.Check(preview, o.root, o.files, o.diff)
	if verifier != nil {
		trials, err := rootwork.NewTrials(verifier, limits, o.workers)
		if err != nil {
			return err
		}
		defer trials.Close()
		check = trials.After(check)
		// No copy is made before its command can run.
		r.options.MaxRoots = o.workers
	}
	out := newOutput(cmd, &o.runFlags, outputOptions{diff: o.diff})
	if o.json && o.diff { // and so one to review
		applying := commandWithFlags(cmd, typedFlags(cmd), "apply").without("json", "shard", "workers", "verify", "verify-timeout")
		out.summary.Next = applying.withInputs(namesOrStdin(args)...).arguments()
	}
	return out.run(cmd.Context(), r.records, check, r.options)
}
