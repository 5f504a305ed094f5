package commit

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"wvbatch/internal/fs/faultfs"
	"wvbatch/internal/fs/simfs"
	"wvbatch/internal/transaction/staging"
	"wvbatch/plan"
)

// faultKind is a way in which some calls fail.
type faultKind struct {
	name  string
	fault faultfs.Fault
	hits  func(faultfs.Op) bool
}

func changesDisk(op faultfs.Op) bool { return op.Mutates() || op.Syncs() }

var faultKinds = []faultKind{
	{"EIO", faultfs.Fault{Effect: faultfs.None, Errno: syscall.EIO}, func(op faultfs.Op) bool { return op != faultfs.Close }},
	{"ENOSPC", faultfs.Fault{Effect: faultfs.None, Errno: syscall.ENOSPC}, func(op faultfs.Op) bool {
		return changesDisk(op) && op != faultfs.Remove && op != faultfs.RemoveDir
	}},
	{"a short write", faultfs.Fault{Effect: faultfs.Half, Errno: syscall.ENOSPC}, func(op faultfs.Op) bool { return op == faultfs.Write }},
	{"a close error", faultfs.Fault{Errno: syscall.EIO}, func(op faultfs.Op) bool { return op == faultfs.Close }},
	{"EIO after taking effect", faultfs.Fault{Errno: syscall.EIO}, changesDisk},
}

// injection fails the nth of the calls that its kind hits, and if it is lasting
// all later ones.
type injection struct {
	faultKind
	nth     int
	lasting bool

	mu      sync.Mutex
	first   *faultfs.Call // nil if the process made too few calls
	written []string      // files that are open for writing
	spoiled bool          // one of them may lack data
}

func (in *injection) hook(call faultfs.Call) (fault faultfs.Fault) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.hits(call.Op) {
		if in.nth == 0 {
			in.first = &call
		}
		if in.nth == 0 || in.nth < 0 && in.lasting {
			fault = in.fault
		}
		in.nth--
	}
	if call.Op == faultfs.Write {
		in.written = append(in.written, call.Path)
	}
	if i := slices.Index(in.written, call.Path); i >= 0 && call.Op == faultfs.Close {
		in.written = slices.Delete(in.written, i, i+1)
		in.spoiled = in.spoiled || fault.Errno != 0
	}
	return fault
}

// survive runs a process under an injection, and holds its answer against the
// root: at once, and after a kill or a power loss.
func (w *world) survive(from *simfs.FS, a action, in *injection) error {
	disk := from.Kill()
	var during []moment
	var mu sync.Mutex
	err := a.run(w, w.engine(disk, func(call faultfs.Call) faultfs.Fault {
		mu.Lock()
		defer mu.Unlock()
		// The way back from a failure has crash points of its own.
		if in.first != nil && !in.lasting && call.Op.Syncs() && effort(false, in.first.Op.Syncs(), true) {
			during = append(during, moment{"before " + call.String(), disk.Kill()})
		}
		return in.hook(call)
	}))
	if open := disk.OpenHandles(); open > 0 {
		return fmt.Errorf("%d handles are left open after %w", open, err)
	}

	allowed := a.to
	problem, typed := errors.AsType[*plan.Error](err)
	switch {
	case err == nil && in.spoiled:
		return errors.New("success, although a file that was written could not be closed")
	case err == nil:
	case !typed || problem.Code == plan.ErrWorkerPanicked || problem.Phase == "":
		return fmt.Errorf("a panic, or an error without a code and a phase: %w", err)
	case problem.RecoveryRequired:
		allowed = a.from | a.to
	default:
		allowed = a.from
	}
	if !asksForRecovery(err) {
		if got, mixed := w.classify(disk); got&allowed == 0 {
			return fmt.Errorf("the answer is %w, but the root is %v: %w", err, got, mixed)
		}
	}
	if _, wrong := w.crashes(moment{"after the end", disk}, effort(0, 0, 8), allowed); wrong != nil {
		return fmt.Errorf("the answer is %w; %w", err, wrong)
	}
	for _, m := range during {
		if _, wrong := w.crashes(m, 0, a.from|a.to); wrong != nil {
			return wrong
		}
	}
	return nil
}

// failEveryCall returns how many faults it injected.
func (w *world) failEveryCall(t *testing.T, from *simfs.FS, a action, stride int) (faults int64) {
	for _, kind := range faultKinds {
		for _, lasting := range []bool{false, true} {
			for nth := w.random.IntN(stride); ; nth += stride {
				in := &injection{faultKind: kind, nth: nth, lasting: lasting}
				if err := w.survive(from, a, in); err != nil {
					t.Errorf("%s in %s at %v (lasting: %v): %v", kind.name, a.name, in.first, lasting, err)
					break
				}
				if in.first == nil {
					break
				}
				faults++
			}
		}
	}
	return faults
}

// halfway returns what a kill leaves when all files but the last are replaced.
func (w *world) halfway(t *testing.T) *simfs.FS {
	t.Helper()
	disk, last := w.start.Kill(), simRoot+"/"+w.targets[len(w.targets)-1]
	var killed *simfs.FS
	err := w.apply(w.engine(disk, func(call faultfs.Call) faultfs.Fault {
		if replaces(call, last) {
			killed = disk.Kill()
		}
		return faultfs.Fault{}
	}))
	if err != nil || killed == nil {
		t.Fatalf("%s was not replaced: %v", last, err)
	}
	return killed
}

// replaces reports whether a call puts a file at a path or takes it away.
func replaces(call faultfs.Call, path string) bool {
	return (call.Op == faultfs.Remove || call.Op == faultfs.Rename) && call.Path == path || call.Op.Mutates() && call.To == path
}

func TestProofFaults(t *testing.T) {
	var faults atomic.Int64
	all := scenarios(t)
	inject := func(t *testing.T, w *world) {
		// The other platforms and plans differ from this one in few calls.
		stride := effort(100, 17, 1)
		if w.platform == perFile && w.scenario == all[0] && w.action.name != rejecting.name {
			stride = effort(100, 1, 1)
		}
		faults.Add(w.failEveryCall(t, w.start, w.action, stride))
		if w.action.name == applying.name {
			recovering := action{"recover", isOld, isOld, func(w *world, e *Engine) error {
				// Whatever a failed recovery says, the root still needs one.
				if err := w.recover(e); err != nil {
					problem := staging.InPhase("", err)
					problem.RecoveryRequired = true
					return problem
				}
				return nil
			}}
			faults.Add(w.failEveryCall(t, w.halfway(t), recovering, stride))
		}
	}
	git := gitScenarios(t)
	eachWorld(t, effort(all[:1], all[:1], all[:3]), platforms, actions, inject)
	eachWorld(t, effort(nil, git, git), []platform{perFile, swappingPerFile}, []action{applying, undoing}, inject)
	eachWorld(t, git[len(git)-1:], []platform{folding}, []action{applying, undoing}, inject)
	t.Logf("covered: %d faults", faults.Load())
}
