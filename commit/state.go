package commit

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/journal"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
	"wvbatch/plan"
)

const (
	toolsPath   = ".weavatrix"
	statePath   = toolsPath + "/wvbatch"
	journalName = "journal"
)

// status is the first part of a name in the state directory.
type status string

const (
	staging   status = "staging"   // not begun, or rolled back: only to be removed
	active    status = "active"    // files may have been replaced: to be rolled back
	committed status = "committed" // final: only to be removed
	retained  status = "undo"      // final, and kept for undo
	done      status = "done"      // not a directory, but a journal kept for reruns
)

// entry is a name in the state directory.
type entry struct {
	status status
	id     string // a sequence number, a dash and eight hex digits
	// A done entry's name also holds these, so that most are never opened.
	fingerprint string
	size        int64
}

func (e entry) name() string {
	if e.status == done {
		return fmt.Sprintf("%s-%s-%s-%d", e.status, e.id, e.fingerprint, e.size)
	}
	return string(e.status) + "-" + e.id
}

func (e entry) path() string { return statePath + "/" + e.name() }

func (e entry) sequence() int64 {
	digits, _, _ := strings.Cut(e.id, "-")
	n, _ := strconv.ParseUint(digits, 10, 62)
	return int64(n)
}

func parseEntry(name string) (e entry, ok bool) {
	parts := strings.Split(name, "-")
	if len(parts) < 3 || strings.Trim(parts[1]+parts[2], "0123456789abcdef") != "" {
		return e, false
	}
	e = entry{status: status(parts[0]), id: parts[1] + "-" + parts[2]}
	if len(parts) == 5 {
		e.fingerprint = parts[3]
		e.size, _ = strconv.ParseInt(parts[4], 10, 64)
	}
	return e, e.name() == name && slices.Contains([]status{staging, active, committed, retained, done}, e.status)
}

// state is a root's state directory and its entries, oldest first. dir is nil
// if the root has none.
type state struct {
	dir     vfs.Dir
	entries []entry
}

// list reads the entries. One that it does not know may be a later version's
// unfinished work, so it stops everything.
func (s *state) list() *plan.Error {
	names, err := s.dir.Names()
	if err != nil {
		return stateFailed(err)
	}
	s.entries = s.entries[:0]
	for _, name := range names {
		if e, ok := parseEntry(name); ok {
			s.entries = append(s.entries, e)
		} else if !strings.HasPrefix(name, ".") {
			return needsRecovery(failf(plan.ErrRecoveryRequired, plan.PhaseLock, nil,
				"%q is unknown to this version, and was left as it is; use the newer wvbatch that wrote it, or move it away if it is not wvbatch's", statePath+"/"+name))
		}
	}
	slices.SortFunc(s.entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.sequence(), b.sequence()), cmp.Compare(a.id, b.id))
	})
	return nil
}

func (s *state) with(statuses ...status) []entry {
	var found []entry
	for _, e := range s.entries {
		if slices.Contains(statuses, e.status) {
			found = append(found, e)
		}
	}
	return found
}

func (s *state) newID() string {
	sequence := int64(1)
	if len(s.entries) > 0 {
		sequence += s.entries[len(s.entries)-1].sequence()
	}
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	return fmt.Sprintf("%06d-%x", sequence, random)
}

// readJournal reads the journal of an entry, and holds it to the entry's name.
func (s *state) readJournal(e entry) (*journal.Journal, error) {
	dir, name := s.dir, e.name()
	if e.status != done {
		work, err := s.dir.OpenDir(name)
		if err != nil {
			return nil, err
		}
		defer work.Close()
		dir, name = work, journalName
	}
	data, err := tree.ReadFile(dir, name)
	if err != nil {
		return nil, err
	}
	j, err := journal.Decode(data)
	if err == nil && j.ID != e.id {
		err = errors.New("it belongs to another transaction")
	}
	if err != nil {
		return nil, &damage{err}
	}
	return j, nil
}

// damage is a fault in a journal's content, as opposed to one in reading it.
type damage struct{ error }

func (d *damage) Unwrap() error { return d.error }

func isDamage(err error) bool {
	_, ok := errors.AsType[*damage](err)
	return ok || errors.Is(err, fs.ErrNotExist) || errors.Is(err, vfs.ErrNotDir) || errors.Is(err, tree.ErrNotRegular)
}

// checkVersion looks only at the start of a journal, which may be torn or absent.
func checkVersion(dir vfs.Dir, name string) error {
	if info, err := dir.Stat(name); tree.Absent(err) || err == nil && !info.Mode.IsRegular() {
		return nil
	}
	file, err := dir.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 64))
	if err != nil {
		return err
	}
	return journal.CheckVersion(head)
}

func stateFailed(err error) *plan.Error {
	if errors.Is(err, vfs.ErrNotDir) {
		return failf(plan.ErrInvalidRoot, plan.PhaseLock, err, "%s must be a directory, and hold no links: %v; move what is there away", toolsPath, err)
	}
	return failf(plan.ErrIO, plan.PhaseLock, err, "the state in %s cannot be used: %v; check the root's permissions and the disk", toolsPath, err)
}

func needsRecovery(err *plan.Error) *plan.Error {
	err.RecoveryRequired = true
	return err
}
