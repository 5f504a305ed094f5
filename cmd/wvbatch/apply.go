package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler/rootwork"
)

type applyOptions struct {
	streamFlags
	keepUndo bool
	sync     string
	approved string
	verify   verifyFlags
}

func newApplyCommand() *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:   "apply [FILE...]",
		Short: "Apply each plan to its root, completely or not at all",
		Long: "Apply reads plans from the files, or from standard input. Different roots are changed at the\n" +
			"same time, and the plans for one root in order. After any failure or interruption, run the\n" +
			"same command again to finish the job.\n\n" + exitStatusHelp(),
		Example: "  wvbatch apply --root repos plans.jsonl\n" +
			"  wvbatch apply --root repos --approved reviewed.jsonl --verify 'go vet ./...' --keep-undo plans.jsonl",
		RunE: o.run,
	}
	o.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&o.keepUndo, "keep-undo", false, "keep backups of the old files, for wvbatch undo")
	choiceFlag(cmd, &o.sync, "sync", "none is safe against a killed process, but not against power loss", "auto", "none")
	flags.StringVar(&o.approved, "approved", "", "apply only the plans that passed in this `REPORT` of check or run, or of the review page")
	o.verify.register(cmd, "run this shell `COMMAND` in each changed root, and restore the root if it fails")
	return cmd
}

func (o *applyOptions) run(cmd *cobra.Command, args []string) error {
	r, err := o.newRun(cmd, args)
	if err != nil {
		return err
	}
	// An empty value, as from an unset variable, must not turn a safeguard off.
	var approvals *report.Approvals
	if cmd.Flags().Changed("approved") {
		approvals, err = readFlagFile("--approved", o.approved, report.ReadApprovals)
		if err != nil {
			return err
		}
	}
	verifier, err := o.verify.verifier(cmd, o.workers)
	if err != nil {
		return err
	}
	if verifier != nil {
		// A root waits for its turn untouched, not with unverified files in place.
		r.options.MaxRoots = o.workers
	}
	engine, err := commit.New(commit.Options{Limits: r.records.Validate.Limits, Workers: o.workers, NoSync: o.sync == "none", KeepUndo: o.keepUndo})
	if err != nil {
		return err
	}
	spareProcessors()
	r.options.Unchanged = rootwork.RecoverUnchanged(engine)
	apply := rootwork.Apply(engine, o.files, approvals, verifier)
	return newOutput(cmd, &o.runFlags, outputOptions{}).run(cmd.Context(), r.records, apply, r.options)
}

// readFlagFile reads the file that a flag names.
func readFlagFile[T any](flag, name string, read func(io.Reader) (T, error)) (value T, err error) {
	file, err := os.Open(name)
	if err != nil {
		return value, usageErrorf("%s: %v", flag, err)
	}
	defer file.Close()
	value, err = read(file)
	if err != nil {
		return value, usageErrorf("%s %s: %v", flag, name, err)
	}
	return value, nil
}
