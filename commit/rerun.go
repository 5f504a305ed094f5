package commit

import (
	"context"
	"errors"
	"maps"
	"slices"

	"wvbatch/internal/decode"
	"wvbatch/internal/journal"
	"wvbatch/internal/stage"
	"wvbatch/internal/tree"
	"wvbatch/plan"
)

// The journals of the latest commits are kept, to prove what content cannot:
// that a delete was done, or that later plans built on a result.
const (
	maxRecords     = 256
	maxRecordBytes = 16 << 20
)

// examine runs the plan into a sink, and returns nil if its result is there
// already. pending holds commits that a preview only imagined.
func (s *session) examine(ctx context.Context, p *decode.Plan, pending []*journal.Journal, sink stage.Sink) (*journal.Journal, error) {
	// The record comes first. A plan may fit again only because a later one moved
	// its result away, and must then not run twice.
	if proved, err := s.provedByRecord(p.Fingerprint, pending); proved || err != nil {
		return nil, err
	}
	job := s.engine.job(p, s.root)
	j, err := stage.Run(ctx, job, sink)
	stale := errors.Is(err, plan.ErrSourceHashMismatch) || errors.Is(err, plan.ErrPathMissing) || errors.Is(err, plan.ErrPathExists)
	if stale && stage.Applied(ctx, job) {
		return nil, nil
	}
	if stale && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return j, err
}

// provedByRecord reports whether the plan was committed here, and the tree
// still is exactly what it and the plans that built on it left.
func (s *session) provedByRecord(fingerprint string, pending []*journal.Journal) (bool, error) {
	since, err := s.commitsSince(fingerprint, pending)
	if err != nil || len(since) == 0 {
		return false, err
	}
	net := map[string]journal.File{}
	for i, j := range since {
		builtOn := i == 0 || slices.ContainsFunc(j.Files, func(file journal.File) bool { return net[file.Path].Path != "" })
		if !builtOn {
			continue
		}
		for _, file := range j.Files {
			if earlier, ok := net[file.Path]; ok {
				if !sameState(earlier.After, file.Before) {
					return false, nil // something else changed the file in between
				}
				file.Before = earlier.Before
			}
			net[file.Path] = file
		}
	}
	files := make([]journal.File, 0, len(net))
	for _, path := range slices.Sorted(maps.Keys(net)) {
		files = append(files, net[path])
	}
	if !slices.ContainsFunc(files, func(file journal.File) bool { return !sameState(file.Before, file.After) }) {
		return false, nil // later plans took it all back
	}
	different, err := firstDifferent(s.root, files)
	return err == nil && different == "", err
}

// commitsSince returns the last commit of a plan, and all after it.
func (s *session) commitsSince(fingerprint string, pending []*journal.Journal) ([]*journal.Journal, error) {
	for i, j := range slices.Backward(pending) {
		if j.Fingerprint == fingerprint {
			return pending[i:], nil
		}
	}
	records := s.with(done)
	for i, record := range slices.Backward(records) {
		if record.fingerprint != fingerprint {
			continue
		}
		var since []*journal.Journal
		for _, later := range records[i:] {
			j, err := s.readJournal(later)
			if isDamage(err) {
				return nil, nil // a record only adds proof, so a damaged one stops nothing
			} else if err != nil {
				return nil, err
			}
			since = append(since, j)
		}
		return append(since, pending...), nil
	}
	return nil, nil
}

func sameState(a, b *tree.State) bool { return a == b || a != nil && b != nil && *a == *b }

// firstDifferent returns the first path that is not in its After state, or "".
func firstDifferent(root tree.Root, files []journal.File) (string, error) {
	cursor := root.Cursor()
	defer cursor.Close()
	// A later plan may have made a directory where a file was.
	directories := map[string]bool{}
	for _, file := range files {
		if file.After != nil {
			journal.AddParents(directories, file.Path)
		}
	}
	for _, file := range files {
		info, err := cursor.Stat(file.Path)
		_, blocked := errors.AsType[*tree.Obstacle](err)
		same := file.After == nil && (tree.Absent(err) || directories[file.Path])
		if err == nil && file.After != nil {
			dir, name, _ := cursor.Parent(file.Path) // still open from the Stat
			same, err = tree.Matches(dir, name, info, file.After)
		}
		if err != nil && !blocked && !tree.Absent(err) {
			return "", err
		}
		if !same {
			return file.Path, nil
		}
	}
	return "", nil
}

// keepRecord is part of the commit, so a rollback takes it back with dropRecord.
func (tx *Transaction) keepRecord() error {
	if tx.record.size > maxRecordBytes {
		return nil
	}
	return tx.duplicate(tx.work, journalName, tx.dir, tx.record.name())
}

func (s *session) dropRecord(id string) error {
	for _, record := range s.with(done) {
		if record.id == id {
			return ignoreAbsence(s.dir.Remove(record.name()))
		}
	}
	return nil
}

// pruneRecords drops the oldest records beyond the bounds.
func (s *session) pruneRecords(records []entry) error {
	count, size := 0, int64(0)
	for _, record := range slices.Backward(records) {
		if record.size <= maxRecordBytes {
			count, size = count+1, size+record.size
		}
		if count > maxRecords || size > maxRecordBytes {
			if err := ignoreAbsence(s.dir.Remove(record.name())); err != nil {
				return err
			}
		}
	}
	return nil
}
