package state

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"wvbatch/internal/digest"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// A shelter holds hard links to all of a root's state while a user's command runs.
// It lies in the git directory of the checkout, which no git clean reaches, and so
// also serves the recovery after a kill:
//
//	wvbatch-shelter.v1-HASH/lock      is held while the command runs
//	wvbatch-shelter.v1-HASH/partial/  is being filled or removed
//	wvbatch-shelter.v1-HASH/state/    is whole and durable
//
// HASH stands for the way from the top of the checkout to the root.
type shelter struct {
	gitDir vfs.Dir
	name   string
}

const (
	shelterFilling = "partial"
	shelterWhole   = "state"
)

// placeOfShelter returns nil for a root outside any checkout. The shelter need not exist.
func placeOfShelter(host vfs.FS, root string) (*shelter, error) {
	for top := root; ; top = filepath.Dir(top) {
		gitDir, err := openGitDir(host, top)
		if err == nil {
			way, _ := filepath.Rel(top, root)
			hash := digest.Sum([]byte(filepath.ToSlash(way)))
			return &shelter{gitDir, fmt.Sprintf("wvbatch-shelter.v1-%x", hash[:8])}, nil
		}
		if !tree.Absent(err) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, vfs.ErrNotDir) {
			return nil, err
		}
		if top == filepath.Dir(top) {
			return nil, nil
		}
	}
}

// openGitDir follows the file that a submodule or a linked worktree has in its place.
func openGitDir(host vfs.FS, top string) (vfs.Dir, error) {
	gitDir, err := host.OpenRoot(filepath.Join(top, ".git"))
	if !errors.Is(err, vfs.ErrNotDir) {
		return gitDir, err
	}
	dir, err := host.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	text, err := tree.ReadFile(dir, ".git")
	path, isPointer := strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
	if err != nil && !errors.Is(err, tree.ErrNotRegular) {
		return nil, err
	}
	if !isPointer {
		return nil, fs.ErrNotExist
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(top, path)
	}
	return host.OpenRoot(path)
}

// findShelter returns nil unless a root has one.
func findShelter(host vfs.FS, root string) (*shelter, error) {
	s, err := placeOfShelter(host, root)
	if s == nil {
		return nil, err
	}
	if _, err := s.gitDir.Stat(s.name); err != nil {
		s.close()
		return nil, tree.IgnoreAbsence(err)
	}
	return s, nil
}

func (s *shelter) close() { s.gitDir.Close() }

// in calls do with the shelter's own directory.
func (s *shelter) in(do func(vfs.Dir) error) error {
	dir, err := s.gitDir.OpenDir(s.name)
	if err != nil {
		return err
	}
	defer dir.Close()
	return do(dir)
}

// withCopies calls do with what the shelter holds, if it is whole.
func (s *shelter) withCopies(do func(tree.Root) error) error {
	return s.in(func(dir vfs.Dir) error {
		whole, err := openRoot(dir, shelterWhole)
		if err != nil {
			return tree.IgnoreAbsence(err)
		}
		defer whole.Close()
		return do(whole)
	})
}

// fill makes the shelter, and returns its lock also with an error.
func (s *shelter) fill(d *Dir, state tree.Root) (lock vfs.File, err error) {
	cursor := state.Cursor()
	defer cursor.Close()
	all, err := d.linkedCopies(state, cursor)
	if err == nil {
		err = d.makeDirectoryLike(s.gitDir, s.name, vfs.Info{Mode: 0o700})
	}
	if err != nil {
		return nil, err
	}
	err = s.in(func(dir vfs.Dir) error {
		lock, err = dir.Lock(lockName)
		if err != nil {
			return err
		}
		d.giveToRootOwner(lock)
		if err := d.copyDurably(all, dir, shelterFilling); err != nil {
			return err
		}
		if err := dir.Rename(shelterFilling, dir, shelterWhole); err != nil {
			return err
		}
		return errors.Join(d.Barrier.SyncNode(dir), d.Barrier.SyncNode(s.gitDir))
	})
	return lock, err
}

func (d *Dir) copyDurably(all copies, parent vfs.Dir, name string) error {
	dir, _, err := d.subdirectory(parent, name, true)
	if err != nil {
		return err
	}
	root, err := tree.NewRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := d.makeIn(root, all, false); err != nil {
		return err
	}
	return d.syncIn(root, all)
}

// empty puts back what the state directory lacks, and durably removes the shelter.
// One that came back would undo a transaction that has become final since.
func (s *shelter) empty(d *Dir, isRecovery bool) error {
	err := s.withCopies(func(whole tree.Root) error {
		cursor := whole.Cursor()
		defer cursor.Close()
		all, err := d.linkedCopies(whole, cursor)
		if err != nil {
			return err
		}
		return d.restore(all, isRecovery)
	})
	if err == nil {
		err = s.in(func(dir vfs.Dir) error {
			if err := tree.IgnoreAbsence(dir.Rename(shelterWhole, dir, shelterFilling)); err != nil {
				return err
			}
			return d.Barrier.SyncNode(dir)
		})
	}
	if err == nil {
		err = d.removeAll(s.gitDir, s.name, true)
	}
	if err != nil {
		return err
	}
	return d.Barrier.SyncNode(s.gitDir)
}

// emptyAbandonedShelter is the first step of recovery.
func (d *Dir) emptyAbandonedShelter() error {
	s, err := findShelter(d.opener.Host, d.path)
	if s == nil {
		return err
	}
	defer s.close()
	err = s.in(func(dir vfs.Dir) error {
		held, err := dir.Locked(lockName)
		if held {
			return busy(vfs.ErrLocked)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.empty(d, true)
}

// requireWholeState fails if a shelter has state that the root has lost.
func (s *Snapshot) requireWholeState(host vfs.FS) error {
	found, err := findShelter(host, s.Path)
	if found == nil {
		return err
	}
	defer found.close()
	// It may be going away this moment.
	return tree.IgnoreAbsence(found.withCopies(func(whole tree.Root) error {
		all, err := listCopies(whole.View())
		if err != nil {
			return err
		}
		missing := all
		if s.view != nil {
			missing, err = all.missingIn(tree.View{View: s.view, Info: s.Root.Info})
		}
		if entry, _ := all.active(); err == nil && len(missing) > 0 {
			return notSettled(entry, s.Path)
		}
		return err
	}))
}
