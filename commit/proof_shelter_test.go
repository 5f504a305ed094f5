package commit

import (
	"context"
	"errors"
	"io/fs"
	"testing"

	"wvbatch/internal/fs/simfs"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
)

// removeTree does what git clean -ffdx does to a directory, one call at a time.
func removeTree(parent vfs.Dir, name string) error {
	dir, err := parent.OpenDir(name)
	if errors.Is(err, vfs.ErrNotDir) {
		return parent.Remove(name)
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Names()
	for _, name := range names {
		err = errors.Join(err, removeTree(dir, name))
	}
	return errors.Join(err, parent.RemoveDir(name))
}

func cleaning(name string, to outcome, verdict error) action {
	return action{name, isOld, to, func(w *world, e *Engine) error {
		_, err := e.ApplyIf(context.Background(), simRoot, w.plan, func(context.Context, []Change) error {
			root, err := e.roots.Host.OpenRoot(simRoot)
			if err != nil {
				return err
			}
			defer root.Close()
			return errors.Join(removeTree(root, state.ToolsPath), verdict)
		})
		if errors.Is(err, plan.ErrVerifyFailed) && errors.Is(err, verdict) {
			return nil
		}
		return err
	}}
}

// A change that has not passed must be rolled back, whatever is gone of the state.
func TestProofCrashesWhileTheStateIsDeleted(t *testing.T) {
	small := []*scenario{newScenario(t, "two files", "modify m", "delete d/f")}
	actions := []action{cleaning("clean and fail", isOld, errors.New("rejected")), cleaning("clean and pass", isUndoable, nil)}
	where := breadth([]platform{swapping}, []platform{perFile, swapping}, platforms)
	eachWorld(t, small, where, actions, func(t *testing.T, w *world) {
		w.start.Put(simGitDir, simfs.Entry{Mode: fs.ModeDir | 0o755})
		if err := (&exploration{world: w, killedStride: effort(0, 40, 5)}).run(); err != nil {
			t.Error(err)
		}
	})
}
