// Package state keeps what lies in a root's .weavatrix directory: the locks, the
// transactions with their journals and backups, the history and the receipts.
// It recovers an interrupted transaction, or shows a root as if it had.
//
// A transaction works in one directory below .weavatrix/wvbatch, whose name is
// its status. Each arrow is a rename, made durable before the next step.
//
//	staging-ID ──▶ active-ID ──▶ committed-ID, then removed
//	    ▲            │  ▲  └───▶ undo-ID, kept
//	    └─ rollback ─┘  └─ undo ────┘
//
// Outputs, backups and the journal are durable before the directory becomes
// active. Only then are files replaced, and they are durable before it stops
// being active. So recovery has one rule: roll back what is active, and remove
// what is staging or committed.
package state

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Paths from the root.
const (
	ToolsPath = ".weavatrix"
	Path      = ToolsPath + "/" + ownName
)

const (
	ownName     = "wvbatch"
	journalName = "journal"
)

// Status is the first part of a name in the state directory.
type Status string

// The statuses. Those of files come last.
const (
	Staging   Status = "staging"   // not begun, or rolled back: only to be removed
	Active    Status = "active"    // files may have been replaced: to be rolled back
	Committed Status = "committed" // final: only to be removed
	Retained  Status = "undo"      // final, and kept for undo
	Done      Status = "done"      // a journal in the history
	Undone    Status = ".undone"   // an empty file that tells an undo from a discard
)

// Entry is a name in the state directory.
type Entry struct {
	Status Status
	ID     string // a sequence number, a dash and eight hex digits
	// The names of files also hold these, so that most are never opened.
	Fingerprint string
	Size        int64

	sequence int64
}

// Name returns the entry's name in the state directory.
func (e Entry) Name() string {
	if e.isFile() {
		return fmt.Sprintf("%s-%s-%s-%d", e.Status, e.ID, e.Fingerprint, e.Size)
	}
	return string(e.Status) + "-" + e.ID
}

// Path returns the entry's path from the root.
func (e Entry) Path() string { return Path + "/" + e.Name() }

func (e Entry) isFile() bool { return e.Status == Done || e.Status == Undone }

// ParseEntry reads a name in the state directory.
func ParseEntry(name string) (e Entry, ok bool) {
	parts := strings.Split(name, "-")
	if len(parts) < 3 || strings.Trim(parts[1]+parts[2], "0123456789abcdef") != "" {
		return e, false
	}
	e = Entry{Status: Status(parts[0]), ID: parts[1] + "-" + parts[2], sequence: sequenceOf(parts[1])}
	switch e.Status {
	case Staging, Active, Committed, Retained:
		return e, len(parts) == 3
	case Done, Undone:
		if len(parts) == 5 {
			e.Fingerprint = parts[3]
			e.Size, _ = strconv.ParseInt(parts[4], 10, 64)
			return e, strconv.FormatInt(e.Size, 10) == parts[4]
		}
	}
	return e, false
}

func sequenceOf(id string) int64 {
	digits, _, _ := strings.Cut(id, "-")
	n, _ := strconv.ParseUint(digits, 10, 62)
	return int64(n)
}

// compareEntries orders entries from the oldest to the newest.
func compareEntries(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.sequence, b.sequence), cmp.Compare(a.ID, b.ID))
}
