package produce

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/staging"
	"wvbatch/plan"
)

// obstacle returns why apply would refuse to touch a file or link, or nil.
// The reasons are shorter than apply's messages, since they go into plans.
func (t *Tree) obstacle(e entry) error {
	switch err := staging.Replaceable(e.path, e.info); {
	case errors.Is(err, plan.ErrHardlinkNotAllowed):
		return errors.New("the file has several hard links")
	case errors.Is(err, plan.ErrReadOnlyFile):
		return errors.New("the file is read-only")
	case err != nil:
		return errors.New("the file lies on another filesystem than the root")
	case staging.Removable(e.path, e.info, e.dirInfo) != nil:
		return errors.New("the file is immutable, or another user's in a sticky directory")
	}
	dir, _ := portable.Split(e.path)
	return t.checkWritable(e.dir, dir)
}

func (t *Tree) checkWritable(dir vfs.View, path string) error {
	writable, known := t.writable.Load(path)
	if !known {
		writable = dir.Writable() == nil
		t.writable.Store(path, writable)
	}
	if writable == false {
		return errors.New("its directory is read-only")
	}
	return nil
}

// removals returns the paths that a plan removes and that some filesystem takes
// for the given one.
type removals func(path string) []string

// vacant returns why a file cannot be made at path once a plan has removed its
// files, or nil.
func (t *Tree) vacant(path string, removed removals) error {
	_, err := t.Lstat(path)
	if obstacle, ok := errors.AsType[*tree.Obstacle](err); ok && t.goes(obstacle.Path, removed) {
		return nil
	}
	switch {
	case err == nil && t.goes(path, removed):
		return nil
	case err == nil:
		return errors.New("it exists already")
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return t.withCursor(func(cursor *tree.ViewCursor) error {
		parent, _ := portable.Split(path)
		dir, reached, _ := cursor.Deepest(parent)
		return t.checkWritable(dir, reached)
	})
}

// goes reports whether the entry at a path is removed, or is a directory that
// the removals empty.
func (t *Tree) goes(name string, removed removals) bool {
	info, err := t.Lstat(name)
	if err != nil {
		return false
	}
	if info.IsDir() {
		entries, err := t.ReadDir(name)
		stays := func(e fs.DirEntry) bool { return !t.goes(path.Join(name, e.Name()), removed) }
		return err == nil && len(entries) > 0 && !slices.ContainsFunc(entries, stays)
	}
	// Where the filesystem ignores case, another spelling is this very file.
	return slices.ContainsFunc(removed(name), func(spelling string) bool {
		other, err := t.Lstat(spelling)
		return err == nil && other.Sys().(vfs.Info).SameFile(info.Sys().(vfs.Info))
	})
}
