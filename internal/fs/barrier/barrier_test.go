package barrier

import (
	"errors"
	"maps"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"

	"wvbatch/internal/fs/faultfs"
	"wvbatch/internal/fs/simfs"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

func watchedRoot(t *testing.T, trusted bool, hook faultfs.Hook) tree.Root {
	disk := simfs.New(simfs.Options{SyncAll: trusted})
	disk.Put("/r/d/f", simfs.Entry{Mode: 0o644})
	root, err := tree.Open(faultfs.Wrap(disk, hook), "/r")
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func someWork() (files, directories []string) { return []string{"d/f"}, []string{"d", "gone", "d/f"} }

func TestWhichCallsABarrierMakes(t *testing.T) {
	type calls = map[faultfs.Op]int
	each := calls{faultfs.SyncFile: 1, faultfs.SyncDir: 1, faultfs.Flush: 1}
	for name, c := range map[string]struct {
		strategy Strategy
		trusted  bool
		paths    int
		want     calls
	}{
		"few paths":            {Auto, true, 1, each},
		"many paths":           {Auto, true, manyPaths, calls{faultfs.SyncAll: 1}},
		"an untrusted syncfs":  {Auto, false, manyPaths, each},
		"no durability at all": {None, true, manyPaths, calls{}},
	} {
		var mu sync.Mutex
		got := calls{}
		root := watchedRoot(t, c.trusted, func(call faultfs.Call) faultfs.Fault {
			mu.Lock()
			defer mu.Unlock()
			if call.Op.Syncs() {
				got[call.Op]++
			}
			return faultfs.Fault{}
		})
		if err := NewSource(c.strategy).Open(root, root.Traits(), c.paths).Sync(someWork); err != nil || !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v, want %v", name, got, err, c.want)
		}
	}
}

func TestAFailedSyncFailsThoseWhoSharedItAndNoLaterOne(t *testing.T) {
	fault := faultfs.Fault{Effect: faultfs.None, Errno: syscall.EIO}
	root := watchedRoot(t, true, func(call faultfs.Call) (once faultfs.Fault) {
		if call.Op == faultfs.SyncAll {
			once, fault = fault, once
		}
		return once
	})
	source := NewSource(Filesystem)
	first, second := source.Open(root, root.Traits(), 1), source.Open(root, root.Traits(), 1)
	for _, b := range []*Barrier{first, second, first} {
		if err := b.Sync(someWork); !errors.Is(err, syscall.EIO) {
			t.Errorf("got %v, want the failure", err)
		}
	}
	if err := source.Open(root, root.Traits(), 1).Sync(someWork); err != nil {
		t.Errorf("a later transaction got %v", err)
	}
}

// failingSyncAll fails the first sync of the filesystem, and counts the syncs.
func failingSyncAll(t *testing.T, trusted bool, errno syscall.Errno) (tree.Root, map[faultfs.Op]int) {
	var mu sync.Mutex
	calls := map[faultfs.Op]int{}
	return watchedRoot(t, trusted, func(call faultfs.Call) faultfs.Fault {
		mu.Lock()
		defer mu.Unlock()
		calls[call.Op]++
		if call.Op == faultfs.SyncAll && calls[call.Op] == 1 && errno != 0 {
			return faultfs.Fault{Effect: faultfs.None, Errno: errno}
		}
		return faultfs.Fault{}
	}), calls
}

func TestAFailedEarlySyncFailsTheBarrier(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root, calls := failingSyncAll(t, true, syscall.EIO)
		b := NewSource(Auto).Open(root, root.Traits(), manyPaths)
		defer b.Close()
		for range filesPerEarlySync {
			b.Written(nil)
		}
		synctest.Wait()
		if calls[faultfs.SyncAll] != 1 {
			t.Fatalf("%d early syncs, want 1", calls[faultfs.SyncAll])
		}
		if err := b.Sync(someWork); !errors.Is(err, syscall.EIO) {
			t.Errorf("got %v, want the failure", err)
		}
	})
}

func TestOverlayfsSyncsEachFileAfterTheWhole(t *testing.T) {
	for errno, passes := range map[syscall.Errno]bool{0: true, syscall.EPERM: true, syscall.EIO: false} {
		root, calls := failingSyncAll(t, false, errno)
		err := NewSource(Auto).Open(root, vfs.Traits{Layered: true}, manyPaths).Sync(someWork)
		if (err == nil) != passes || calls[faultfs.SyncAll] != 1 || passes && calls[faultfs.SyncFile] != 1 {
			t.Errorf("with errno %d: got %v after %v", errno, err, calls)
		}
	}
}

func TestOnlyManyTransactionsShareTheSyncOfAStep(t *testing.T) {
	root, calls := failingSyncAll(t, true, 0)
	source := NewSource(Filesystem)
	for range manyTransactions {
		if err := source.Open(root, root.Traits(), 1).SyncShared(root); err != nil {
			t.Fatal(err)
		}
	}
	if calls[faultfs.SyncDir] != manyTransactions-1 || calls[faultfs.SyncAll] != 1 {
		t.Errorf("got %v", calls)
	}
}
