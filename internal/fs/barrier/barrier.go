// Package barrier makes a transaction's work durable, all at once, at the few
// points where the next step depends on it.
//
// There are three strategies. The portable one starts write-out as each file is
// written, then syncs every file and directory from many goroutines. On a
// filesystem where it can be trusted, a large transaction, or one of many, syncs
// the whole filesystem instead, and shares that call with the others. The third
// syncs nothing. overlayfs takes the first two: its sync writes everything in
// bulk, but only each file's own sync reports a failure.
//
// A sync that failed is never tried again: the transaction is rolled back.
package barrier

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"wvbatch/internal/fs/pool"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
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

// The disk starts on a large transaction after so many files, while the rest are made.
const filesPerEarlySync = 512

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
	source  *Source
	root    tree.Root
	group   *group // nil unless the whole filesystem is synced
	trusted bool   // the group's sync is all that it takes
	none    bool

	written atomic.Int64
	early   sync.Mutex // held while an early sync runs
}

// Open returns a barrier for a transaction on a number of paths. Call it before
// the first write, and Close after the last.
func (s *Source) Open(root tree.Root, traits vfs.Traits, paths int) *Barrier {
	b := &Barrier{source: s, root: root, none: s.Strategy == None}
	worthwhile := s.open.Add(1) >= manyTransactions || paths >= manyPaths
	if (s.Strategy == Filesystem || s.Strategy == Auto && worthwhile) && (traits.SyncAll || traits.Layered) {
		b.group = s.join(root)
		b.trusted = b.group != nil && traits.SyncAll
	}
	return b
}

// Close ends the transaction's use of the barrier.
func (b *Barrier) Close() {
	b.source.open.Add(-1)
	if b.group != nil {
		b.early.Lock()
		defer b.early.Unlock()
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
	switch {
	case b.none:
	case b.group == nil:
		file.StartSync()
	case b.written.Add(1)%filesPerEarlySync == 0 && b.early.TryLock():
		go func() {
			defer b.early.Unlock()
			_ = b.group.sync() // the group keeps a failure for Sync
		}()
	}
}

// Durable reports whether the barrier syncs at all.
func (b *Barrier) Durable() bool { return !b.none }

// Work names what must become durable, by paths below the root. It is called
// only if the names matter. The directories may be gone.
type Work func() (files, directories []string)

// Sync returns once the work is durable.
func (b *Barrier) Sync(work Work) error {
	if b.none {
		return nil
	}
	if b.group != nil {
		// A sandbox may forbid the call, which matters only where it is relied on.
		if err := b.group.sync(); b.trusted || err != nil && !vfs.NotAllowed(err) {
			return err
		}
	}
	files, directories := work()
	// A transaction that has come this far finishes its step, whatever a caller's context says.
	err := b.source.syncers.Run(context.Background(), len(files)+len(directories), func(loop *pool.Loop) (err error) {
		cursor := b.root.Cursor()
		defer cursor.Close()
		for i := range loop.Items {
			if i < len(files) {
				err = syncFile(cursor, files[i])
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

// SyncShared is SyncNode for a step forward. Among many transactions it waits for
// their next sync, and so it also fails if one of theirs has.
func (b *Barrier) SyncShared(node vfs.Node) error {
	if b.trusted && b.source.open.Load() >= manyTransactions {
		return b.group.sync()
	}
	return b.SyncNode(node)
}

func syncFile(cursor *tree.Cursor, path string) error {
	dir, name, err := cursor.Parent(path)
	if err != nil {
		return err
	}
	return dir.SyncFile(name)
}

func syncDirectory(cursor *tree.Cursor, path string) error {
	dir, err := cursor.Dir(path)
	if obstacle, ok := errors.AsType[*tree.Obstacle](err); tree.Absent(err) || ok && !obstacle.Mode.IsDir() {
		return nil
	}
	if err != nil {
		return err
	}
	return dir.Sync()
}
