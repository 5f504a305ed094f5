package commit

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"wvbatch/internal/fs/barrier"
	"wvbatch/internal/fs/faultfs"
	"wvbatch/internal/fs/simfs"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
)

var (
	proofLong = flag.Bool("proof.long", false, "run the long mode of the proofs: random plans, and many more crash states and faults")
	proofFull = flag.Bool("proof.full", false, "try every plan on every platform with every action")
	proofSeed = flag.Uint64("proof.seed", 1, "the seed of the proofs' random choices")
)

func seeded(purpose string) *rand.Rand {
	stream := fnv.New64()
	fmt.Fprint(stream, purpose)
	return rand.New(rand.NewPCG(*proofSeed, stream.Sum64()))
}

// brief is also true under the race detector, where the default mode would take many minutes.
func brief() bool {
	build, _ := debug.ReadBuildInfo()
	return testing.Short() || build != nil && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// effort picks a value for -short, the default mode or the long one.
func effort[T any](short, usual, long T) T {
	switch {
	case *proofLong:
		return long
	case brief():
		return short
	}
	return usual
}

// breadth is like effort, for the combinations that -proof.full also takes.
func breadth[T any](short, usual, full T) T {
	if *proofFull {
		return full
	}
	return effort(short, usual, full)
}

// platform is a kind of filesystem with a barrier strategy.
type platform struct {
	name     string
	options  simfs.Options
	strategy barrier.Strategy
}

var (
	perFile      = platform{"fsync", simfs.Options{}, barrier.Portable}
	wholeDisk    = platform{"syncfs", simfs.Options{SyncAll: true}, barrier.Filesystem}
	driveCache   = platform{"drive cache", simfs.Options{DriveCache: true}, barrier.Portable}
	withoutLinks = platform{"no links", simfs.Options{NoLinks: true}, barrier.Portable}
	withoutSyncs = platform{"no sync", simfs.Options{}, barrier.None}

	// With a journal, or without syncs, files are exchanged and not linked.
	swapping        = platform{"exchange and syncfs", simfs.Options{Journaled: true, SyncAll: true}, barrier.Filesystem}
	swappingPerFile = platform{"exchange and fsync", simfs.Options{Journaled: true}, barrier.Portable}
	folding         = platform{"folding", simfs.Options{Folding: true}, barrier.Portable}

	platforms = []platform{perFile, wholeDisk, driveCache, withoutLinks, withoutSyncs, swapping, swappingPerFile}
)

// outcome is a set of the states in which a root may be.
type outcome int

const (
	isOld      outcome = 1 << iota
	isNew              // with no receipt
	isUndoable         // new, with a receipt
)

func (o outcome) String() string {
	var names []string
	for i, name := range []string{"old", "new", "undoable"} {
		if o&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// action is what one process sets out to do.
type action struct {
	name     string
	from, to outcome
	run      func(w *world, e *Engine) error
}

const (
	simRoot     = "/repo"
	simGitDir   = "/.git"
	journalName = "journal"
)

var (
	applying  = action{"apply", isOld, isNew, (*world).apply}
	retaining = action{"apply and keep", isOld, isUndoable, (*world).apply}
	aborting  = action{"abort", isOld, isOld, func(w *world, e *Engine) error {
		tx, err := e.Prepare(context.Background(), simRoot, w.plan)
		if err != nil {
			return err
		}
		return tx.Abort(context.Background())
	}}
	rejecting = action{"fail to verify", isOld, isOld, func(w *world, e *Engine) error {
		_, err := e.ApplyIf(context.Background(), simRoot, w.plan, func(context.Context, []Change) error { return errors.New("rejected") })
		if errors.Is(err, plan.ErrVerifyFailed) && !asksForRecovery(err) {
			return nil
		}
		return err
	}}
	undoing = action{"undo", isUndoable, isOld, func(w *world, e *Engine) error {
		return e.UndoRollback(context.Background(), simRoot, w.undoID)
	}}
	discarding = action{"discard", isUndoable, isNew, func(w *world, e *Engine) error {
		return e.UndoDiscard(context.Background(), simRoot, w.undoID)
	}}

	actions = []action{applying, retaining, aborting, rejecting, undoing, discarding}
)

// world is an action on a scenario on a platform.
type world struct {
	*scenario
	platform platform
	action   action
	start    *simfs.FS // work on a copy
	undoID   string
	random   *rand.Rand
	settled  map[uint64]outcome // by digest: what recovery made of a sound state
}

func newWorld(t testing.TB, s *scenario, p platform, a action) *world {
	t.Helper()
	w := &world{scenario: s, platform: p, action: a, start: simfs.New(p.options), settled: map[uint64]outcome{}}
	w.random = seeded(w.String())
	w.start.Put(simRoot, simfs.Entry{Mode: fs.ModeDir | 0o755, Owner: processOwner})
	for _, path := range slices.Sorted(maps.Keys(s.old)) {
		w.start.Put(simRoot+"/"+path, s.old[path])
	}
	if a.from == isUndoable {
		e := w.engine(w.start, nil)
		e.options.KeepUndo = true
		result, err := e.Apply(context.Background(), simRoot, s.plan)
		if err != nil {
			t.Fatalf("%v: %v", w, err)
		}
		w.undoID = result.UndoID
	}
	return w
}

func (w *world) String() string { return w.name + "/" + w.platform.name + "/" + w.action.name }

// engine stands for a new process. hook may be nil.
func (w *world) engine(disk *simfs.FS, hook faultfs.Hook) *Engine {
	e, err := New(Options{Workers: 1, KeepUndo: w.action.to == isUndoable})
	if err != nil {
		panic(err)
	}
	e.roots.Barriers.Strategy = w.platform.strategy
	e.roots.Host = disk
	if hook != nil {
		e.roots.Host = faultfs.Wrap(disk, hook)
	}
	return e
}

func (w *world) apply(e *Engine) error {
	_, err := e.Apply(context.Background(), simRoot, w.plan)
	return err
}

func (*world) recover(e *Engine) error {
	_, err := e.Recover(context.Background(), simRoot)
	return err
}

func asksForRecovery(err error) bool {
	problem, ok := errors.AsType[*plan.Error](err)
	return ok && problem.RecoveryRequired
}

func inState(path string) bool {
	return strings.HasPrefix(strings.TrimPrefix(path, simRoot+"/"), state.ToolsPath)
}

// sources returns the tree without the state directory.
func sources(disk *simfs.FS) simfs.Tree { return sourcesOf(disk, simRoot) }

func sourcesOf(disk *simfs.FS, root string) simfs.Tree {
	tree := disk.Tree(root)
	maps.DeleteFunc(tree, func(path string, _ simfs.Entry) bool { return inState(path) })
	return tree
}

// stateEntries returns the paths of the entries that have one of some statuses.
func stateEntries(disk *simfs.FS, statuses ...state.Status) (paths []string) {
	for name := range disk.Tree(simRoot + "/" + state.Path) {
		if e, ok := state.ParseEntry(name); ok && slices.Contains(statuses, e.Status) {
			paths = append(paths, simRoot+"/"+e.Path())
		}
	}
	return paths
}

// classify fails for a tree that is neither wholly old nor wholly new.
func (w *world) classify(disk *simfs.FS) (outcome, error) {
	tree, receipts := sources(disk), len(stateEntries(disk, state.Retained))
	switch {
	case maps.Equal(tree, w.old) && receipts == 0:
		return isOld, nil
	case maps.Equal(tree, w.new) && receipts == 0:
		return isNew, nil
	case maps.Equal(tree, w.new) && receipts == 1:
		return isUndoable, nil
	}
	return 0, fmt.Errorf("the tree has %d receipts, and is neither old (%s) nor new (%s)", receipts, treeDifference(tree, w.old), treeDifference(tree, w.new))
}

// judge recovers a state, which it uses up, and demands one of some outcomes.
func (w *world) judge(disk *simfs.FS, allowed outcome) error {
	digest := disk.Digest()
	got, known := w.settled[digest]
	if !known {
		var err error
		got, err = w.recoverAndCheck(disk)
		if err != nil {
			return err
		}
		w.settled[digest] = got
	}
	if got&allowed == 0 {
		return fmt.Errorf("after recovery the root is %v, want %v", got, allowed)
	}
	return nil
}

func (w *world) recoverAndCheck(disk *simfs.FS) (outcome, error) {
	e := w.engine(disk, nil)
	e.roots.Barriers.Strategy = barrier.None // nothing crashes from here on
	var foreseen simfs.Tree
	if w.random.IntN(effort(20, 10, 2)) == 0 {
		var err error
		// A reader cannot look into a shelter.
		foreseen, err = lookAt(disk)
		if err != nil && (!asksForRecovery(err) || len(disk.Tree(simGitDir)) == 0) {
			return 0, fmt.Errorf("the root cannot be read before recovery: %w", err)
		}
	}
	recovery, err := e.Recover(context.Background(), simRoot)
	if err != nil {
		return 0, fmt.Errorf("recovery failed: %w", err)
	}
	if foreseen != nil {
		if recovered, err := lookAt(disk); err != nil || !maps.Equal(foreseen, recovered) {
			return 0, fmt.Errorf("before recovery, a reader saw that %s: %w", treeDifference(foreseen, recovered), err)
		}
	}
	got, err := w.classify(disk)
	if err != nil {
		return 0, err
	}
	if recovery != nil && recovery.Committed == (got == isOld) {
		return 0, fmt.Errorf("recovery reported %+v, but the root is %v", *recovery, got)
	}
	if open := disk.OpenHandles(); open > 0 {
		return 0, fmt.Errorf("recovery left %d handles open", open)
	}
	digest := disk.Digest()
	if _, known := w.settled[digest]; known && recovery != nil {
		return got, checkNoStrays(disk)
	}
	if again, err := e.Recover(context.Background(), simRoot); again != nil || err != nil || disk.Digest() != digest {
		return 0, fmt.Errorf("a second recovery was not idle: %+v, %w", again, err)
	}
	if err := errors.Join(checkNoStrays(disk), w.checkUsable(disk, e, got)); err != nil {
		return 0, fmt.Errorf("the recovered root is %v, but %w", got, err)
	}
	w.settled[digest] = got
	return got, nil
}

// lookAt returns the files and directories that a producer or a dry run sees.
func lookAt(disk *simfs.FS) (simfs.Tree, error) {
	before, seen := disk.Digest(), simfs.Tree{}
	snapshot, err := state.Look(disk, simRoot)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	cursor := snapshot.Root.Cursor()
	defer cursor.Close()
	err = snapshot.Root.Walk(func(path string, info vfs.Info) error {
		switch {
		case inState(path):
			return fs.SkipDir
		case info.Mode.IsDir():
			seen[path] = simfs.Entry{Mode: fs.ModeDir}
			return nil
		}
		dir, name, err := cursor.Parent(path)
		if err != nil {
			return err
		}
		data, err := tree.Read(dir, name, info, nil)
		seen[path] = simfs.Entry{Mode: info.Mode, Data: fmt.Sprintf("%s with %d links", data, info.Links)}
		return err
	})
	if disk.Digest() != before {
		return nil, errors.New("reading changed the disk")
	}
	return seen, err
}

func checkNoStrays(disk *simfs.FS) error {
	for path := range disk.Tree(simGitDir) {
		return fmt.Errorf("%s is left in the git directory", path)
	}
	if left := stateEntries(disk, state.Staging, state.Active, state.Committed); len(left) > 0 {
		return fmt.Errorf("%s is left", left[0])
	}
	for path, entry := range sources(disk) {
		if info, _ := disk.Stat(simRoot + "/" + path); entry.Mode.IsRegular() && info.Links != 1 {
			return fmt.Errorf("%s has %d links, so no later plan could change it", path, info.Links)
		}
	}
	return nil
}

// checkUsable goes on as a user would: it runs the job again, and undoes it.
func (w *world) checkUsable(disk *simfs.FS, e *Engine, got outcome) error {
	result, err := e.Apply(context.Background(), simRoot, w.plan)
	if err != nil {
		return fmt.Errorf("a rerun failed: %w", err)
	}
	if difference := treeDifference(sources(disk), w.new); difference != "" || result.AlreadyApplied == (got == isOld) {
		return fmt.Errorf("a rerun gave AlreadyApplied = %v; %s", result.AlreadyApplied, difference)
	}
	if got != isUndoable {
		return nil
	}
	if err := e.UndoRollback(context.Background(), simRoot, result.UndoID); err != nil {
		return fmt.Errorf("an undo failed: %w", err)
	}
	if difference := treeDifference(sources(disk), w.old); difference != "" {
		return fmt.Errorf("after an undo %s", difference)
	}
	return nil
}
