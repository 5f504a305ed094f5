package state

import (
	"errors"
	"io/fs"
	"sync"
	"time"

	"wvbatch/internal/fs/barrier"
	"wvbatch/internal/fs/pool"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// Opener opens roots for writing. Several goroutines may use it at once.
type Opener struct {
	Host     vfs.FS
	Barriers *barrier.Source
	removers *pool.Pool

	mu       sync.Mutex
	listings map[vfs.Info]Listing // see [Dir.CloseTidy]
}

// NewOpener returns an opener of the host's roots.
func NewOpener(strategy barrier.Strategy) *Opener {
	return &Opener{Host: vfs.OS, Barriers: barrier.NewSource(strategy), removers: pool.Syncers(), listings: map[vfs.Info]Listing{}}
}

// Dir is a locked root with its state. It serves one goroutine.
type Dir struct {
	Listing
	Root    tree.Root
	Barrier *barrier.Barrier

	opener *Opener
	path   string // of the root, absolute and without links
	traits vfs.Traits
	dir    vfs.Dir // nil if the root has no state
	locks  [2]vfs.File
}

// Lock opens and locks a root for work on a number of paths. With none, a root
// without state is left without, and unlocked: it has nothing to recover.
func (o *Opener) Lock(path string, paths int) (*Dir, error) {
	root, err := tree.Open(o.Host, path)
	if err != nil {
		return nil, InvalidRoot(path, err)
	}
	d := &Dir{Root: root, opener: o, traits: root.Traits()}
	d.Barrier = o.Barriers.Open(root, d.traits, paths)
	d.path, err = o.Host.RealPath(path)
	if err != nil {
		d.Close()
		return nil, InvalidRoot(path, err)
	}
	if paths == 0 && d.hasNoState() {
		return d, nil
	}
	fresh, err := d.enter()
	if err == nil && !fresh && !d.recall() {
		err = d.list()
	}
	if err == nil && d.shielded {
		err = d.checkShieldAbandoned()
	}
	if err == nil {
		err = d.emptyAbandonedShelter()
	}
	if err != nil {
		d.Close()
		return nil, stateFailed(err)
	}
	return d, nil
}

// hasNoState says no where it cannot tell.
func (d *Dir) hasNoState() bool {
	if _, err := d.Root.Stat(ToolsPath); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	s, err := findShelter(d.opener.Host, d.path)
	if s != nil {
		s.close()
	}
	return s == nil && err == nil
}

// enter makes what is missing of the state directory, and takes the locks that
// are not held. fresh says that the directory is new, and so empty.
func (d *Dir) enter() (fresh bool, err error) {
	tools, madeTools, err := d.subdirectory(d.Root, ToolsPath, false)
	if err != nil {
		return false, err
	}
	defer tools.Close()
	reference, _, err := d.subdirectory(tools, referenceName, madeTools)
	if err != nil {
		return false, err
	}
	defer reference.Close()
	if err := d.takeLocks(tools, reference); err != nil {
		return false, err
	}
	if err := checkReferenceJournals(reference); err != nil {
		return false, err
	}
	own, fresh, err := d.subdirectory(tools, ownName, madeTools)
	if err != nil {
		return false, err
	}
	if d.dir != nil {
		d.dir.Close()
	}
	d.dir, d.view = own, own
	return fresh, d.hideFromGit(tools, reference, own)
}

// subdirectory opens a directory, after making it if need be.
func (d *Dir) subdirectory(parent vfs.Dir, name string, likelyAbsent bool) (dir vfs.Dir, made bool, err error) {
	if !likelyAbsent {
		dir, err = parent.OpenDir(name)
		if !errors.Is(err, fs.ErrNotExist) {
			return dir, false, err
		}
	}
	err = parent.Mkdir(name)
	made = err == nil
	if !made && !errors.Is(err, fs.ErrExist) {
		return nil, false, err
	}
	dir, err = parent.OpenDir(name)
	if err == nil {
		d.giveToRootOwner(dir)
	}
	return dir, made, err
}

// OwnerOfNew returns who gets something new: the usual owner, which may be nil,
// but in a run as root the root's owner, who would otherwise be locked out.
func (d *Dir) OwnerOfNew(usual *vfs.Owner) *vfs.Owner {
	owner := d.Root.Info.Owner
	if owner.UID == 0 || !vfs.Superuser() {
		return usual
	}
	if usual != nil {
		owner.GID = usual.GID
	}
	return &owner
}

// giveToRootOwner is for state, where a failure costs no source.
func (d *Dir) giveToRootOwner(node vfs.Node) {
	if owner := d.OwnerOfNew(nil); owner != nil {
		_ = node.Chown(*owner)
	}
}

// Sync makes the names in the state directory durable.
func (d *Dir) Sync() error { return d.Barrier.SyncNode(d.dir) }

// move gives an entry another status, durably. After an error it may have either,
// and the listing is not to be trusted.
func (d *Dir) move(e *Entry, to Status) error {
	if err := d.rename(e, to); err != nil {
		return err
	}
	return d.Sync()
}

func (d *Dir) rename(e *Entry, to Status) error {
	from := *e
	e.Status = to
	err := d.dir.Rename(from.Name(), d.dir, e.Name())
	if errors.Is(err, vfs.ErrCrossDevice) {
		err = d.moveByCopy(from, *e)
	}
	if err != nil {
		return err
	}
	d.drop(from)
	d.add(*e)
	return nil
}

// Close unlocks the root.
func (d *Dir) Close() {
	if d.dir != nil {
		d.dir.Close()
	}
	for _, lock := range d.locks {
		if lock != nil {
			lock.Close()
		}
	}
	d.Barrier.Close()
	d.Root.Close()
}

// CloseTidy is Close after work that went without an error. It keeps a long
// listing for the root's next transaction, whose cost would otherwise grow with
// the number of receipts. The directory's time is set back, so that any change by
// another process shows, however coarse the clock.
func (d *Dir) CloseTidy() {
	const longListing, mostRoots = 64, 256
	defer d.Close()
	if len(d.Receipts)+len(d.History) < longListing || d.dir.SetModTime(time.Now().Add(-time.Minute).UnixNano()) != nil {
		return
	}
	if info, err := d.dir.Stat("."); err == nil {
		d.opener.mu.Lock()
		defer d.opener.mu.Unlock()
		if len(d.opener.listings) >= mostRoots {
			clear(d.opener.listings)
		}
		d.opener.listings[info] = d.Listing
	}
}

// recall takes the listing that CloseTidy kept, if the directory is as it was then.
func (d *Dir) recall() bool {
	info, err := d.dir.Stat(".")
	d.opener.mu.Lock()
	defer d.opener.mu.Unlock()
	kept, found := d.opener.listings[info]
	delete(d.opener.listings, info)
	if !found || err != nil {
		return false
	}
	d.Listing, d.view = kept, d.dir
	return true
}
