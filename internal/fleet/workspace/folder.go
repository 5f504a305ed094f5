package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"

	"wvbatch/internal/fleet/ondisk"
	"wvbatch/internal/fs/tempdir"
	"wvbatch/internal/git/remote"
	"wvbatch/plan"
)

// Folder is the place of the checkout with some name, locked against other
// processes. What lies there is ours to delete only while its note is not empty.
type Folder struct {
	Name, Dir string

	workspace *Workspace
	file      *lockedfile.File
	note      note
}

// note says what a folder holds.
type note struct {
	Name  string `json:"name"`
	Shown *shown `json:"shown,omitempty"`
	// Applied is written only by 1.1.0.
	Applied *Applied `json:"change,omitempty"`
}

// shown is a change that a checkout was left with, for people to look at.
type shown struct {
	Repo   remote.RepoID `json:"repo"`
	Digest string        `json:"digest"`
	Files  ondisk.Files  `json:"files"`
	// Stamp covers the base, and all of the checkout as it was left. It may be empty.
	Stamp string `json:"stamp"`
}

// Applied is a verified change as 1.1.0 kept it: as files in a checkout, which is
// a clone of its own.
type Applied struct {
	Remote string `json:"remote"` // masked
	Base   string `json:"base"`
	// BaseCommit is empty in a repository without commits.
	BaseCommit string       `json:"baseCommit"`
	BaseTree   string       `json:"baseTree"`
	Plans      []string     `json:"plans"` // the fingerprint of each
	Files      ondisk.Files `json:"files"`
}

// LockFolder waits until no other process works on the checkout with that name.
func (w *Workspace) LockFolder(ctx context.Context, name string) (*Folder, error) {
	file, err := lock(ctx, w.noteOf(name))
	if err != nil {
		return nil, err
	}
	f := &Folder{Name: name, Dir: w.pathOf(name), workspace: w, file: file}
	if text, err := io.ReadAll(file); err != nil || json.Unmarshal(text, &f.note) != nil {
		f.note = note{} // torn by a kill, so no run has reported it
	}
	return f, nil
}

// Unlock lets other processes in.
func (f *Folder) Unlock() { f.file.Close() }

// Applied returns the change that 1.1.0 left in the folder, or nil.
func (f *Folder) Applied() *Applied { return f.note.Applied }

// ShownFiles returns the files of a change as the checkout was left with them, or
// nil if it does not show that change.
func (f *Folder) ShownFiles(repo remote.RepoID, digest string) ondisk.Files {
	s := f.note.Shown
	isShown := s != nil && s.Repo == repo && s.Digest == digest
	if !isShown || !exists(filepath.Join(f.Dir, ".git")) {
		return nil
	}
	return s.Files
}

// setShown never leaves the note empty, so the folder stays ours after a kill.
func (f *Folder) setShown(s *shown) error {
	f.note = note{Name: f.Name, Shown: s}
	text, err := json.Marshal(f.note)
	if err != nil {
		return err
	}
	if _, err := f.file.WriteAt(text, 0); err != nil {
		return err
	}
	return f.file.Truncate(int64(len(text)))
}

// claim takes the place for a checkout. With another list, earlier runs may have
// had checkouts around it, which it deletes, or inside it.
func (f *Folder) claim() error {
	w, top := f.workspace, f.Name
	for above := path.Dir(f.Name); above != "."; above = path.Dir(above) {
		if w.owns(above) && exists(filepath.Join(w.pathOf(above), ".git")) {
			top = above
		}
	}
	if !w.holdsOnlyOurs(top) {
		return &plan.Error{Code: plan.ErrInvalidRoot, Phase: plan.PhaseOpen,
			Message: fmt.Sprintf("%s holds something that wvbatch did not put there; move it out of the workspace", f.Dir)}
	}
	if err := f.setShown(nil); err != nil {
		return err
	}
	// A command may also have put a file or a link in the place of its directory.
	info, statErr := os.Lstat(f.Dir)
	isReplaced := statErr == nil && !info.IsDir()
	if top != f.Name || isReplaced {
		if err := tempdir.RemoveAll(w.pathOf(top)); err != nil {
			return err
		}
	}
	return errors.Join(os.MkdirAll(f.Dir, 0o777), os.MkdirAll(f.stateDir(), 0o777))
}

// Discard deletes the checkout and gives the place up.
func (f *Folder) Discard() error {
	if !f.workspace.owns(f.Name) {
		return nil
	}
	if err := errors.Join(tempdir.RemoveAll(f.Dir), tempdir.RemoveAll(f.stateDir())); err != nil {
		return err
	}
	f.note = note{}
	return f.file.Truncate(0)
}

func (f *Folder) stateDir() string { return f.workspace.noteOf(f.Name) + ".d" }

func (w *Workspace) pathOf(name string) string { return filepath.Join(w.dir, filepath.FromSlash(name)) }

func (w *Workspace) noteOf(name string) string { return w.own(checkoutsDir, keyOf(name)) }

func (w *Workspace) owns(name string) bool {
	info, err := os.Stat(w.noteOf(name))
	return err == nil && info.Size() > 0
}

func (w *Workspace) holdsOnlyOurs(name string) bool {
	if w.owns(name) {
		return true
	}
	entries, err := os.ReadDir(w.pathOf(name))
	for _, entry := range entries {
		if !entry.IsDir() || !w.holdsOnlyOurs(name+"/"+entry.Name()) {
			return false
		}
	}
	return err == nil || errors.Is(err, fs.ErrNotExist)
}
