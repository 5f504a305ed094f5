// Package report says what a run did, to people and to programs, and reads it
// back.
//
// A report is one [Result] per record, in input order, then one [Summary]. Its
// stored form is JSON Lines, which schemas/report.schema.json describes. A report without
// a summary was cut short. The other formats have a package each below this one.
package report

import (
	"wvbatch/internal/text/unidiff"
	"wvbatch/plan"
)

// Status is the outcome of one record.
type Status string

// The statuses.
const (
	Valid          Status = "valid"
	Ready          Status = "ready"
	Applied        Status = "applied"
	AlreadyApplied Status = "already_applied"
	Published      Status = "published"
	Waiting        Status = "waiting"
	TurnedDown     Status = "turned_down"
	Unchanged      Status = "unchanged"
	Clean          Status = "clean"
	Recovered      Status = "recovered"
	Undone         Status = "undone"
	AlreadyUndone  Status = "already_undone"
	Discarded      Status = "discarded"
	Failed         Status = "failed"
	Skipped        Status = "skipped"
)

// Statuses lists every status, in the order that a summary names them.
func Statuses() []Status {
	return []Status{Valid, Ready, Applied, AlreadyApplied, Published, Waiting, TurnedDown, Unchanged, Clean, Recovered, Undone, AlreadyUndone, Discarded, Failed, Skipped}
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
	Unproven      bool              `json:"unproven,omitempty"` // it claims COMPLETE without a proof
	Uncertainties int               `json:"uncertainties,omitempty"`
	Omissions     int               `json:"omissions,omitempty"`

	// BeforeDigest and AfterDigest identify the touched paths and their states.
	BeforeDigest string `json:"beforeDigest,omitempty"`
	AfterDigest  string `json:"afterDigest,omitempty"`
	// OutsideLinks are the links that the plan writes and whose targets leave the root.
	OutsideLinks []string `json:"outsideLinks,omitempty"`

	TransactionID string    `json:"transactionId,omitempty"`
	UndoID        string    `json:"undoId,omitempty"`
	Recovered     *Recovery `json:"recovered,omitempty"`

	// Remote is where the root was cloned from, with any password masked. Base is
	// the branch that the change is for, and BaseCommit the commit it was made on.
	Remote     string `json:"remote,omitempty"`
	Base       string `json:"base,omitempty"`
	BaseCommit string `json:"baseCommit,omitempty"`
	// DefaultBase says that Base is the remote's default branch.
	DefaultBase bool `json:"defaultBase,omitempty"`
	// Variables are the KEY=VALUE pairs of the remote's line in the list.
	Variables map[string]string `json:"variables,omitempty"`
	// Recipe is a digest of what the run was to do, and ChangeDigest one of the
	// difference between the base and the commit.
	Recipe       string `json:"recipe,omitempty"`
	ChangeDigest string `json:"changeDigest,omitempty"`
	// Verified says that the change has passed a verify command.
	Verified bool `json:"verified,omitempty"`
	// OwnBaseCommit is the commit on which this run made and verified the change, if
	// it then found the change published on another BaseCommit.
	OwnBaseCommit string `json:"ownBaseCommit,omitempty"`
	// MessageDigest stands for the message and the author that were published.
	MessageDigest string `json:"messageDigest,omitempty"`
	// Copied says that the command took the result from an earlier report, without a look at the repository.
	Copied bool `json:"copied,omitempty"`
	// Ignored names the new files that the repository's ignore rules kept out.
	Ignored []string `json:"ignored,omitempty"`
	// Branch and Commit hold the published change.
	Branch      string       `json:"branch,omitempty"`
	Commit      string       `json:"commit,omitempty"`
	PullRequest *PullRequest `json:"pullRequest,omitempty"`
	Action      Action       `json:"action,omitempty"`

	// Message says why the record was skipped, or warns.
	Message string      `json:"message,omitempty"`
	Changes []Change    `json:"changes,omitempty"`
	Diff    string      `json:"diff,omitempty"`
	Error   *plan.Error `json:"error,omitempty"`

	// Patch is Diff before it was printed. A stored report has none.
	Patch unidiff.Patch `json:"-"`

	// The work done, for progress.
	Files int   `json:"-"`
	Bytes int64 `json:"-"`

	// aside is where Diff and Changes are, if not here. See [Result.Whole].
	aside *shelved
}

// IsPartial reports whether the plan says that it leaves work undone.
func (r *Result) IsPartial() bool { return r.Completeness == plan.Partial }

// NeedsRecovery reports whether the root holds an interrupted transaction.
func (r *Result) NeedsRecovery() bool {
	return r.Error != nil && (r.Error.RecoveryRequired || r.Error.Code == plan.ErrRecoveryRequired)
}

// Outcome is the way that an interrupted transaction was recovered.
type Outcome string

// The outcomes.
const (
	RolledBack Outcome = "rolled_back"
	Committed  Outcome = "committed"
)

// Recovery is an interrupted transaction that was recovered first.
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

// FileState identifies a file, or a link, whose contents are its target.
type FileState struct {
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`

	Executable bool   `json:"executable,omitempty"`
	Symlink    bool   `json:"symlink,omitempty"`
	Target     string `json:"target,omitempty"`
}

// Printer writes a report as it comes. It is not safe for concurrent use.
type Printer interface {
	Result(*Result) error
	Summary(*Summary) error
}
