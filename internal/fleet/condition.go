package fleet

import (
	"context"
	"errors"

	"wvbatch/internal/proc"
	"wvbatch/internal/produce/codemod"
	"wvbatch/plan"
)

// applyCondition runs the command of --if in the base. Where that says no, it gives the
// outcome an empty change.
func (r *repoRun) applyCondition(ctx context.Context) error {
	if r.spec.Condition == "" {
		return nil
	}
	r.progress.announce("if")
	command := codemod.Options{Commands: []string{r.spec.Condition}, Timeout: r.spec.Timeout, Log: r.log, Name: r.Name}
	err := r.shell().runCommands(ctx, command.Commands, func(env []string) error { return command.Run(ctx, r.checkout.Dir, env) })
	if answer, ended := errors.AsType[*proc.Error](err); ended && answer.ExitCode == 1 {
		r.outcome.Change = &Change{BaseCommit: r.base.Commit, BaseTree: r.base.Tree, Tree: r.base.Tree}
		r.outcome.Work.Notes = append(r.outcome.Work.Notes, "it does not meet the condition")
		return nil
	}
	if err != nil {
		return withLabel("--if", withCode(plan.ErrCommandFailed, plan.PhasePrepare, err))
	}
	// What the command has written is no part of the change.
	return r.checkout.Reset(ctx, r.base.Commit, r.base.Tree)
}
