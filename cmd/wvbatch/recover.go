package main

import (
	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/scheduler/rootwork"
)

type recoverOptions struct {
	runFlags
	roots rootsFlag
}

func newRecoverCommand() *cobra.Command {
	var o recoverOptions
	cmd := &cobra.Command{
		Use:   "recover [ROOT...]",
		Short: "Finish or roll back an interrupted transaction",
		Long: "Recover leaves each root either fully changed or as it was before. It rolls back a\n" +
			"transaction that was cut off, and finishes an undo that was. It is safe to run at any time,\n" +
			"and apply does the same before it starts.\n\n" +
			"A relative ROOT starts at --root. With no ROOT and no --roots, it recovers --root itself.",
		Example: "  wvbatch recover repos/billing\n  wvbatch recover --root repos --roots '*'",
		RunE:    o.run,
	}
	o.register(cmd)
	o.roots.register(cmd, "recover")
	return cmd
}

func (o *recoverOptions) run(cmd *cobra.Command, names []string) error {
	engine, err := o.engine(cmd)
	if err != nil {
		return err
	}
	tasks, err := o.roots.tasks(o.root)
	if err != nil {
		return err
	}
	if len(names)+len(tasks) == 0 {
		names = []string{"."}
	}
	for _, name := range names {
		tasks = append(tasks, namedTask(o.root, name))
	}
	return runTasks(cmd, &o.runFlags, tasks, rootwork.Recover(engine, tasks))
}

// engine returns an engine for a command that runs no plan.
func (f *runFlags) engine(cmd *cobra.Command) (*commit.Engine, error) {
	if err := f.check(cmd); err != nil {
		return nil, err
	}
	return commit.New(commit.Options{Workers: f.workers})
}
