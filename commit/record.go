package commit

import (
	"errors"
	"slices"

	"wvbatch/internal/journal"
)

// The journals of the latest commits are kept, to prove what content cannot:
// that a delete was done, or that later plans built on a result.
const (
	maxRecords     = 256
	maxRecordBytes = 16 << 20
)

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

// pruneRecords drops the oldest records beyond the bounds, except a newer version's.
func (s *session) pruneRecords(records []entry) error {
	count, size := 0, int64(0)
	for _, record := range slices.Backward(records) {
		if record.size <= maxRecordBytes {
			count, size = count+1, size+record.size
		}
		if count > maxRecords || size > maxRecordBytes {
			err := checkVersion(s.dir, record.name())
			if err == nil {
				err = s.dir.Remove(record.name())
			}
			if ignoreAbsence(err) != nil && !errors.Is(err, journal.ErrNewer) {
				return err
			}
		}
	}
	return nil
}
