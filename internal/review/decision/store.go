package decision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/lockedfile"

	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/input"
)

// Store is the files of one review, which count together. Other processes may read and
// write them at the same time. The nil Store has no review.
type Store struct {
	// names has first the one that is written. It need not exist yet, nor need the others.
	names []string

	mu      sync.Mutex
	last    *Set
	lastSaw []fs.FileInfo
}

// NewStore takes the file to write, and then others.
func NewStore(names ...string) *Store { return &Store{names: slices.Compact(names)} }

// Name is that of the file that gets new decisions.
func (s *Store) Name() string { return s.names[0] }

// Existing names the files that there are, for a message.
func (s *Store) Existing() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(s.names), isMissing), " and ")
}

// isMissing is false of a link that leads nowhere, which is a review that is lost, and not one that never was.
func isMissing(name string) bool {
	_, err := os.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}

// Load returns the review as it is now, and nil if there is none. It returns the same
// Set as long as no file has changed.
func (s *Store) Load(ctx context.Context) (*Set, error) {
	if s == nil {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := make([]fs.FileInfo, len(s.names))
	isAsBefore := s.lastSaw != nil
	for i, name := range s.names {
		now[i], _ = os.Stat(name) // reading tells of an error
		isAsBefore = isAsBefore && isSameVersion(s.lastSaw[i], now[i])
	}
	if isAsBefore {
		return s.last, nil
	}
	set, err := s.read(ctx)
	if err == nil {
		s.last, s.lastSaw = set, now
	}
	return set, err
}

func isSameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (s *Store) read(ctx context.Context) (all *Set, _ error) {
	for _, name := range s.names {
		if isMissing(name) {
			continue
		}
		text, err := input.ReadFile(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("the review cannot be read: %w", err)
		}
		set, err := Parse(bytes.Lines(text))
		if err != nil {
			return nil, fmt.Errorf("the review %s: %w", name, err)
		}
		all = all.Join(set)
	}
	return all, nil
}

// Add returns once the decisions are durable.
func (s *Store) Add(ctx context.Context, decisions []Decision) error {
	return rewrite(s.Name(), func() ([]byte, error) {
		set, err := s.read(ctx)
		if err != nil {
			return nil, err
		}
		return set.With(decisions...).marshal()
	})
}

// Replace writes a small file as carefully as a review.
func Replace(name string, text []byte) error {
	return rewrite(name, func() ([]byte, error) { return text, nil })
}

// rewrite keeps other writers out while it makes the file's new text, and writes that.
func rewrite(name string, makeText func() ([]byte, error)) error {
	name, err := vfs.OS.RealPath(name)
	if err != nil {
		return err
	}
	unlock, err := lock(name + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	text, err := makeText()
	if err != nil {
		return err
	}
	return replaceDurably(name, text)
}

// lock leaves no file behind, since it may lie in a repository.
func lock(name string) (unlock func(), _ error) {
	for {
		file, err := lockedfile.Edit(name)
		if err != nil {
			return nil, err
		}
		held, _ := file.Stat()
		if named, _ := os.Stat(name); os.SameFile(held, named) {
			return func() {
				_ = os.Remove(name) // Windows keeps it
				file.Close()
			}, nil
		}
		file.Close() // its last holder has removed it
	}
}

// replaceDurably leaves the old file or the new, also after a power loss.
func replaceDurably(name string, text []byte) error {
	dir, err := vfs.OS.OpenRoot(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	base := filepath.Base(name)
	next := base + ".new"
	_ = dir.Remove(next) // of a process that was killed
	file, err := dir.Create(next, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if old, statErr := dir.Stat(base); statErr == nil {
		err = errors.Join(err, file.Chmod(old.Permissions()))
	}
	if err := errors.Join(err, file.Sync(), file.Close(), dir.Flush()); err != nil {
		return errors.Join(err, dir.Remove(next))
	}
	if err := dir.Rename(next, dir, base); err != nil {
		return errors.Join(err, dir.Remove(next))
	}
	return errors.Join(dir.Sync(), dir.Flush())
}
