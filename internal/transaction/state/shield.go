package state

import (
	"errors"

	"wvbatch/internal/fs/overlay"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/plan"
)

// shieldName makes the state directory look like a repository of its own.
const shieldName = ".git"

// Shield keeps a root's state through a user's command, which may well clean the
// checkout: the active transaction, the receipts and the history.
//
// git clean -x passes over a nested repository, so for that time the state
// directory is made one. Against anything more thorough, the shield has copies: in
// a [shelter], or for a root outside any checkout in this process.
type Shield struct {
	work  *Work
	locks []vfs.File // stand in for the root's, whose files may be deleted

	shelter *shelter // nil if the copies are in the store
	store   overlay.Store
	stored  copies
}

// Shield raises a shield. Close it after use.
func (w *Work) Shield() (*Shield, error) {
	s := &Shield{work: w}
	err := s.makeRepository()
	if err == nil {
		err = s.makeCopies()
	}
	if err != nil {
		if s.shelter != nil {
			_ = s.shelter.empty(w.state, false) // the next recovery tries again
		}
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Shield) makeRepository() error {
	d := s.work.state
	git, _, err := d.subdirectory(d.dir, shieldName, true)
	if err != nil {
		return err
	}
	defer git.Close()
	lock, err := git.Lock(lockName)
	if err != nil {
		return err
	}
	s.locks = append(s.locks, lock)
	_, err = writeFile(git, "HEAD", plainFile, text("ref: refs/heads/main\n"), nil)
	return errors.Join(err, git.Mkdir("objects"), git.Mkdir("refs"))
}

func (s *Shield) makeCopies() error {
	d := s.work.state
	state, err := d.openState()
	if err != nil {
		return err
	}
	defer state.Close()
	s.shelter, err = placeOfShelter(d.opener.Host, d.path)
	if err != nil {
		return err
	}
	if s.shelter != nil && s.shelter.gitDir.Writable() != nil {
		s.shelter.close()
		s.shelter = nil
	}
	if s.shelter == nil {
		s.stored, err = d.storedCopies(state.View(), &s.store)
		return err
	}
	lock, err := s.shelter.fill(d, state)
	if lock != nil {
		s.locks = append(s.locks, lock)
	}
	return err
}

// Restore puts back whatever is gone of the locks and of the state.
func (s *Shield) Restore() (err error) {
	w, d := s.work, s.work.state
	// The backups matter more than a lock that another process has taken meanwhile.
	_, notEntered := d.enter()
	w.Close()
	if s.shelter != nil {
		err = s.shelter.empty(d, false)
		if err != nil {
			err = unsettled(w.entry, failf(plan.ErrIO, plan.PhaseCommit, err,
				"the copy of %s in the git directory could not be put back and removed: %v; fix that and run wvbatch recover", Path, err))
		}
	} else {
		err = d.restore(s.stored, false)
	}
	if err == nil {
		var root tree.Root
		root, err = d.openWork(w.entry)
		if err == nil {
			w.root = root
		}
	}
	return errors.Join(err, notEntered)
}

// Close takes the shield down. If that fails, the next recovery finishes it.
func (s *Shield) Close() {
	for _, lock := range s.locks {
		lock.Close()
	}
	if s.shelter != nil {
		s.shelter.close()
	}
	s.store.Close()
	_ = s.work.state.removeShield()
}

func (d *Dir) checkShieldAbandoned() error {
	held, err := shieldHeld(d.dir)
	if held {
		return busy(vfs.ErrLocked)
	}
	return err
}

func (d *Dir) removeShield() error {
	err := tree.IgnoreAbsence(d.removeAll(d.dir, shieldName, false))
	d.shielded = err != nil
	return err
}

func shieldHeld(state vfs.Dir) (bool, error) {
	git, err := state.OpenDir(shieldName)
	if err != nil {
		return false, tree.IgnoreAbsence(err)
	}
	defer git.Close()
	return git.Locked(lockName)
}
