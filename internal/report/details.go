package report

import (
	"bytes"
	"encoding/gob"
	"io"
	"strings"
	"sync"

	"wvbatch/internal/input/spool"
)

// The details of a result are its Diff and its Changes. They grow with the change,
// and those of all results need not fit in memory.
const (
	// smallDetails take about as much memory as the rest of their result, and stay with it.
	smallDetails = 512
	// detailsBudget is how much of the others stays in memory, so that a small
	// report needs no temporary file.
	detailsBudget = 8 << 20
)

// processShelf holds what SetAside moves, until the process ends.
var processShelf shelf

// SetAside moves Diff and Changes to a temporary file, if they are bulky and a
// small budget of memory is used up. Afterwards, read them through [Result.Whole],
// and call [Result.DropDetails] before setting them anew. If it fails, the result is
// as it was. It is safe for concurrent use on different results.
func (r *Result) SetAside() error { return processShelf.take(r) }

// Whole returns the result with its Diff and Changes: r itself, or a copy if they
// were set aside.
func (r *Result) Whole() (*Result, error) {
	if r.aside == nil {
		return r, nil
	}
	diff, changes, err := r.aside.load()
	if err != nil {
		return nil, err
	}
	whole := *r
	whole.Diff = diff
	whole.Changes = changes
	whole.aside = nil
	return &whole, nil
}

// HasDiff reports whether the result has one, wherever that is.
func (r *Result) HasDiff() bool { return r.Diff != "" || r.aside != nil && r.aside.diffSize > 0 }

// DropDetails forgets Diff and Changes, wherever they are. Copies of r keep theirs.
func (r *Result) DropDetails() { r.Diff, r.Changes, r.aside = "", nil, nil }

// detailsSize is about the memory that the details take when loaded, and no less
// than their JSON before escaping.
func (r *Result) detailsSize() int64 {
	if r.aside != nil {
		return r.aside.detailsSize
	}
	const perChange = 256 // its members' names, numbers and flags
	size := int64(len(r.Diff))
	for _, change := range r.Changes {
		size += int64(perChange + len(change.Path) + len(change.Kind))
		size += change.Before.textSize() + change.After.textSize()
	}
	return size
}

func (f *FileState) textSize() int64 {
	if f == nil {
		return 0
	}
	return int64(len(f.SHA256) + len(f.Target))
}

// shelf keeps the details of results in one spool, which is closed when neither the
// shelf nor any of those results is reachable. The zero value is ready for use.
type shelf struct {
	mu       sync.Mutex
	inMemory int64 // the part of the budget that is used
	file     *spool.File
}

// shelved is the place of one result's details: the diff, then the changes. It
// never changes, so copies of a result share it.
type shelved struct {
	file        *spool.File
	offset      int64
	diffSize    int64
	changesSize int64
	detailsSize int64
}

func (s *shelf) take(r *Result) error {
	size := r.detailsSize()
	if r.aside != nil || size <= smallDetails {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inMemory+size <= detailsBudget {
		s.inMemory += size
		return nil
	}
	r.Mask() // whoever masks the result later does not see these
	place, err := s.store(r)
	if err != nil {
		return err
	}
	r.DropDetails()
	r.aside = place
	return nil
}

func (s *shelf) store(r *Result) (*shelved, error) {
	var changes bytes.Buffer
	if len(r.Changes) > 0 {
		// JSON would alter a path that is not UTF-8.
		if err := gob.NewEncoder(&changes).Encode(r.Changes); err != nil {
			return nil, err
		}
	}
	if s.file == nil {
		file, err := spool.New()
		if err != nil {
			return nil, err
		}
		s.file = file
	}
	offset, err := s.file.Append([]byte(r.Diff))
	if err != nil {
		return nil, err
	}
	if _, err := s.file.Append(changes.Bytes()); err != nil {
		return nil, err
	}
	return &shelved{
		file:        s.file,
		offset:      offset,
		diffSize:    int64(len(r.Diff)),
		changesSize: int64(changes.Len()),
		detailsSize: r.detailsSize(),
	}, nil
}

func (s *shelved) load() (string, []Change, error) {
	var diff strings.Builder
	diff.Grow(int(s.diffSize))
	if _, err := io.CopyN(&diff, s.file.Section(s.offset, s.diffSize), s.diffSize); err != nil {
		return "", nil, err
	}
	if s.changesSize == 0 {
		return diff.String(), nil, nil
	}
	var changes []Change
	err := gob.NewDecoder(s.file.Section(s.offset+s.diffSize, s.changesSize)).Decode(&changes)
	return diff.String(), changes, err
}
