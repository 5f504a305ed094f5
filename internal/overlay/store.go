package overlay

import (
	"bytes"
	"io"
	"sync"

	"wvbatch/internal/spool"
)

// inMemory is how much a Store holds before it takes a spool.
const inMemory = 64 << 20

// Store keeps the contents of files, which a later plan may read.
type Store struct {
	mu    sync.Mutex
	held  int
	spool *spool.File
}

// Contents refers to bytes in a Store.
type Contents struct {
	data         []byte // nil if they are in the spool
	offset, size int64
}

// Put keeps a copy of data.
func (s *Store) Put(data []byte) (contents Contents, err error) {
	contents.size = int64(len(data))
	s.mu.Lock()
	if s.held+len(data) <= inMemory {
		s.held += len(data)
		s.mu.Unlock()
		contents.data = append([]byte{}, data...)
		return contents, nil
	}
	defer s.mu.Unlock()
	if s.spool == nil {
		if s.spool, err = spool.New(); err != nil {
			return contents, err
		}
	}
	contents.offset, err = s.spool.Append(data)
	return contents, err
}

func (s *Store) open(contents Contents) io.Reader {
	if contents.data != nil {
		return bytes.NewReader(contents.data)
	}
	return s.spool.Section(contents.offset, contents.size)
}

// Close frees the spool.
func (s *Store) Close() error {
	if s.spool == nil {
		return nil
	}
	return s.spool.Close()
}
