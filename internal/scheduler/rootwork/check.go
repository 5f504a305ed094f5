package rootwork

import (
	"context"
	"io"
	"path/filepath"

	"wvbatch/commit"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/text/unidiff"
)

// Check returns the work of a dry run. A diff names its paths from base.
func Check(preview *commit.Preview, base string, listFiles, diff bool) scheduler.Work {
	realBase, _ := commit.ResolveRoot(base, ".") // if this fails, so does each record before its work
	return func(ctx context.Context, t *scheduler.Task) error {
		var patch io.Writer
		if diff {
			patch = patchOf{Writer: io.Discard, task: t}
		}
		// git apply follows no link, so the diff names the directory itself.
		dir, _ := filepath.Rel(realBase, t.Dir)
		result, err := preview.Predict(refusingSecrets(ctx, t.Dir), t.Dir, t.Plan, t.Later, patch, filepath.ToSlash(dir))
		if err == nil {
			t.Status = report.Ready
			Describe(t, result, listFiles)
		}
		return err
	}
}

// patchOf takes a preview's diff before it is printed, so that the diffs of a
// series can be joined.
type patchOf struct {
	io.Writer
	task *scheduler.Task
}

func (p patchOf) TakePatch(patch unidiff.Patch) { p.task.Patch, p.task.Diff = patch, patch.Text() }
