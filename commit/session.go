package commit

import (
	"errors"
	"io/fs"

	"wvbatch/internal/barrier"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
	"wvbatch/plan"
)

// The lock is the Weavatrix reference's, so that the two exclude each other.
const (
	referenceName = "worktree"
	lockName      = "lock"
)

var referenceJournals = []string{"active.jsonl", "active-v2.jsonl", "active-v3.jsonl", "active-undo.jsonl"}

// session is an open root with its state.
type session struct {
	engine *Engine
	root   tree.Root
	state
	lock    vfs.File
	barrier *barrier.Barrier
}

// look opens a root and reads its state, without writing or locking.
func (e *Engine) look(host vfs.FS, path string) (*session, *plan.Error) {
	root, problem := openRoot(host, path)
	if problem != nil {
		return nil, problem
	}
	s := &session{engine: e, root: root}
	if problem := s.openState(false); problem != nil {
		s.close()
		return nil, problem
	}
	return s, nil
}

// acquire opens and locks a root for work on a number of paths. With none, a
// root without state is left without, and unlocked: it has nothing to settle.
func (e *Engine) acquire(path string, paths int) (*session, *plan.Error) {
	root, problem := openRoot(e.fs, path)
	if problem != nil {
		return nil, problem
	}
	s := &session{engine: e, root: root, barrier: e.barriers.Open(root, paths)}
	if paths == 0 {
		if _, err := root.Stat(toolsPath); errors.Is(err, fs.ErrNotExist) {
			return s, nil
		}
	}
	if problem := s.openState(true); problem != nil {
		s.close()
		return nil, problem
	}
	return s, nil
}

// openState opens the state directory. For writing, it makes what is missing
// and takes the lock.
func (s *session) openState(write bool) *plan.Error {
	tools, err := s.subdirectory(s.root, toolsPath, write)
	if err != nil || tools == nil {
		return stateFailedIf(err)
	}
	defer tools.Close()
	reference, err := s.subdirectory(tools, referenceName, write)
	if err != nil {
		return stateFailed(err)
	}
	if reference != nil {
		defer reference.Close()
		if problem := s.enterReference(reference, write); problem != nil {
			return problem
		}
	}
	if s.dir, err = s.subdirectory(tools, "wvbatch", write); err != nil || s.dir == nil {
		return stateFailedIf(err)
	}
	if write {
		if err := errors.Join(s.hideFromGit(reference), s.hideFromGit(s.dir)); err != nil {
			return stateFailed(err)
		}
	}
	return s.list()
}

func stateFailedIf(err error) *plan.Error {
	if err == nil {
		return nil
	}
	return stateFailed(err)
}

func (s *session) enterReference(reference vfs.Dir, lock bool) *plan.Error {
	if lock {
		var err error
		if s.lock, err = reference.Lock(lockName); errors.Is(err, vfs.ErrLocked) {
			return failf(plan.ErrRootBusy, plan.PhaseLock, err, "another wvbatch or Weavatrix process is working in this root; run again when it has finished")
		} else if err != nil {
			return stateFailed(err)
		}
		s.giveToRootOwner(s.lock)
	}
	for _, name := range referenceJournals {
		if _, err := reference.Stat(name); err == nil {
			return needsRecovery(failf(plan.ErrRecoveryRequired, plan.PhaseLock, nil,
				"the Weavatrix reference left the journal %s/%s/%s; only weavatrix-worktree can settle it, so run its recovery first", toolsPath, referenceName, name))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return stateFailed(err)
		}
	}
	return nil
}

// subdirectory returns nil for one that is absent and not to be made.
func (s *session) subdirectory(parent vfs.Dir, name string, create bool) (vfs.Dir, error) {
	dir, err := parent.OpenDir(name)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return dir, err
	case !create:
		return nil, nil
	}
	if err := parent.Mkdir(name); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if dir, err = parent.OpenDir(name); err == nil {
		s.giveToRootOwner(dir)
	}
	return dir, err
}

// ownerOfNew returns who gets something new: the usual owner, which may be nil,
// but in a run as root the root's owner, who would otherwise be locked out.
func (s *session) ownerOfNew(usual *vfs.Owner) *vfs.Owner {
	owner := s.root.Info.Owner
	if owner.UID == 0 || !vfs.Superuser() {
		return usual
	}
	if usual != nil {
		owner.GID = usual.GID
	}
	return &owner
}

// giveToRootOwner is for state, where a failure costs no source.
func (s *session) giveToRootOwner(node vfs.Node) {
	if owner := s.ownerOfNew(nil); owner != nil {
		_ = node.Chown(*owner)
	}
}

// hideFromGit also mends a .gitignore that a crash left empty.
func (s *session) hideFromGit(dir vfs.Dir) error {
	const name, everything = ".gitignore", "*\n"
	switch data, err := tree.ReadFile(dir, name); {
	case err == nil && string(data) == everything:
		return nil
	case err == nil:
		if err := dir.Remove(name); err != nil {
			return err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	_, err := writeFile(dir, name, 0o644, nil, contents([]byte(everything)), nil)
	return err
}

// move gives an entry another status, durably. After an error it may have either.
func (s *session) move(e *entry, to status) error {
	from := e.name()
	e.status = to
	if err := s.dir.Rename(from, s.dir, e.name()); err != nil {
		return err
	}
	return s.barrier.SyncNode(s.dir)
}

func (s *session) close() {
	if s.dir != nil {
		s.dir.Close()
	}
	if s.lock != nil {
		s.lock.Close()
	}
	if s.barrier != nil {
		s.barrier.Close()
	}
	s.root.Close()
}
