package overlay

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"

	"wvbatch/internal/input/spool"
)

// inMemory is how much a Store holds before it takes a spool.
const inMemory = 64 << 20

// Store keeps the contents of files, in memory up to a bound and then in a
// temporary file without a name. The zero Store is ready for use.
type Store struct {
	held  atomic.Int64
	mu    sync.Mutex
	spool *spool.File
}

// Reserve reports whether so many more bytes may stay in memory, and counts them.
func (s *Store) Reserve(size int64) bool {
	if s.held.Add(size) > inMemory {
		s.held.Add(-size)
		return false
	}
	return true
}

// Put keeps what write writes, which is size bytes.
func (s *Store) Put(size int64, write func(io.Writer) error) (Contents, error) {
	if s.Reserve(size) {
		kept := bytes.NewBuffer(make([]byte, 0, size))
		return func() (io.Reader, error) { return bytes.NewReader(kept.Bytes()), nil }, write(kept)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spool == nil {
		var err error
		s.spool, err = spool.New()
		if err != nil {
			return nil, err
		}
	}
	span := &span{file: s.spool}
	return func() (io.Reader, error) { return span.file.Section(span.end-span.size, span.size), nil }, write(span)
}

// span grows at the end of a spool.
type span struct {
	file      *spool.File
	end, size int64
}

func (s *span) Write(p []byte) (int, error) {
	offset, err := s.file.Append(p)
	if err != nil {
		return 0, err
	}
	s.end = offset + int64(len(p))
	s.size += int64(len(p))
	return len(p), nil
}

// Close frees the spool.
func (s *Store) Close() error {
	if s.spool == nil {
		return nil
	}
	return s.spool.Close()
}
