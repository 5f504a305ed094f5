package commit

import (
	"fmt"
	"iter"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"wvbatch/internal/fs/barrier"
	"wvbatch/internal/fs/faultfs"
	"wvbatch/internal/fs/simfs"
	"wvbatch/internal/transaction/state"
)

// moment is the filesystem as a process that was killed would leave it.
type moment struct {
	when string
	disk *simfs.FS
}

// film runs a process, and returns the moment before each call that mutates or
// syncs. tamper, which may be nil, decides on the calls.
func (w *world) film(disk *simfs.FS, run func(*world, *Engine) error, tamper faultfs.Hook) (moments []moment, err error) {
	var mu sync.Mutex
	err = run(w, w.engine(disk, func(call faultfs.Call) (fault faultfs.Fault) {
		mu.Lock()
		defer mu.Unlock()
		if call.Op.Mutates() || call.Op.Syncs() {
			moments = append(moments, moment{"before " + call.String(), disk.Kill()})
		}
		if tamper != nil {
			fault = tamper(call)
		}
		return fault
	}))
	return moments, err
}

// crashes judges the death of the process at a moment, and the power losses that
// PowerLosses yields for it. It returns how many states that were.
func (w *world) crashes(m moment, samples int, allowed outcome) (states int, err error) {
	if err := w.judge(m.disk.Kill(), allowed); err != nil {
		return 0, fmt.Errorf("killed %s: %w", m.when, err)
	}
	if w.platform.strategy == barrier.None {
		return 1, nil
	}
	for disk := range m.disk.PowerLosses(w.random, samples) {
		if err := w.judge(disk, allowed); err != nil {
			return 0, fmt.Errorf("power lost %s: %w", m.when, err)
		}
		states++
	}
	return states + 1, nil
}

// exploration crashes an action everywhere, and then the process after it.
type exploration struct {
	*world
	samples int // of the power losses at each moment
	// Of the states that the first crash leaves, one in so many gets a second
	// process that crashes too. Zero is none.
	killedStride, rebootedStride int
	tamper                       func(process string, disk *simfs.FS) faultfs.Hook // may be nil

	moments, states int
}

func (x *exploration) hook(process string, disk *simfs.FS) faultfs.Hook {
	if x.tamper == nil {
		return nil
	}
	return x.tamper(process, disk)
}

func (x *exploration) run() error {
	either := x.action.from | x.action.to
	moments, err := x.crashProcess(x.action.name, x.start, x.action.run, either, x.action.to)
	if err != nil {
		return err
	}
	seen := map[uint64]bool{}
	for _, m := range moments {
		if x.oneIn(x.killedStride) {
			if err := x.crashNextProcess(m.disk, either); err != nil {
				return fmt.Errorf("killed %s, then %w", m.when, err)
			}
		}
		if x.rebootedStride == 0 || x.platform.strategy == barrier.None {
			continue
		}
		for disk := range m.disk.PowerLosses(x.random, 0) {
			digest := disk.Digest()
			if !seen[digest] && x.oneIn(x.rebootedStride) {
				if _, err := x.crashProcess("recover", disk, (*world).recover, either, either); err != nil {
					return fmt.Errorf("power lost %s, then %w", m.when, err)
				}
			}
			seen[digest] = true
		}
	}
	return nil
}

func (x *exploration) oneIn(n int) bool { return n > 0 && x.random.IntN(n) == 0 }

// crashNextProcess starts from what a killed process left, not all of it durable.
func (x *exploration) crashNextProcess(disk *simfs.FS, either outcome) error {
	if _, err := x.crashProcess("recover", disk, (*world).recover, either, either); err != nil {
		return err
	}
	// A rerun differs from recovery followed by a first run only once the plan is in place.
	if got, _ := x.classify(disk); x.action.from == isOld && got == x.action.to && got != isOld {
		_, err := x.crashProcess("rerun", disk, (*world).apply, either, x.action.to)
		return err
	}
	return nil
}

// crashProcess allows some outcomes while a process runs. It must end in one of
// the final ones, and then no power loss may change which.
func (x *exploration) crashProcess(name string, from *simfs.FS, run func(*world, *Engine) error, during, final outcome) ([]moment, error) {
	disk := from.Kill()
	moments, err := x.film(disk, run, x.hook(name, disk))
	if err != nil {
		return nil, fmt.Errorf("%s failed: %w", name, err)
	}
	reached, err := x.classify(disk)
	if err != nil || reached&final == 0 {
		return nil, fmt.Errorf("%s left the root %v, want %v: %w", name, reached, final, err)
	}
	moments = append(moments, moment{"after its end", disk})
	for i, m := range moments {
		if i == len(moments)-1 {
			during = reached
		}
		states, err := x.crashes(m, x.samples, during)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		x.moments++
		x.states += states
	}
	return moments, nil
}

// eachWorld runs a parallel subtest for each combination, and waits for them.
func eachWorld(t *testing.T, scenarios []*scenario, platforms []platform, actions []action, test func(*testing.T, *world)) {
	// The live heap is tiny and the garbage vast, so collections would take half the time.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	t.Run("in", func(t *testing.T) {
		for _, s := range scenarios {
			for _, p := range platforms {
				for _, a := range actions {
					t.Run(s.name+"/"+p.name+"/"+a.name, func(t *testing.T) {
						t.Parallel()
						test(t, newWorld(t, s, p, a))
					})
				}
			}
		}
	})
}

func TestProofCrashes(t *testing.T) {
	var moments, states, distinct atomic.Int64
	explore := func(t *testing.T, w *world) {
		x := exploration{world: w, samples: effort(0, 4, 32), killedStride: effort(0, 40, 10), rebootedStride: effort(0, 1500, 200)}
		if *proofLong && w.platform == perFile {
			x.killedStride = 1
		}
		if err := x.run(); err != nil {
			t.Error(err)
		}
		moments.Add(int64(x.moments))
		states.Add(int64(x.states))
		distinct.Add(int64(len(w.settled)))
	}
	all, git := scenarios(t), gitScenarios(t)
	// The first plan has every kind of operation. The rest add no call of their own to most actions.
	fewer := breadth([]action{retaining}, []action{retaining, undoing}, actions)
	eachWorld(t, breadth(all[3:4], all[:1], all[:1]), platforms, actions, explore)
	eachWorld(t, breadth(nil, all[1:], all[1:]), breadth(nil, []platform{perFile, swappingPerFile}, platforms), fewer, explore)
	eachWorld(t, git, breadth([]platform{swapping}, []platform{perFile, swappingPerFile}, platforms), fewer, explore)
	eachWorld(t, git[len(git)-1:], []platform{folding}, breadth(fewer, actions, actions), explore)
	t.Logf("covered: %d crash points, %d crash states, %d distinct", moments.Load(), states.Load(), distinct.Load())
}

// On overlayfs a process cannot rename the directories that an earlier build step left.
func TestProofCrashesInALowerLayer(t *testing.T) {
	lower := func(_ string, disk *simfs.FS) faultfs.Hook {
		left := stateEntries(disk, state.Active, state.Retained)
		return func(call faultfs.Call) faultfs.Fault {
			if call.Op == faultfs.Rename && slices.Contains(left, call.Path) {
				return faultfs.Fault{Effect: faultfs.None, Errno: syscall.EXDEV}
			}
			return faultfs.Fault{}
		}
	}
	small := []*scenario{newScenario(t, "one file", "modify d/m")}
	eachWorld(t, small, []platform{perFile}, []action{applying, undoing, discarding}, func(t *testing.T, w *world) {
		if err := (&exploration{world: w, killedStride: effort(10, 2, 1), tamper: lower}).run(); err != nil {
			t.Error(err)
		}
	})
}

// A large plan's files lie in several folders, each of which must be durable.
func TestProofCrashesWithFolders(t *testing.T) {
	var operations []string
	for i := range 512 {
		operations = append(operations, fmt.Sprintf("modify d%d/f%d", i%4, i))
	}
	large := []*scenario{newScenario(t, "many files", operations...)}
	eachWorld(t, large, []platform{perFile, swappingPerFile}, []action{retaining}, func(t *testing.T, w *world) {
		disk := w.start.Kill()
		var halfway *simfs.FS
		e := w.engine(disk, func(call faultfs.Call) faultfs.Fault {
			if replaces(call, simRoot+"/d2/f2") {
				halfway = disk.Kill()
			}
			return faultfs.Fault{}
		})
		e.options.Workers = 2
		if err := w.apply(e); err != nil {
			t.Fatal(err)
		}
		if _, found := disk.Stat(stateEntries(disk, state.Retained)[0] + "/1/32.old"); !found {
			t.Error("the backups are not in folders")
		}
		halfway.Put(simRoot+"/d0/synced", simfs.Entry{}) // so that some new files are durable
		halfway.Delete(simRoot + "/d0/synced")
		for want, killed := range map[outcome]*simfs.FS{isOld: halfway, isUndoable: disk} {
			// The first state is the one in which all that was not synced is lost.
			next, stop := iter.Pull(killed.PowerLosses(w.random, 0))
			rebooted, _ := next()
			stop()
			if err := w.judge(rebooted, want); err != nil {
				t.Error(err)
			}
		}
	})
}
