// Package rootwork holds what the scheduler can do in a root: check, apply, recover
// and undo.
package rootwork

import (
	"context"
	"fmt"

	"wvbatch/commit"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/git"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/proc"
	"wvbatch/internal/produce"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/transaction/staging"
	"wvbatch/plan"
	"wvbatch/stage"
)

// Apply returns the work that applies each task's plan. The tasks of one run are
// one series. approvals and verifier may be nil.
func Apply(engine *commit.Engine, listFiles bool, approvals *report.Approvals, verifier *proc.Verifier) scheduler.Work {
	series := engine.NewSeries()
	return func(ctx context.Context, t *scheduler.Task) error {
		if approvals.TurnsDown(t.Root, t.Fingerprint) {
			t.Status = report.TurnedDown
			t.Message = report.TurnedDownInApprovals
			return nil
		}
		if approvals != nil && !approvals.Allows(t.Root, t.Fingerprint) {
			return &plan.Error{Code: plan.ErrNotApproved, Phase: plan.PhaseValidate, Message: approvals.WhyNot(t.Root, t.Fingerprint)}
		}
		if err := checkNoNewLink(t); err != nil {
			return err
		}
		var verify func(context.Context, []commit.Change) error
		if verifier != nil {
			verify = func(ctx context.Context, changes []commit.Change) error {
				git.LearnPasswords(ctx, t.Dir)
				return verifier.Run(ctx, targetOf(t, t.Dir, changes))
			}
		}
		result, err := series.Apply(refusingSecrets(ctx, t.Dir), t.Dir, t.Plan, t.Later, verify)
		if result != nil {
			t.Recovered = recoveryOf(result.Recovered)
		}
		if err == nil {
			t.Status = report.Applied
			Describe(t, result, listFiles)
		}
		return err
	}
}

func refusingSecrets(ctx context.Context, root string) context.Context {
	return staging.RefusingSecrets(ctx, produce.BaseOf(ctx, root))
}

// checkNoNewLink refuses a root that an earlier plan, for a root around it, has
// turned into a link since the task's directory was resolved. The source has refused
// it already, unless the two records spell the way there differently.
func checkNoNewLink(t *scheduler.Task) error {
	if now, err := vfs.OS.RealPath(t.Dir); err == nil && now != t.Dir {
		return &plan.Error{Code: plan.ErrPathEscape, Phase: plan.PhaseOpen,
			Message: fmt.Sprintf("the root %q now leads by a link to %q, and no plan is applied through a link that the run has made; name the directory itself", t.Root, now)}
	}
	return nil
}

func targetOf(t *scheduler.Task, dir string, changes []commit.Change) proc.Target {
	target := proc.Target{Dir: dir, Root: t.Root, ID: t.ID}
	for _, change := range changes {
		target.Files = append(target.Files, change.Path)
	}
	return target
}

// Describe puts what a plan did, or would do, in a task's result. It changes the
// status only if the plan was applied already.
func Describe(t *scheduler.Task, result *commit.Result, listFiles bool) {
	if result.AlreadyApplied {
		t.Status = report.AlreadyApplied
	}
	t.TransactionID = result.TransactionID
	t.UndoID = result.UndoID
	t.Message = result.Warning
	t.BeforeDigest, t.AfterDigest = result.Digests()
	t.Files = len(result.Changes)
	t.Bytes = 0
	for _, change := range result.Changes {
		if change.After != nil {
			t.Bytes += change.After.Size
		}
	}
	// A large plan's transitions take much memory, and a Weavatrix plan has no links.
	if !listFiles && decode.Open(t.Plan).Portable {
		return
	}
	for i, transition := range result.Transitions() {
		if transition.LinkLeavesRoot() {
			t.OutsideLinks = append(t.OutsideLinks, transition.Path)
		}
		if listFiles {
			t.Changes = append(t.Changes, report.Change{
				Path:   transition.Path,
				Kind:   result.Changes[i].Kind,
				Before: stateOf(transition.Before),
				After:  stateOf(transition.After),
			})
		}
	}
}

func stateOf(file *stage.File) *report.FileState {
	if file == nil {
		return nil
	}
	return &report.FileState{SHA256: file.SHA256, Size: file.Size, Executable: file.Executable, Symlink: file.LinkTarget != "", Target: file.LinkTarget}
}
