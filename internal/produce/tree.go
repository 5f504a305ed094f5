package produce

import (
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state"
	"wvbatch/plan"
)

// Options hold for every plan that is made from a tree.
type Options struct {
	Limits plan.Limits
	// WeavatrixOnly refuses the changes that only wvbatch's own format can hold.
	WeavatrixOnly bool
	// AppliedHere says that this process applies the plan, so that all the limits hold.
	AppliedHere bool
	// PlannerVersion, if set, is named in the plan in place of this version.
	PlannerVersion string
}

// Tree reads the files below a root as recovery would leave them, without
// following links or entering .git and .weavatrix. Several goroutines may use
// it at once. Its errors give the cause alone, and match fs.ErrNotExist where a
// file is missing.
type Tree struct {
	Location
	options  Options
	snapshot *state.Snapshot
	cursors  chan *tree.ViewCursor // idle ones; their number bounds the open files
	writable sync.Map              // by directory: whether it may be written
	files    sync.Map              // by path: *File
	// unsettled is set once a read has met a root inside this one that is in the
	// middle of a transaction. No plan can be made then.
	unsettled atomic.Pointer[plan.Error]
}

// Open returns the tree below a directory. Close it after use.
func Open(dir string, options Options) (*Tree, error) { return open(dir, options, state.Look) }

// OpenAsItLies is like Open, but shows what the disk holds, also in the middle
// of a transaction. It is for files that the plan will not name.
func OpenAsItLies(dir string, options Options) (*Tree, error) {
	return open(dir, options, state.Inspect)
}

func open(dir string, options Options, look func(vfs.FS, string) (*state.Snapshot, error)) (t *Tree, err error) {
	t = &Tree{options: options}
	t.Location, err = Locate(dir)
	if err != nil {
		return nil, err
	}
	t.snapshot, err = look(vfs.OS, t.resolved)
	if err != nil {
		return nil, err
	}
	// As many trees as workers may be open at once, and get half of the descriptors.
	t.cursors = make(chan *tree.ViewCursor, max(1, min(Workers(), vfs.DescriptorLimit()/2/Workers()/(tree.MaxOpen+1))))
	for range cap(t.cursors) {
		t.cursors <- t.snapshot.Root.Cursor()
	}
	return t, nil
}

// Close releases the tree's directories. Files that were read stay valid.
func (t *Tree) Close() {
	for range cap(t.cursors) {
		(<-t.cursors).Close()
	}
	t.snapshot.Close()
}

// Options returns what the tree was opened with.
func (t *Tree) Options() Options { return t.options }

// RequireSettled fails if the disk shows an interrupted transaction. A producer
// for which another program reads the disk calls it first.
func (t *Tree) RequireSettled() error { return state.RequireSettled(vfs.OS, t.resolved) }

// Restored returns the paths at which the tree differs from the disk, because
// recovery would change them.
func (t *Tree) Restored() []string { return t.snapshot.Restored }

// withCursor lends a cursor to use, and returns the cause of its error.
func (t *Tree) withCursor(use func(*tree.ViewCursor) error) error {
	cursor := <-t.cursors
	defer func() { t.cursors <- cursor }()
	err := use(cursor)
	if problem, ok := errors.AsType[*plan.Error](err); ok && problem.Code == plan.ErrRecoveryRequired {
		t.unsettled.CompareAndSwap(nil, problem)
		return problem
	}
	return cause(err)
}

// Unsettled returns why the tree cannot be trusted after all, or nil: a read has
// met an interrupted transaction of a root inside it.
func (t *Tree) Unsettled() error {
	if problem := t.unsettled.Load(); problem != nil {
		return problem
	}
	return nil
}

// cause strips the host's path from an error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
