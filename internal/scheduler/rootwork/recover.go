package rootwork

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"wvbatch/commit"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/git"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
)

// Recover returns the work that finishes or rolls back an interrupted transaction.
// It warns of roots inside a task's that are not among all the tasks.
func Recover(engine *commit.Engine, all []scheduler.Task) scheduler.Work {
	named := map[string]bool{}
	for _, t := range all {
		named[t.Dir] = true
	}
	return func(ctx context.Context, t *scheduler.Task) error {
		err := recoverRoot(ctx, engine, t)
		if err == nil {
			t.Message = RootsInside(t.Dir, named)
		}
		return err
	}
}

func recoverRoot(ctx context.Context, engine *commit.Engine, t *scheduler.Task) error {
	recovery, err := engine.Recover(ctx, t.Dir)
	t.Status = report.Clean
	t.Recovered = recoveryOf(recovery)
	if recovery != nil {
		t.Status = report.Recovered
	}
	return err
}

// RecoverUnchanged returns the work of apply for a root with nothing to change. The
// producer saw it as recovery would leave it, so the result is true only after that.
// A root without an interrupted transaction is not written to.
func RecoverUnchanged(engine *commit.Engine) scheduler.Work {
	return func(ctx context.Context, t *scheduler.Task) error {
		root, err := state.Inspect(vfs.OS, t.Dir)
		if errors.Is(err, plan.ErrInvalidRoot) {
			return nil // a machine needs only the checkouts that change
		}
		if err != nil {
			return err
		}
		interrupted := len(root.Unfinished) > 0
		root.Close()
		if !interrupted {
			return nil
		}
		recovery, err := engine.Recover(ctx, t.Dir)
		t.Recovered = recoveryOf(recovery)
		return err
	}
}

// RootsInside returns a warning if a directory has roots with state below it, or "".
// After apply --root repos, finding nothing in repos itself would mislead.
func RootsInside(dir string, except map[string]bool) string {
	patterns := []string{"*", "*/*"}
	if git.IsTop(dir) {
		patterns = patterns[:1] // a checkout has many directories, and is rarely above a fleet
	}
	for _, pattern := range patterns {
		states, _ := fs.Glob(os.DirFS(dir), pattern+"/.weavatrix")
		if slices.ContainsFunc(states, func(state string) bool { return !except[filepath.Join(dir, state, "..")] }) {
			return "the roots inside it were not looked at; give it as --root, with --roots '" + pattern + "'"
		}
	}
	return ""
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
