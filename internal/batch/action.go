package batch

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"wvbatch/commit"
	"wvbatch/internal/report"
	"wvbatch/internal/verify"
	"wvbatch/plan"
)

// Check returns the action of a dry run.
func Check(preview *commit.Preview, base string, listFiles, diff bool) Action {
	realBase, _ := commit.ResolveRoot(base, ".") // if this fails, so does each record before its action
	return func(ctx context.Context, t *Task) (err error) {
		var result *commit.Result
		if diff {
			// git apply follows no link, so the diff names the directory itself.
			dir, _ := filepath.Rel(realBase, t.Dir)
			var text []byte
			result, text, err = preview.Diff(ctx, t.Dir, t.Plan, filepath.ToSlash(dir))
			t.Diff = string(text)
		} else {
			result, err = preview.DryRun(ctx, t.Dir, t.Plan)
		}
		if err == nil {
			t.succeed(report.Ready, result, listFiles)
		}
		return err
	}
}

// Apply returns the action that commits. approvals and verifier may be nil.
func Apply(engine *commit.Engine, listFiles bool, approvals *report.Approvals, verifier *verify.Runner) Action {
	return func(ctx context.Context, t *Task) error {
		if approvals != nil && !approvals.Allows(t.Root, t.Fingerprint) {
			return &plan.Error{Code: plan.ErrNotApproved, Phase: plan.PhaseValidate, Message: approvals.WhyNot(t.Root, t.Fingerprint)}
		}
		var check func(context.Context, []commit.Change) error
		if verifier != nil {
			check = func(ctx context.Context, changes []commit.Change) error {
				job := verify.Job{Dir: t.Dir, Root: t.Root, ID: t.ID}
				for _, change := range changes {
					job.Files = append(job.Files, change.Path)
				}
				return verifier.Run(ctx, job)
			}
		}
		result, err := engine.ApplyIf(ctx, t.Dir, t.Plan, check)
		if result != nil {
			t.Recovered = recoveryOf(result.Recovered)
		}
		if err == nil {
			t.succeed(report.Applied, result, listFiles)
		}
		return err
	}
}

func (t *Task) succeed(status report.Status, result *commit.Result, listFiles bool) {
	if t.Status = status; result.AlreadyApplied {
		t.Status = report.AlreadyApplied
	}
	t.TransactionID, t.UndoID, t.Message = result.TransactionID, result.UndoID, result.Warning
	t.Files, t.Bytes = len(result.Changes), 0
	for _, change := range result.Changes {
		if change.After != nil {
			t.Bytes += change.After.Size
		}
		if listFiles {
			t.Changes = append(t.Changes, report.Change{Path: change.Path, Kind: change.Kind, Before: (*report.FileState)(change.Before), After: (*report.FileState)(change.After)})
		}
	}
}

// Recover returns the action that settles a root.
func Recover(engine *commit.Engine) Action {
	return func(ctx context.Context, t *Task) error {
		recovery, err := engine.Recover(ctx, t.Dir)
		if t.Status, t.Recovered = report.Clean, recoveryOf(recovery); recovery != nil {
			t.Status = report.Recovered
		}
		// After apply --root repos, "clean" for repos itself would mislead.
		if inner, _ := fs.Glob(os.DirFS(t.Dir), "*/.weavatrix"); len(inner) > 0 && err == nil {
			t.Message = "the roots inside it were not looked at; name them, as in wvbatch recover repos/*"
		}
		return err
	}
}

func recoveryOf(recovery *commit.Recovery) *report.Recovery {
	switch {
	case recovery == nil:
		return nil
	case recovery.Committed:
		return &report.Recovery{TransactionID: recovery.TransactionID, Outcome: report.Committed}
	}
	return &report.Recovery{TransactionID: recovery.TransactionID, Outcome: report.RolledBack}
}
