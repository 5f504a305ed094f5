package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"wvbatch/commit"
	"wvbatch/internal/produce/roots"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
)

// rootsFlag is --roots, for the commands that work on the state of roots.
type rootsFlag []string

func (f *rootsFlag) register(cmd *cobra.Command, action string) {
	cmd.Flags().StringArrayVar((*[]string)(f), "roots", nil, action+" each directory below --root that `GLOB` matches, or that @FILE lists (repeatable)")
}

// tasks returns a task for each root that the flag names.
func (f rootsFlag) tasks(base string) (tasks []scheduler.Task, err error) {
	if len(f) == 0 {
		return nil, nil
	}
	names, err := roots.Expand(base, f)
	for _, name := range names {
		t := scheduler.Task{Result: report.Result{Root: name}}
		var problem error
		t.Dir, problem = commit.ResolveRoot(base, name)
		if problem != nil {
			t.Fail(problem)
		}
		tasks = append(tasks, t)
	}
	return tasks, err
}

// namedTask returns a task for a root that the user named, which may lie anywhere.
func namedTask(base, root string) scheduler.Task {
	t := scheduler.Task{Result: report.Result{Root: filepath.ToSlash(filepath.Clean(root))}}
	if !filepath.IsAbs(root) {
		root = filepath.Join(base, root)
	}
	var err error
	t.Dir, err = commit.ResolveRoot(root, ".")
	if err != nil {
		t.Fail(err)
	}
	return t
}
