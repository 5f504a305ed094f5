// Package report says what a run did, to people and to programs, and reads it
// back.
//
// A report is one [Result] per record, in input order, then one [Summary]. Its
// stored form is JSON Lines, which docs/reports.md describes. A report without
// a summary was cut short.
package report

import "wvbatch/plan"

// Status is the outcome of one record.
type Status string

// The statuses.
const (
	Valid          Status = "valid"
	Ready          Status = "ready"
	Applied        Status = "applied"
	AlreadyApplied Status = "already_applied"
	Clean          Status = "clean"
	Recovered      Status = "recovered"
	Undone         Status = "undone"
	Discarded      Status = "discarded"
	Failed         Status = "failed"
	Skipped        Status = "skipped"
)

// Statuses lists every status, in the order that a summary names them.
func Statuses() []Status {
	return []Status{Valid, Ready, Applied, AlreadyApplied, Clean, Recovered, Undone, Discarded, Failed, Skipped}
}

// Succeeded reports whether a record with this status needs no more work.
func (s Status) Succeeded() bool { return s != Failed && s != Skipped }

// Result is what became of one record.
type Result struct {
	Index  int    `json:"index"` // from 0, over the whole input
	Source string `json:"source,omitempty"`
	Line   int    `json:"line,omitempty"`
	Root   string `json:"root,omitempty"`
	ID     string `json:"id,omitempty"`
	Status Status `json:"status"`

	Fingerprint   string            `json:"fingerprint,omitempty"`
	Operations    int               `json:"operations,omitempty"`
	Edits         *int              `json:"edits,omitempty"` // set along with Operations, also to 0
	Completeness  plan.Completeness `json:"completeness,omitempty"`
	Uncertainties int               `json:"uncertainties,omitempty"`
	Omissions     int               `json:"omissions,omitempty"`

	TransactionID string    `json:"transactionId,omitempty"`
	UndoID        string    `json:"undoId,omitempty"`
	Recovered     *Recovery `json:"recovered,omitempty"`
	// Message says why the record was skipped, or warns.
	Message string      `json:"message,omitempty"`
	Changes []Change    `json:"changes,omitempty"`
	Diff    string      `json:"diff,omitempty"`
	Error   *plan.Error `json:"error,omitempty"`

	// The work done, for progress.
	Files int   `json:"-"`
	Bytes int64 `json:"-"`
}

func (r *Result) isPartial() bool { return r.Completeness == plan.Partial }

// Outcome is the way that an interrupted transaction was settled.
type Outcome string

// The outcomes.
const (
	RolledBack Outcome = "rolled_back"
	Committed  Outcome = "committed"
)

// Recovery is an interrupted transaction that was settled first.
type Recovery struct {
	TransactionID string  `json:"transactionId,omitempty"`
	Outcome       Outcome `json:"outcome"`
}

// Change is what happens to one path. A nil state means that no file is there.
type Change struct {
	Path   string     `json:"path"`
	Kind   plan.Kind  `json:"kind"`
	Before *FileState `json:"before,omitempty"`
	After  *FileState `json:"after,omitempty"`
}

// FileState identifies the contents of a file.
type FileState struct {
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}

// Printer writes a report as it comes. It is not safe for concurrent use.
type Printer interface {
	Result(*Result) error
	Summary(*Summary) error
}
