package commit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"wvbatch/internal/fs/faultfs"
	"wvbatch/internal/fs/simfs"
	"wvbatch/internal/fs/vfs"
)

// slowSyncs makes SyncAll return well after it took effect, so that other
// transactions write, and ask for a barrier, while one is running.
type slowSyncs struct{ vfs.FS }

type slowSyncDir struct{ vfs.Dir }

func (s slowSyncs) OpenRoot(path string) (vfs.Dir, error) {
	dir, err := s.FS.OpenRoot(path)
	return slowSyncDir{dir}, err
}

func (d slowSyncDir) OpenDir(name string) (vfs.Dir, error) {
	dir, err := d.Dir.OpenDir(name)
	if name == "." {
		dir = slowSyncDir{dir}
	}
	return dir, err
}

func (d slowSyncDir) SyncAll() error {
	defer time.Sleep(5 * time.Millisecond)
	return d.Dir.SyncAll()
}

// TestProofSharedBarriers runs several roots at once on one filesystem, with
// none or one of their shared syncs failing.
func TestProofSharedBarriers(t *testing.T) {
	w := newWorld(t, newScenario(t, "one file", "modify d/m"), wholeDisk, applying)
	roots := []string{"/a", "/b", "/c", "/d"}
	for failing := range effort(2, 6, 10) {
		disk := simfs.New(w.platform.options)
		for _, root := range roots {
			for _, path := range slices.Sorted(maps.Keys(w.old)) {
				disk.Put(root+"/"+path, w.old[path])
			}
		}
		type claim struct {
			moment
			root    string
			allowed []simfs.Tree
		}
		var mu sync.Mutex
		var claims []claim
		syncs, failures := 0, 0
		e := w.engine(disk, func(call faultfs.Call) faultfs.Fault {
			mu.Lock()
			defer mu.Unlock()
			switch call.Op {
			case faultfs.SyncAll:
				for _, root := range roots {
					claims = append(claims, claim{moment{"before " + call.String(), disk.Kill()}, root, []simfs.Tree{w.old, w.new}})
				}
				syncs++
				if syncs == failing {
					return faultfs.Fault{Effect: faultfs.None, Errno: syscall.EIO}
				}
			case faultfs.SyncDir:
				root := "/" + strings.Split(call.Path, "/")[1]
				claims = append(claims, claim{moment{"before " + call.String(), disk.Kill()}, root, []simfs.Tree{w.old, w.new}})
			}
			return faultfs.Fault{}
		})
		e.roots.Host = slowSyncs{e.roots.Host}
		var running sync.WaitGroup
		for _, root := range roots {
			running.Go(func() {
				_, err := e.Apply(context.Background(), root, w.plan)
				mu.Lock()
				defer mu.Unlock()
				want := w.new
				if err != nil {
					want = w.old
					failures++
				}
				claims = append(claims, claim{moment{fmt.Sprint("after the answer ", err), disk.Kill()}, root, []simfs.Tree{want}})
			})
		}
		running.Wait()

		if failed := failing > 0 && failing <= syncs; failed != (failures > 0) {
			t.Errorf("sync %d of %d failed, and so did %d transactions", failing, syncs, failures)
		}
		for _, c := range claims {
			for after := range c.disk.PowerLosses(w.random, 0) {
				if err := w.recoversTo(after, c.root, c.allowed); err != nil {
					t.Fatalf("with sync %d failing, power lost %s: %s: %v", failing, c.when, c.root, err)
				}
			}
		}
	}
}

func (w *world) recoversTo(disk *simfs.FS, root string, allowed []simfs.Tree) error {
	if _, err := w.engine(disk, nil).Recover(context.Background(), root); err != nil {
		return err
	}
	tree := sourcesOf(disk, root)
	if !slices.ContainsFunc(allowed, func(want simfs.Tree) bool { return maps.Equal(tree, want) }) {
		return errors.New(treeDifference(tree, allowed[0]))
	}
	return nil
}
