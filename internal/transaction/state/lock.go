package state

import (
	"errors"
	"io/fs"
	"strings"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/plan"
)

// The locks are those of the Weavatrix reference and of its newer server, so that
// all three exclude each other.
const (
	referenceName  = "worktree"
	lockName       = "lock"
	serverLockName = "refactor-write.lock"
)

func (d *Dir) takeLocks(tools, reference vfs.Dir) error {
	if err := d.hold(&d.locks[0], reference, lockName); err != nil {
		return err
	}
	return d.hold(&d.locks[1], tools, serverLockName)
}

// hold takes a lock, unless it is held and its file is still there.
func (d *Dir) hold(held *vfs.File, dir vfs.Dir, name string) error {
	if *held != nil {
		mine, err := (*held).Stat()
		if there, absent := dir.Stat(name); err == nil && absent == nil && mine.SameFile(there) {
			return nil
		}
		(*held).Close()
		*held = nil
	}
	lock, err := dir.Lock(name)
	if errors.Is(err, vfs.ErrLocked) {
		return busy(err)
	}
	if err != nil {
		return err
	}
	d.giveToRootOwner(lock)
	*held = lock
	return nil
}

func busy(cause error) error {
	return failf(plan.ErrRootBusy, plan.PhaseLock, cause, "another wvbatch or Weavatrix process is working in this root; run again when it has finished")
}

func checkReferenceJournals(reference vfs.View) error {
	for _, name := range []string{"active.jsonl", "active-v2.jsonl", "active-v3.jsonl", "active-undo.jsonl"} {
		if _, err := reference.Stat(name); err == nil {
			return needsRecovery(failf(plan.ErrRecoveryRequired, plan.PhaseLock, nil,
				"the Weavatrix reference left the journal %s/%s/%s; only weavatrix-worktree can recover it, so run its recovery first", ToolsPath, referenceName, name))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

const (
	ignoreName = ".gitignore"
	// Other files in .weavatrix may be the project's own.
	ignoreOurs = "/" + ignoreName + "\n/" + serverLockName + "\n/" + referenceName + "/\n/" + ownName + "/\n"
)

// hideFromGit writes one ignore file, or two further down where the project has
// its own in that place.
func (d *Dir) hideFromGit(tools, reference, own vfs.Dir) error {
	if ours, err := writeIgnore(tools, ignoreOurs); ours || err != nil {
		return err
	}
	for _, dir := range []vfs.Dir{reference, own} {
		if _, err := writeIgnore(dir, "*\n"); err != nil {
			return err
		}
	}
	return nil
}

// writeIgnore leaves a file with other rules alone, and mends one that a crash cut.
func writeIgnore(dir vfs.Dir, rules string) (ours bool, err error) {
	switch data, err := tree.ReadFile(dir, ignoreName); {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, tree.ErrNotRegular):
		return false, nil
	case err != nil || string(data) == rules:
		return err == nil, err
	case !strings.HasPrefix(rules, strings.TrimRight(string(data), "\x00")):
		return false, nil
	default:
		if err := dir.Remove(ignoreName); err != nil {
			return false, err
		}
	}
	_, err = writeFile(dir, ignoreName, plainFile, text(rules), nil)
	return err == nil, err
}
