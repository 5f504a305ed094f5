package scratch

import (
	"io/fs"
	"maps"
	"os"
	"slices"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/detect"
)

// makeTop makes the top of the copy, by which it learns of the umask.
func (c *Copy) makeTop() error {
	// An ACL from TMPDIR would take the place of every umask, also of a command's own.
	if dir, err := vfs.OS.OpenRoot(c.temporary); err == nil {
		_ = dir.SetAttributes(vfs.Attributes{}) // at worst a new file is taken for private
		dir.Close()
	}
	if err := os.MkdirAll(c.Top, 0o777); err != nil {
		return err
	}
	top, err := os.Stat(c.Top)
	if err != nil {
		return err
	}
	root, err := os.Stat(c.root.Dir())
	if err != nil {
		return err
	}
	c.HasStrictUmask = detect.OpenBits&^top.Mode() != 0
	// Such a user's files are all closed, which says nothing about any one of them.
	c.closedByHabit = detect.OpenBits &^ top.Mode() &^ root.Mode()
	return nil
}

// copyDirectoryModes lets a comparison see a closed directory move, or an open one close.
func (c *Copy) copyDirectoryModes(source *produce.Tree) error {
	dirs := map[string]bool{}
	for _, dir := range append(c.Listing.Dirs, c.Root) {
		tree.AddParents(dirs, dir+"/.")
	}
	delete(dirs, ".")
	for i, name := range c.Listing.Files {
		if c.Signatures[i] != 0 {
			tree.AddParents(dirs, name)
		}
	}
	c.ClosedDirs = map[string]fs.FileMode{}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		mode := fs.FileMode(0o755) // for one that recovery will bring back
		if found, err := source.Openness(dir); err == nil {
			mode = found.Perm()
		}
		if isClosed := mode&detect.OpenBits != detect.OpenBits; isClosed {
			c.ClosedDirs[dir] = mode
		} else if !c.HasStrictUmask {
			continue
		}
		if err := os.Chmod(c.host(dir), mode|c.closedByHabit|0o700); err != nil {
			return err
		}
	}
	return nil
}
