package commit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"wvbatch/internal/journal"
	"wvbatch/internal/pool"
	"wvbatch/plan"
)

// Recovery tells how an interrupted transaction was settled.
type Recovery struct {
	TransactionID string
	// Committed says that the transaction was final and needed only tidying.
	// Otherwise the root is as it was before it.
	Committed bool
}

// Recover settles an interrupted transaction or undo, and returns nil if there
// is none. It can be repeated. Once begun it runs to its end.
func (e *Engine) Recover(ctx context.Context, root string) (*Recovery, error) {
	s, recovery, problem := e.acquireSettled(ctx, root)
	if problem != nil {
		return nil, problem
	}
	defer s.close()
	// A commit that was cut off just before its last sync looks final, and is not yet.
	if kept := s.with(retained); recovery == nil && len(kept) > 0 {
		if err := s.barrier.SyncNode(s.dir); err != nil {
			return nil, unsettled(kept[len(kept)-1], syncFailed(plan.PhaseRecover, "the last commit", err))
		}
	}
	return recovery, nil
}

func (e *Engine) acquireSettled(ctx context.Context, root string) (*session, *Recovery, *plan.Error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, inPhase(plan.PhaseOpen, err)
	}
	s, problem := e.acquire(root, 0)
	if problem != nil {
		return nil, nil, problem
	}
	recovery, problem := s.settle()
	if problem != nil {
		s.close()
		return nil, nil, problem
	}
	return s, recovery, nil
}

// settle rolls back what is active, and removes what is staging or committed.
func (s *session) settle() (recovery *Recovery, problem *plan.Error) {
	unfinished := s.with(staging, active, committed)
	if len(unfinished) == 0 {
		return nil, nil
	}
	// A killed process may have renamed an entry and not synced that. Acting on
	// the name first would let a power loss bring back the old one.
	if err := s.barrier.SyncNode(s.dir); err != nil {
		return nil, unsettled(unfinished[0], syncFailed(plan.PhaseRecover, "the state of the interrupted transaction", err))
	}
	for _, e := range slices.Backward(unfinished) {
		if recovery == nil || e.status == active {
			recovery = &Recovery{TransactionID: e.id, Committed: e.status == committed}
		}
		if e.status == active {
			j, err := s.readJournal(e)
			if err != nil {
				return nil, journalUnusable(e, err)
			}
			if problem := s.rollBack(&e, j, len(j.Files)); problem != nil {
				problem.Phase = plan.PhaseRecover
				return nil, problem
			}
		}
		if err := s.removeKnown(e); errors.Is(err, journal.ErrNewer) {
			return nil, journalUnusable(e, err)
		} else if err != nil {
			return nil, cleanupFailed(e, err)
		}
	}
	return recovery, s.list()
}

func journalUnusable(e entry, err error) *plan.Error {
	code, advice := plan.ErrIO, "mend that and run wvbatch recover"
	if errors.Is(err, journal.ErrNewer) {
		code, advice = plan.ErrJournalCorrupt, "recover with that version"
	} else if isDamage(err) {
		code, advice = plan.ErrJournalCorrupt, "the root may be half changed: restore it from version control, or from the backups beside the journal, then delete "+e.path()
	}
	return unsettled(e, failf(code, plan.PhaseRecover, err, "the journal %s/%s cannot be used, and nothing was touched: %v; %s", e.path(), journalName, err, advice))
}

func cleanupFailed(e entry, err error) *plan.Error {
	return unsettled(e, failf(plan.ErrIO, plan.PhaseCleanup, err, "the root's files are whole, but %s could not be removed: %v; mend that and run wvbatch recover", e.path(), err))
}

// removeKnown is remove for an entry that another version may have written.
func (s *session) removeKnown(e entry) error {
	work, err := s.dir.OpenDir(e.name())
	if err != nil {
		return err
	}
	err = checkVersion(work, journalName)
	if work.Close(); err != nil {
		return err
	}
	return s.remove(e)
}

// remove deletes a staging or committed entry.
func (s *session) remove(e entry) error {
	work, err := s.dir.OpenDir(e.name())
	if err != nil {
		return err
	}
	defer work.Close()
	names, err := work.Names()
	if err != nil {
		return err
	}
	// Freeing a file's blocks can wait for the disk. In path order, which is how a
	// checkout was laid out, the requests in flight are neighbours and get merged.
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	err = s.engine.removers.Run(context.Background(), len(names), func(loop *pool.Loop) error {
		for i := range loop.Items {
			if err := ignoreAbsence(work.Remove(names[i])); err != nil {
				return err
			}
		}
		return nil
	})
	// A staging entry's backups are links to live files. One that came back after
	// a power loss, without its directory, would mark its file as hard-linked.
	if err == nil && e.status == staging {
		err = s.barrier.SyncNode(work)
	}
	if err != nil {
		return err
	}
	return s.dir.RemoveDir(e.name())
}
