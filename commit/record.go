package commit

import "slices"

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
