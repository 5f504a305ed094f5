package main

import (
	"github.com/spf13/cobra"

	"wvbatch/internal/fleet"
)

func newPublishCommand() *cobra.Command {
	var o fleetFlags
	cmd := &cobra.Command{
		Use:   "publish --root DIR --branch NAME --message TEXT REPORT...",
		Short: "Commit and push the changes of a report, and open pull requests",
		Long: "Publish takes a report of run, or of apply in your own checkouts. For each repository that\n" +
			"succeeded, it pushes one commit: the reviewed change, on the base that was verified. Your\n" +
			"own branch, index and files stay as they are.\n\n" +
			"Running it again is safe. It pushes only what is new, and never overwrites a branch that\n" +
			"holds someone else's work.",
		Example: "  wvbatch publish --root work --branch go-fix --message 'Apply go fix' run.jsonl\n" +
			"  wvbatch publish --root work --branch go-fix --message 'Apply go fix' --pull-request \\\n" +
			"    --approved approved.jsonl --json run.jsonl > published.jsonl",
		RunE: o.publish,
	}
	o.register(cmd, "the workspace of the run, or the --root of apply")
	return cmd
}

func (o *fleetFlags) publish(cmd *cobra.Command, args []string) error {
	if err := o.completeSpec(cmd, true); err != nil {
		return err
	}
	reports, err := readReports(cmd, args, "name a report of run --json or apply --json")
	if err != nil {
		return err
	}
	reviewed, err := fleet.FromReports(cmd.Context(), &o.spec, o.root, reports)
	if err != nil {
		return err
	}
	return o.runFleet(cmd, reviewed, nil)
}
