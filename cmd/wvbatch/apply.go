package main

import (
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/batch"
	"wvbatch/internal/report"
	"wvbatch/internal/verify"
)

type applyOptions struct {
	streamFlags
	keepUndo      bool
	sync          string
	approved      string
	verify        string
	verifyTimeout time.Duration
}

func newApplyCommand() *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:   "apply [FILE...]",
		Short: "Run each record as one transaction",
		Long: "Apply migrates each root or leaves it untouched. Roots run at the same time, and the\n" +
			"records of one root in order. After any failure or interruption, the same command again\n" +
			"finishes the job.\n\n" + exitStatusHelp(),
		Example: "  wvbatch apply --root repos plans.jsonl\n" +
			"  wvbatch apply --root repos --approved reviewed.jsonl --verify 'go vet ./...' --keep-undo plans.jsonl",
		RunE: o.run,
	}
	o.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&o.keepUndo, "keep-undo", false, "retain the old files for wvbatch undo")
	choiceFlag(cmd, &o.sync, "sync", "none is safe against a killed process, but not against power loss", "auto", "none")
	flags.StringVar(&o.approved, "approved", "", "run only what passed in this `REPORT` of check --json")
	flags.StringVar(&o.verify, "verify", "", "run this shell `COMMAND` in each changed root, and restore the root if it fails")
	flags.DurationVar(&o.verifyTimeout, "verify-timeout", 10*time.Minute, "fail a --verify command after this long; 0 for never")
	return cmd
}

func (o *applyOptions) run(cmd *cobra.Command, args []string) error {
	options, err := o.batchOptions(cmd)
	if err != nil {
		return err
	}
	// An empty value, as from an unset variable, must not turn a safeguard off.
	var approvals *report.Approvals
	if cmd.Flags().Changed("approved") {
		if approvals, err = readFlagFile("--approved", o.approved, report.ReadApprovals); err != nil {
			return err
		}
	}
	var verifier *verify.Runner
	switch verifying := cmd.Flags().Changed("verify"); {
	case verifying && strings.TrimSpace(o.verify) == "":
		return usageErrorf("--verify is empty; give a command, or leave the flag out")
	case o.verifyTimeout < 0:
		return usageErrorf("--verify-timeout cannot be negative")
	case verifying:
		verifier = verify.New(o.verify, o.verifyTimeout, o.workers)
		// A root waits for its turn untouched, not with unverified files in place.
		options.MaxRoots = o.workers
	case cmd.Flags().Changed("verify-timeout"):
		return usageErrorf("--verify-timeout needs --verify")
	}
	engine, err := commit.New(commit.Options{Limits: options.Validate.Limits, Workers: o.workers, NoSync: o.sync == "none", KeepUndo: o.keepUndo})
	if err != nil {
		return err
	}
	options.Action = batch.Apply(engine, o.files, approvals, verifier)
	return runStream(cmd, args, &o.streamFlags, options, false)
}

// readFlagFile reads the file that a flag names.
func readFlagFile[T any](flag, name string, read func(io.Reader) (T, error)) (value T, err error) {
	file, err := os.Open(name)
	if err != nil {
		return value, usageErrorf("%s: %v", flag, err)
	}
	defer file.Close()
	if value, err = read(file); err != nil {
		return value, usageErrorf("%s %s: %v", flag, name, err)
	}
	return value, nil
}
