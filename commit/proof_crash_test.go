package commit

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"

	"wvbatch/internal/barrier"
	"wvbatch/internal/vfs/faultfs"
	"wvbatch/internal/vfs/simfs"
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
	all := scenarios(t)
	eachWorld(t, effort(all[3:4], all, all), platforms, actions, func(t *testing.T, w *world) {
		x := exploration{world: w, samples: effort(0, 8, 32), killedStride: effort(0, 20, 10), rebootedStride: effort(0, 600, 200)}
		if *proofLong && w.platform == perFile {
			x.killedStride = 1
		}
		if err := x.run(); err != nil {
			t.Error(err)
		}
		moments.Add(int64(x.moments))
		states.Add(int64(x.states))
		distinct.Add(int64(len(w.settled)))
	})
	t.Logf("covered: %d crash points, %d crash states, %d distinct", moments.Load(), states.Load(), distinct.Load())
}
