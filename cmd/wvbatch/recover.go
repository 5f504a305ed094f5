package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/batch"
	"wvbatch/internal/report"
)

func newRecoverCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "recover [ROOT...]",
		Short: "Settle an interrupted transaction",
		Long: "Recover rolls back a transaction whose commit was not final, and completes an interrupted\n" +
			"undo. A relative ROOT starts at --root, which is also the default. It can be repeated, and\n" +
			"apply does the same before it starts.",
		Example: "  wvbatch recover repos/*",
		RunE: func(cmd *cobra.Command, roots []string) error {
			engine, err := flags.engine(cmd)
			if err != nil {
				return err
			}
			if len(roots) == 0 {
				roots = []string{"."}
			}
			tasks := make([]batch.Task, len(roots))
			for i, root := range roots {
				tasks[i] = flags.task(root)
				tasks[i].Index = i
			}
			return runTasks(cmd, &flags, tasks, batch.Recover(engine))
		},
	}
	flags.register(cmd)
	return cmd
}

// engine returns an engine for a command that runs no plan.
func (f *runFlags) engine(cmd *cobra.Command) (*commit.Engine, error) {
	if err := f.check(cmd); err != nil {
		return nil, err
	}
	return commit.New(commit.Options{Workers: f.workers})
}

// task returns a task for a root that the user named, which may lie anywhere.
func (f *runFlags) task(root string) batch.Task {
	t := batch.Task{Result: report.Result{Root: filepath.ToSlash(filepath.Clean(root))}}
	if !filepath.IsAbs(root) {
		root = filepath.Join(f.root, root)
	}
	var err error
	if t.Dir, err = commit.ResolveRoot(root, "."); err != nil {
		t.Fail(err)
	}
	return t
}
