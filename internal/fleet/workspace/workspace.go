// Package workspace keeps the directory of wvbatch run between runs.
//
//	NAME/                            a checkout, for commands and for people
//	.wvbatch/v2/checkouts/KEY        its lock and its note; KEY is a hash of NAME
//	.wvbatch/v2/checkouts/KEY.d/     its index and the stamps of its files
//	.wvbatch/v2/remotes/KEY          a remote's lock; KEY is a hash of its location
//	.wvbatch/v2/remotes/KEY.d/EXTENT a bare clone, and in it an outcome for each base
//	.wvbatch/v2/remotes/KEY.d/diff-* the diff of each outcome, for a review
//	.wvbatch/v2/remotes/KEY.begun-*  an empty file while a run of a base is unfinished
//	.wvbatch/v2/review*              the decisions of a review, or where they are
//
// All else that counts lies in the clones, which no command is given. A checkout only
// shows a change, so it can be damaged, deleted or given to another repository of
// the same name without loss.
//
// Whoever needs both locks takes the remote's first.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rogpeppe/go-internal/lockedfile"

	"wvbatch/internal/digest"
	"wvbatch/internal/produce"
)

// OwnDirectory holds all of a workspace but its checkouts.
const OwnDirectory = ".wvbatch"

const (
	layout        = "v2"
	earlierLayout = "v1" // of 1.1.0, which had only the notes
	checkoutsDir  = "checkouts"
	remotesDir    = "remotes"
)

// Workspace is the directory in which a run keeps its clones and checkouts.
type Workspace struct {
	dir string
	// stampsTellAll reports whether no file can change here and keep its stamp.
	stampsTellAll func() bool
}

// ErrNone says that a directory is not a workspace.
var ErrNone = errors.New("not a workspace")

// Create opens a workspace, or makes one of a missing or empty directory.
func Create(dir string) (*Workspace, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if w, err := Open(dir); !errors.Is(err, ErrNone) {
		return w, err
	}
	for _, entry := range entries {
		if name := entry.Name(); name != OwnDirectory && name != "lost+found" && name != ".DS_Store" {
			return nil, fmt.Errorf("%s is not a workspace of wvbatch run, and holds other work, such as %q; name a new or empty directory", dir, name)
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, OwnDirectory, layout), 0o777); err != nil {
		return nil, err
	}
	return Open(dir)
}

// Open opens a workspace, and brings one of an earlier version up to date.
func Open(dir string) (*Workspace, error) {
	layouts, _ := os.ReadDir(filepath.Join(dir, OwnDirectory))
	if len(layouts) == 0 {
		return nil, ErrNone
	}
	has := func(name string) bool { return exists(filepath.Join(dir, OwnDirectory, name)) }
	if !has(earlierLayout) && !has(layout) {
		return nil, fmt.Errorf("the workspace %s was made by another version of wvbatch; use that version, or name a new directory", dir)
	}
	place, err := produce.Locate(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{dir: place.Dir()}
	w.stampsTellAll = sync.OnceValue(func() bool { return timesMappedWrites(w.own()) })
	if err := errors.Join(os.MkdirAll(w.own(checkoutsDir), 0o777), os.MkdirAll(w.own(remotesDir), 0o777)); err != nil {
		return nil, err
	}
	return w, w.moveEarlierNotes()
}

// moveEarlierNotes may be killed, and run by two processes at once. It moves files
// one by one, since overlayfs cannot rename a directory of a lower layer.
func (w *Workspace) moveEarlierNotes() error {
	earlier := filepath.Join(w.dir, OwnDirectory, earlierLayout)
	entries, _ := os.ReadDir(earlier)
	for _, entry := range entries {
		if entry.IsDir() { // a clone that was never finished
			continue
		}
		err := os.Rename(filepath.Join(earlier, entry.Name()), w.own(checkoutsDir, entry.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.RemoveAll(earlier)
}

func (w *Workspace) own(names ...string) string {
	return filepath.Join(append([]string{w.dir, OwnDirectory, layout}, names...)...)
}

func keyOf(name string) string {
	sum := digest.Sum([]byte(name))
	return fmt.Sprintf("%x", sum[:16])
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// lock waits until no other process has the file.
func lock(ctx context.Context, name string) (*lockedfile.File, error) {
	type attempt struct {
		file *lockedfile.File
		err  error
	}
	locked := make(chan attempt)
	go func() {
		file, err := lockedfile.Edit(name)
		select {
		case locked <- attempt{file, err}:
		case <-ctx.Done():
			if err == nil {
				file.Close()
			}
		}
	}()
	select {
	case got := <-locked:
		return got.file, got.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// writeWhole leaves the old file or the new, also after a kill.
func writeWhole(name string, parts ...[]byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(name+".new", slices.Concat(parts...), 0o666); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}
