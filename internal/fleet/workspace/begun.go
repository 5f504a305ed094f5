package workspace

// A mark for each repository that a run has set out to do and has not done, so that the
// outcome of an earlier run cannot pass for the latest.

import (
	"errors"
	"io/fs"
	"os"

	"wvbatch/internal/git/remote"
)

func (w *Workspace) begunMark(id remote.RepoID) string {
	return w.own(remotesDir, keyOf(id.Location)+".begun-"+keyOf(id.Base))
}

// Begin marks a repository, by its base as it is listed.
func (w *Workspace) Begin(id remote.RepoID) error { return os.WriteFile(w.begunMark(id), nil, 0o666) }

// Finish takes the mark away, if there is one.
func (w *Workspace) Finish(id remote.RepoID) error {
	if err := os.Remove(w.begunMark(id)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// IsUnfinished reports whether a repository has the mark.
func (w *Workspace) IsUnfinished(id remote.RepoID) bool { return exists(w.begunMark(id)) }
