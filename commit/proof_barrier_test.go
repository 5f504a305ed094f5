package commit

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"wvbatch/internal/fs/barrier"
	"wvbatch/internal/fs/faultfs"
	"wvbatch/internal/fs/simfs"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state"
)

// A barrier is known by its process and by the step that came before it, so
// that its name does not depend on the calls that make it up.
type barrierName struct{ process, after string }

const (
	afterEmptying       = "emptying the work directory"
	afterFindingNothing = "finding nothing unfinished"
)

// stepOf names the step of the protocol that a call begins, if any.
func stepOf(call faultfs.Call) string {
	to, isEntry := state.ParseEntry(path.Base(call.To))
	switch {
	case !call.Op.Mutates():
	case !inState(call.Path) || call.To != "" && !inState(call.To):
		if call.Op != faultfs.Link { // which is a backup
			return "changing the tree"
		}
	case call.Op == faultfs.Mkdir && strings.HasPrefix(path.Base(call.Path), string(state.Staging)):
		return "staging"
	case call.Op == faultfs.Rename && isEntry:
		return "the rename to " + string(to.Status)
	case call.Op == faultfs.Remove && path.Base(call.Path) == journalName:
		return afterEmptying
	}
	return ""
}

// dropping returns hooks that silently drop the syncs of each barrier that drop picks.
func dropping(drop func(barrierName) bool) func(string, *simfs.FS) faultfs.Hook {
	return func(process string, disk *simfs.FS) faultfs.Hook {
		name := barrierName{process, afterFindingNothing}
		if len(stateEntries(disk, state.Staging, state.Active, state.Committed)) > 0 {
			name.after = "finding an unfinished transaction"
		}
		return func(call faultfs.Call) faultfs.Fault {
			if step := stepOf(call); step != "" {
				name.after = step
			}
			if call.Op.Syncs() && drop(name) {
				return faultfs.Fault{Effect: faultfs.None}
			}
			return faultfs.Fault{}
		}
	}
}

// TestProofCanFail finds the barriers by watching, and demands that the crash
// proof fails without any one of them.
func TestProofCanFail(t *testing.T) {
	if brief() {
		t.Skip("repeats the crash proof many times")
	}
	small := newScenario(t, "one file", "modify d/m")
	for _, p := range []platform{perFile, wholeDisk, driveCache, swapping, swappingPerFile} {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			found := map[barrierName][]*world{}
			for _, a := range []action{applying, retaining, undoing, discarding} {
				w := newWorld(t, small, p, a)
				x := exploration{world: w, killedStride: 1, tamper: dropping(func(name barrierName) bool {
					if !slices.Contains(found[name], w) {
						found[name] = append(found[name], w)
					}
					return false
				})}
				if err := x.run(); err != nil {
					t.Fatalf("with every barrier: %v", err)
				}
			}
			maps.DeleteFunc(found, func(name barrierName, _ []*world) bool { return exempt(name) })
			for name, worlds := range found {
				if !slices.ContainsFunc(worlds, func(w *world) bool { return breaksWithout(w, name) }) {
					t.Errorf("the proof holds without the barrier in %s after %s", name.process, name.after)
				}
			}
			if len(found) == 0 {
				t.Error("no barrier was seen")
			}
			t.Logf("covered: %d barriers", len(found))
		})
	}
}

// claimsAJournal has the engine exchange files on a filesystem that has none.
type claimsAJournal struct {
	vfs.FS
	vfs.Dir
}

func (c claimsAJournal) OpenRoot(path string) (vfs.Dir, error) {
	dir, err := c.FS.OpenRoot(path)
	return claimsAJournal{Dir: dir}, err
}

func (claimsAJournal) Traits() vfs.Traits { return vfs.Traits{Exchange: true, AtomicMoves: true} }

func TestProofExchangeNeedsAJournal(t *testing.T) {
	exchanging := action{"apply", isOld, isNew, func(w *world, e *Engine) error {
		e.roots.Host = claimsAJournal{FS: e.roots.Host}
		return w.apply(e)
	}}
	err := (&exploration{world: newWorld(t, newScenario(t, "one file", "modify d/m"), perFile, exchanging)}).run()
	if err == nil || !strings.Contains(err.Error(), "power lost") {
		t.Errorf("got %v, want a file lost with the power", err)
	}
}

func exempt(name barrierName) bool {
	// The simulator counts links anew after a power loss. The first barrier is for
	// an fsck that puts the rest of a half-removed directory in lost+found.
	// The second kind are those of recover and apply, met again in a rerun.
	return name.after == afterEmptying || name.process == "rerun" && name.after != afterFindingNothing
}

func breaksWithout(w *world, name barrierName) bool {
	x := exploration{world: w, tamper: dropping(func(other barrierName) bool { return other == name })}
	if name.process != w.action.name {
		x.killedStride = 1
	}
	return x.run() != nil
}

// TestProofSyncCounts keeps the cost of durability from creeping up.
func TestProofSyncCounts(t *testing.T) {
	const files, directories = 100, 10
	var operations []string
	for i := range files {
		operations = append(operations, fmt.Sprintf("modify d%d/f%d", i%directories, i))
	}
	s := newScenario(t, "many files", operations...)
	automatic := platform{"automatic", simfs.Options{SyncAll: true}, barrier.Auto}
	untrusted := platform{"syncfs is not trusted", simfs.Options{}, barrier.Filesystem}
	eachFile := map[faultfs.Op]int{faultfs.SyncFile: 2*files + 1, faultfs.SyncDir: directories + 6, faultfs.Flush: 4}
	twoForAll := map[faultfs.Op]int{faultfs.SyncAll: 2, faultfs.SyncDir: 2, faultfs.Flush: 2}
	for p, most := range map[platform]map[faultfs.Op]int{
		perFile: eachFile, untrusted: eachFile, wholeDisk: twoForAll, automatic: twoForAll, withoutSyncs: {},
	} {
		w := newWorld(t, s, p, applying)
		var mu sync.Mutex
		counts := map[faultfs.Op]int{}
		_, err := w.engine(w.start, func(call faultfs.Call) faultfs.Fault {
			mu.Lock()
			defer mu.Unlock()
			counts[call.Op]++
			return faultfs.Fault{}
		}).Apply(context.Background(), simRoot, s.plan)
		if err != nil {
			t.Fatal(err)
		}
		for _, op := range slices.Sorted(maps.Keys(counts)) {
			if op.Syncs() && counts[op] > most[op] {
				t.Errorf("%s: %d calls of %s, want at most %d", p.name, counts[op], op, most[op])
			}
		}
	}
}
