package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"wvbatch/internal/fs/faultfs"
	"wvbatch/internal/fs/simfs"
	"wvbatch/plan"
	"wvbatch/validate"
)

func TestAnyFailureToLinkMeansACopy(t *testing.T) {
	for _, errno := range []syscall.Errno{syscall.EIO, syscall.EXDEV, syscall.ENOSYS} {
		for _, a := range []action{applying, rejecting, undoing} {
			w := newWorld(t, everyKind(t), perFile, a)
			err := a.run(w, w.engine(w.start, func(call faultfs.Call) (fault faultfs.Fault) {
				if call.Op == faultfs.Link {
					fault = faultfs.Fault{Effect: faultfs.None, Errno: errno}
				}
				return fault
			}))
			if err := errors.Join(err, w.judge(w.start, a.to)); err != nil {
				t.Errorf("%s with %v: %v", a.name, errno, err)
			}
		}
	}
}

// A user who does not own a file may neither link it nor give a copy away.
func TestRollbackKeepsAnotherUsersFileTheirs(t *testing.T) {
	plainUser := func(string, *simfs.FS) faultfs.Hook {
		return func(call faultfs.Call) (fault faultfs.Fault) {
			if call.Op == faultfs.Chown || call.Op == faultfs.Link && !strings.HasSuffix(call.Path, journalName) {
				fault = faultfs.Fault{Effect: faultfs.None, Errno: syscall.EPERM}
			}
			return fault
		}
	}
	w := newWorld(t, newScenario(t, "foreign", "modify m", "delete d"), perFile, rejecting)
	moments, err := w.film(w.start, rejecting.run, plainUser("", nil))
	if difference := treeDifference(sources(w.start), w.old); err != nil || difference != "" {
		t.Fatal(err, difference)
	}
	for _, m := range moments {
		killed := m.disk.Kill()
		if err := w.recover(w.engine(killed, plainUser("", nil))); err != nil || treeDifference(sources(killed), w.old) != "" {
			t.Fatalf("killed %s: %v %s", m.when, err, treeDifference(sources(killed), w.old))
		}
		// A power loss may leave only the copy, but never less.
		for disk := range m.disk.PowerLosses(w.random, 4) {
			err := w.recover(w.engine(disk, plainUser("", nil)))
			for path, want := range w.old {
				if got := sources(disk)[path]; err != nil || got.Data != want.Data || got.Mode != want.Mode {
					t.Fatalf("power lost %s: %s is %v: %v", m.when, path, got, err)
				}
			}
		}
	}
}

func TestAFoldingFilesystemRefusesTwoSpellings(t *testing.T) {
	for _, operations := range [][]string{
		{"create x", "create X", "keep k"},
		{"create d/a", "create D/b", "patch k"},
		{"modify a", "create A"},
		{"rename dir/a DIR/a", "keep dir/k", "patch p"},
	} {
		w := newWorld(t, newScenario(t, "twins", operations...), folding, applying)
		_, err := w.engine(w.start, nil).DryRun(t.Context(), simRoot, w.plan)
		if !errors.Is(err, plan.ErrPathExists) {
			t.Errorf("%q: a dry run gave %v", operations, err)
		}
		if err := w.apply(w.engine(w.start, nil)); !errors.Is(err, plan.ErrPathExists) || treeDifference(sources(w.start), w.old) != "" {
			t.Errorf("%q: got %v; %s", operations, err, treeDifference(sources(w.start), w.old))
		}
		w = newWorld(t, w.scenario, perFile, applying)
		if err := errors.Join(w.apply(w.engine(w.start, nil)), w.judge(w.start, isNew)); err != nil {
			t.Errorf("%q, where case counts: %v", operations, err)
		}
	}
}

func TestUndoRefusesADirectoryThatCannotMakeWay(t *testing.T) {
	for stray, w := range map[string]*world{
		"f/x/new":   newWorld(t, newScenario(t, "file", "rename f f/x/f"), perFile, undoing),
		"mydir/new": newWorld(t, newScenario(t, "case", "rename myDir/a mydir/a", "patch m"), folding, undoing),
	} {
		w.start.Put(simRoot+"/"+stray, simfs.Entry{Mode: 0o644})
		if err := w.refusal(w.start, undoing.run, plan.ErrUndoConflict); err != nil {
			t.Errorf("%s: %v", stray, err)
		}
	}
}

func TestALinkIsNeverFollowed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no link is made here")
	}
	w := newWorld(t, newScenario(t, "link", "create-link out"), perFile, applying)
	w.start.Put("/created out", simfs.Entry{Mode: fs.ModeDir | 0o755})
	e := w.engine(w.start, nil)
	preview := e.NewPreview()
	defer preview.Close()
	through := newScenario(t, "through", "create out/f").plan
	_, err := preview.DryRun(t.Context(), simRoot, w.plan)
	if _, second := preview.DryRun(t.Context(), simRoot, through); err != nil || !errors.Is(second, plan.ErrSymlinkNotAllowed) {
		t.Errorf("the previews gave %v and %v", err, second)
	}
	err = w.apply(e)
	if _, second := e.Apply(t.Context(), simRoot, through); err != nil || !errors.Is(second, plan.ErrSymlinkNotAllowed) {
		t.Errorf("the transactions gave %v and %v", err, second)
	}
}

func TestReceiptsCostALaterTransactionNothing(t *testing.T) {
	w := newWorld(t, everyKind(t), withoutSyncs, retaining)
	var calls, listings int
	e := w.engine(w.start, func(call faultfs.Call) faultfs.Fault {
		calls++
		if call.Op == faultfs.Names {
			listings++
		}
		return faultfs.Fault{}
	})
	if err := e.options.Limits.Set(plan.MaxUndoReceipts, math.MaxInt32); err != nil {
		t.Fatal(err)
	}
	apply := func(e *Engine, i int) (*Result, error) {
		p, err := validate.Struct(&plan.Plan{Operation: "create", Operations: []plan.Operation{plan.Create{Path: fmt.Sprint(i), Contents: "x"}}}, validate.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return e.Apply(t.Context(), simRoot, p)
	}
	var costs []int
	for i := range 700 {
		calls, listings = 0, 0
		if _, err := apply(e, i); err != nil {
			t.Fatal(err)
		}
		costs = append(costs, calls)
	}
	if costs[699] > costs[300] || listings > 0 {
		t.Errorf("transaction 300 took %d calls, and the last %d, with %d listings", costs[300], costs[699], listings)
	}
	// What another process leaves is still seen.
	w.start.Put(simRoot+"/.weavatrix/wvbatch/of-a-newer-version", simfs.Entry{})
	if _, err := apply(e, 700); !errors.Is(err, plan.ErrRecoveryRequired) {
		t.Errorf("got %v", err)
	}
}
