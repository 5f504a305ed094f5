// Package barrier makes a transaction's work durable, all at once, at the few
// points where the next step depends on it.
//
// There are three strategies. The portable one starts write-out as each file is
// written, then syncs every file and directory from many goroutines. On a
// filesystem where it can be trusted, a large transaction, or one of many, syncs
// the whole filesystem instead, and shares that call with the others. The third
// syncs nothing.
//
// A sync that failed is never tried again: the transaction is rolled back.
package barrier

import (
	"context"
	"sync"
	"sync/atomic"

	"wvbatch/internal/pool"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
)

// Strategy is a way to reach durability.
type Strategy int

// The strategies.
const (
	Auto       Strategy = iota // Filesystem where it pays, else Portable
	Portable                   // sync each file and directory
	Filesystem                 // sync the filesystem, where that can be trusted
	None
)

// Syncing a filesystem also waits for other programs' data, so it is used only
// where it replaces many calls.
const (
	manyPaths        = 64
	manyTransactions = 4
)

// Source gives out the barriers of one engine.
type Source struct {
	Strategy Strategy

	syncers *pool.Pool
	open    atomic.Int64
	mu      sync.Mutex
	groups  map[uint64]*group // by device
}

// NewSource returns a source of barriers.
func NewSource(strategy Strategy) *Source {
	return &Source{Strategy: strategy, syncers: pool.Syncers(), groups: map[uint64]*group{}}
}

// Barrier serves one transaction.
type Barrier struct {
	source *Source
	root   tree.Root
	group  *group // nil unless the whole filesystem is synced
	none   bool
}

// Open returns a barrier for a transaction on a number of paths. Call it before
// the first write, and Close after the last.
func (s *Source) Open(root tree.Root, paths int) *Barrier {
	b := &Barrier{source: s, root: root, none: s.Strategy == None}
	worthwhile := s.open.Add(1) >= manyTransactions || paths >= manyPaths
	if (s.Strategy == Filesystem || s.Strategy == Auto && worthwhile) && root.CanSyncAll() {
		b.group = s.join(root)
	}
	return b
}

// Close ends the transaction's use of the barrier.
func (b *Barrier) Close() {
	b.source.open.Add(-1)
	if b.group != nil {
		b.source.leave(b.group)
	}
}

// ForRollback returns a barrier that does not depend on an earlier sync of the
// filesystem, which may be what failed. It needs no Close.
func (b *Barrier) ForRollback() *Barrier {
	return &Barrier{source: b.source, root: b.root, none: b.none}
}

// Written is told of each file before it is closed.
func (b *Barrier) Written(file vfs.File) {
	if !b.none && b.group == nil {
		file.StartSync()
	}
}

// Work names what must become durable. It is called only if the names matter.
// Files are in dir; directories are paths below the root, and may be gone.
type Work func() (dir vfs.Dir, files, directories []string)

// Sync returns once the work is durable.
func (b *Barrier) Sync(work Work) error {
	if b.none {
		return nil
	}
	if b.group != nil {
		return b.group.sync()
	}
	dir, files, directories := work()
	// A transaction that has come this far finishes its step, whatever a caller's context says.
	err := b.source.syncers.Run(context.Background(), len(files)+len(directories), func(loop *pool.Loop) (err error) {
		cursor := b.root.Cursor()
		defer cursor.Close()
		for i := range loop.Items {
			if i < len(files) {
				err = syncFile(dir, files[i])
			} else {
				err = syncDirectory(cursor, directories[i-len(files)])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.root.Flush()
}

// SyncNode makes one open file or directory durable.
func (b *Barrier) SyncNode(node vfs.Node) error {
	if b.none {
		return nil
	}
	if err := node.Sync(); err != nil {
		return err
	}
	return b.root.Flush()
}

func syncFile(dir vfs.Dir, name string) error {
	file, err := dir.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

func syncDirectory(cursor *tree.Cursor, path string) error {
	dir, err := cursor.Dir(path)
	if tree.Absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	return dir.Sync()
}
