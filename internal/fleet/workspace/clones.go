package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"

	"wvbatch/internal/fs/tempdir"
	"wvbatch/internal/git"
)

// Clones are what the workspace has of one remote, locked against other processes.
//
// There is a clone for each extent that is in use, because git cannot be trusted to
// turn a shallow or partial one into a whole one. An outcome lies in the clone that
// has its objects, and a clone is kept as long as it holds an outcome.
type Clones struct {
	dir  string
	lock *lockedfile.File
}

// LockClones waits until no other process works on the remote at a location.
func (w *Workspace) LockClones(ctx context.Context, location string) (*Clones, error) {
	name := w.own(remotesDir, keyOf(location))
	file, err := lock(ctx, name)
	return &Clones{dir: name + ".d", lock: file}, err
}

// Unlock also deletes the clones that hold no outcome.
func (c *Clones) Unlock() {
	for _, extent := range c.extents() {
		if outcomes, _ := os.ReadDir(c.outcomesIn(extent)); len(outcomes) == 0 {
			_ = c.Remove(extent) // the next run tries again
		}
	}
	if len(c.extents()) == 0 {
		_ = os.RemoveAll(c.dir) // with any diffs
	}
	c.lock.Close()
}

const extentName = "depth-%d-partial-%t"

func (c *Clones) gitDir(extent git.Extent) string {
	return filepath.Join(c.dir, fmt.Sprintf(extentName, extent.Depth, extent.Partial))
}

func (c *Clones) outcomesIn(extent git.Extent) string {
	return filepath.Join(c.gitDir(extent), "outcomes")
}

func (c *Clones) extents() (extents []git.Extent) {
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		var extent git.Extent
		if _, err := fmt.Sscanf(entry.Name(), extentName, &extent.Depth, &extent.Partial); err == nil {
			extents = append(extents, extent)
		}
	}
	return extents
}

// Has reports whether an earlier run has left a clone of that extent.
func (c *Clones) Has(extent git.Extent) bool { return git.IsClone(c.gitDir(extent)) }

// Open opens a clone, or sets up an empty one. An empty url keeps the one that it has.
func (c *Clones) Open(ctx context.Context, url string, extent git.Extent, access git.Access) (*git.Repo, error) {
	if err := os.MkdirAll(c.dir, 0o777); err != nil {
		return nil, err
	}
	return git.OpenClone(ctx, c.gitDir(extent), url, extent, access)
}

// Remove deletes a clone with its outcomes.
func (c *Clones) Remove(extent git.Extent) error {
	// Half of a clone must not pass for a whole one after a kill.
	doomed := filepath.Join(c.dir, "removed")
	if err := tempdir.RemoveAll(doomed); err != nil {
		return err
	}
	if err := os.Rename(c.gitDir(extent), doomed); err != nil {
		return err
	}
	return tempdir.RemoveAll(doomed)
}

// Outcome returns the latest outcome for a base and the clone that has it, or nil.
func (c *Clones) Outcome(base string) ([]byte, git.Extent) {
	for _, extent := range c.extents() {
		if text, err := os.ReadFile(filepath.Join(c.outcomesIn(extent), keyOf(base))); err == nil {
			return text, extent
		}
	}
	return nil, git.Extent{}
}

// Outcomes returns the latest of each base of the remote at a location. It needs no lock,
// since each is replaced whole.
func (w *Workspace) Outcomes(location string) [][]byte { return w.outcomesOf(keyOf(location)) }

// AllOutcomes is [Workspace.Outcomes] for every remote.
func (w *Workspace) AllOutcomes() [][]byte { return w.outcomesOf("*") }

func (w *Workspace) outcomesOf(key string) (texts [][]byte) {
	remotes := os.DirFS(w.own(remotesDir))
	names, _ := fs.Glob(remotes, key+".d/depth-*/outcomes/*") // the pattern is well formed
	for _, name := range names {
		if text, err := fs.ReadFile(remotes, name); err == nil && filepath.Ext(name) == "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// SetOutcome replaces the outcome for a base.
func (c *Clones) SetOutcome(base string, text []byte, extent git.Extent) error {
	if earlier, holder := c.Outcome(base); earlier != nil && holder != extent {
		if err := c.RemoveOutcome(base); err != nil {
			return err
		}
	}
	return writeWhole(filepath.Join(c.outcomesIn(extent), keyOf(base)), text)
}

// RemoveOutcome forgets a base.
func (c *Clones) RemoveOutcome(base string) error {
	_ = os.Remove(diffName(c.dir, base)) // if there is one
	for _, extent := range c.extents() {
		err := os.Remove(filepath.Join(c.outcomesIn(extent), keyOf(base)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
