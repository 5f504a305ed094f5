package state

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"wvbatch/internal/fs/pool"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state/journal"
	"wvbatch/plan"
)

// Settle rolls back what is active, and removes what is staging or committed. It
// returns the transaction that mattered most, as it was found, or nil.
func (d *Dir) Settle() (recovered *Entry, err error) {
	all := slices.Concat(d.Unfinished, d.superseded)
	if len(all) == 0 {
		return nil, d.removeLeftShield()
	}
	// A killed process may have renamed an entry and not synced that. Acting on
	// the name first would let a power loss bring back the old one.
	if err := d.Sync(); err != nil {
		return nil, unsettled(all[0], SyncFailed(plan.PhaseRecover, "the state of the interrupted transaction", err))
	}
	if err := d.removeSuperseded(); err != nil {
		return nil, cleanupFailed(all[0], err)
	}
	for _, e := range slices.Backward(slices.Clone(d.Unfinished)) {
		if recovered == nil || e.Status == Active {
			recovered = new(e)
		}
		if err := d.settle(e); err != nil {
			return nil, err
		}
	}
	if err := d.removeLeftShield(); err != nil {
		return nil, err
	}
	return recovered, d.list()
}

func (d *Dir) removeLeftShield() error {
	if !d.shielded {
		return nil
	}
	return stateFailed(d.removeShield())
}

func (d *Dir) settle(e Entry) error {
	if e.Status != Committed && d.traits.Layered {
		if err := d.copyUpLinked(e); err != nil {
			return rollbackFailed(e, err)
		}
	}
	if e.Status == Active {
		j, err := d.ReadJournal(e)
		if err != nil {
			return journalUnusable(e, err)
		}
		if problem := d.rollBack(&e, j, nil); problem != nil {
			problem.Phase = plan.PhaseRecover
			return problem
		}
	}
	if err := d.removeKnown(e); errors.Is(err, journal.ErrNewer) {
		return journalUnusable(e, err)
	} else if err != nil {
		return cleanupFailed(e, err)
	}
	return nil
}

// Abandon rolls this process's transaction back from wherever it stands, and
// removes it. touched marks the files that may have changed. restored says that
// the root's files are as before, whatever else failed.
func (w *Work) Abandon(touched []bool) (restored bool, problem *plan.Error) {
	d := w.state
	untouched := !slices.Contains(touched, true)
	// A rename that reported an error may have happened, so look.
	err := d.list()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return untouched && w.entry.Status == Staging, rollbackFailed(w.entry, err)
	}
	own, found := Find(d.Unfinished, w.entry.ID)
	if !found {
		own, found = Find(d.Receipts, w.entry.ID)
	}
	switch gone := err != nil || !found; {
	case gone && untouched:
		return true, nil
	case gone:
		return false, unsettled(w.entry, failf(plan.ErrRollbackFailed, plan.PhaseRollback, nil,
			"another program, such as git clean -x, deleted the backups in %s, and the plan's changes are still in place; restore the root from version control", Path))
	}
	if own.Status == Committed || own.Status == Retained {
		// The new status may not be durable, and a second sync of it would prove nothing.
		if err := d.move(&own, Active); err != nil {
			return false, rollbackFailed(own, err)
		}
	}
	if own.Status == Active {
		if problem := d.rollBack(&own, w.Journal, touched); problem != nil {
			return false, problem
		}
	}
	if err := d.remove(own); err != nil {
		return true, cleanupFailed(own, err)
	}
	return true, nil
}

// Tidy removes what a final transaction no longer needs.
func (w *Work) Tidy() error {
	d := w.state
	if w.entry.Status == Committed {
		if err := d.remove(w.entry); err != nil {
			return err
		}
	} else if d.receiptOf != nil {
		d.receiptOf[w.Journal.Fingerprint] = w.entry.ID
	}
	return errors.Join(d.pruneUndone(w.Journal.Fingerprint), d.pruneHistory())
}

// removeKnown is remove for an entry that another version may have written.
func (d *Dir) removeKnown(e Entry) error {
	work, err := d.dir.OpenDir(e.Name())
	if err != nil {
		return tree.IgnoreAbsence(err)
	}
	err = checkVersion(work, journalName)
	work.Close()
	if err != nil {
		return err
	}
	return d.remove(e)
}

// remove deletes an entry whose files are of no more use.
func (d *Dir) remove(e Entry) error {
	// A staging entry's backups are links to live files. One that came back after
	// a power loss, without its directory, would mark its file as hard-linked.
	if err := d.removeAll(d.dir, e.Name(), e.Status == Staging); err != nil {
		return err
	}
	d.drop(e)
	return nil
}

// removeAll deletes a directory of the state, with all in it.
func (d *Dir) removeAll(parent vfs.Dir, name string, sync bool) error {
	dir, err := parent.OpenDir(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Names()
	if err != nil {
		return err
	}
	// Freeing a file's blocks can wait for the disk. In path order, which is how a
	// checkout was laid out, the requests in flight are neighbours and get merged.
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	var files []string
	for _, name := range names {
		if name == olderName || name != journalName && !strings.Contains(name, ".") {
			err = d.removeAll(dir, name, sync)
			if !errors.Is(err, vfs.ErrNotDir) {
				if err != nil {
					return err
				}
				continue
			}
		}
		files = append(files, name)
	}
	err = d.opener.removers.Run(context.Background(), len(files), func(loop *pool.Loop) error {
		for i := range loop.Items {
			if err := tree.IgnoreAbsence(dir.Remove(files[i])); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && sync {
		err = d.Barrier.SyncNode(dir)
	}
	if err != nil {
		return err
	}
	return parent.RemoveDir(name)
}
