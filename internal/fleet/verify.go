package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"wvbatch/internal/git"
	"wvbatch/internal/proc"
	"wvbatch/internal/report"
	"wvbatch/internal/secret"
	"wvbatch/plan"
)

// verifyResult is one run of the verify command.
type verifyResult struct {
	// failed is the command's own failure.
	failed error
	// rewritten are the tracked files that it changed, in order.
	rewritten []string
}

// verify runs the user's command on the commit and, where that leaves a doubt, on
// the base.
func (r *repoRun) verify(ctx context.Context) error {
	if r.spec.Verifier == nil {
		return nil
	}
	if err := r.progress.enter(ctx, stageVerify); err != nil {
		return err
	}
	change := r.outcome.Change
	commit, err := r.clone.WriteStandIn(ctx, git.Commit{Tree: change.Tree, Parents: change.BaseCommit, Message: r.standInMessage()})
	if err != nil {
		return err
	}
	paths := git.PathsOf(change.differences)
	changed, err := r.runVerifier(ctx, "with the change", commit, change.Tree, paths)
	if err != nil {
		return err
	}
	deleted := change.deletedPaths()
	r.filesMatchChange = len(changed.rewritten)+len(deleted) == 0
	if changed.failed == nil {
		if name, err := r.checkout.FirstUntracked(ctx, deleted); name != "" || err != nil {
			return cmp.Or(err, verifyRewrote(name, "which the change deletes, so it passed on other contents"))
		}
		if len(changed.rewritten) == 0 {
			return nil
		}
		if name, found := firstAmong(changed.rewritten, paths); found {
			return verifyRewrote(name, "a file of the change, so it passed on other contents")
		}
	}

	base, err := r.runVerifier(ctx, "without the change", change.BaseCommit, change.BaseTree, change.oldPaths())
	switch {
	case changed.failed != nil && err == nil && base.failed != nil:
		return withCode(plan.ErrAlreadyBroken, plan.PhaseCommit, fmt.Errorf("with and without the change, %w", changed.failed))
	case changed.failed != nil: // where the base cannot be tried, all that is known is that the change fails
		return withCode(plan.ErrVerifyFailed, plan.PhaseCommit, changed.failed)
	case err != nil:
		return err
	}
	for _, name := range changed.rewritten {
		if _, alsoOnBase := slices.BinarySearch(base.rewritten, name); !alsoOnBase {
			return verifyRewrote(name, "which it leaves alone on the base, so the change is incomplete")
		}
	}
	r.outcome.note("left out, because the verify command rewrites it on the base too: " + report.ListSome(changed.rewritten))
	return nil
}

func (r *repoRun) standInMessage() string {
	if r.spec.Publication != nil {
		if p, err := r.spec.Publication.expand(r.Values(r.outcome.Base)); err == nil { // publishing tells of an error
			return p.commitOf(r.outcome).Message
		}
	}
	return "The change to verify\n"
}

// runVerifier runs the command in a clean checkout of a commit.
func (r *repoRun) runVerifier(ctx context.Context, what, commit, tree string, paths []string) (t verifyResult, err error) {
	r.filesMatchChange = false
	if err := r.checkout.Reset(ctx, commit, tree); err != nil {
		return t, err
	}
	if err := r.checkout.HideUnnormalized(ctx); err != nil {
		return t, err
	}
	verifier := *r.spec.Verifier
	if r.log != nil {
		fmt.Fprintf(r.log, "$ %s # %s\n", secret.Mask(verifier.Command.Shell), what)
	}
	t.failed = r.shell().runCommands(ctx, []string{verifier.Command.Shell}, func(env []string) error {
		verifier.Command.Env = env
		verifier.Command.Unset = git.Locating
		return verifier.Run(ctx, proc.Target{Dir: r.checkout.Dir, Root: r.Name, Files: paths, Log: r.log})
	})
	if problem, gaveNoVerdict := errors.AsType[*plan.Error](t.failed); gaveNoVerdict {
		return t, problem
	}
	t.rewritten, err = r.checkout.Rewritten(ctx)
	return t, err
}

func firstAmong(names, sorted []string) (string, bool) {
	for _, name := range names {
		if _, found := slices.BinarySearch(sorted, name); found {
			return name, true
		}
	}
	return "", false
}

func verifyRewrote(name, why string) error {
	return &plan.Error{Code: plan.ErrVerifyFailed, Phase: plan.PhaseCommit, Path: name,
		Message: fmt.Sprintf("the verify command changed %q, %s; run a command that changes files with --exec", name, why)}
}
