// Package scratch makes a copy of a root that a command may change at will.
//
// The copy has the files that git does not ignore, as they are on the disk. Each
// checkout in it has a repository of its own, which borrows the original's
// objects. A root inside a checkout is copied with the checkout's other tracked
// files, since tools look there for settings and imports.
package scratch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"wvbatch/internal/fs/tempdir"
	"wvbatch/internal/git"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/detect"
	"wvbatch/internal/produce/fence"
)

// Copy is a scratch copy of a root. Its baseline tells what has changed in it.
type Copy struct {
	detect.Baseline
	// HasStrictUmask says that a command would close all its new files to other users.
	HasStrictUmask bool
	// closedByHabit are the permissions that both the umask and the root deny.
	closedByHabit fs.FileMode

	root      *produce.Tree
	temporary string
	remove    func()
	original  string // the directory that Top is a copy of
}

// New copies a root. Close the copy after use.
func New(ctx context.Context, root *produce.Tree) (*Copy, error) {
	source, prefix, err := around(ctx, root)
	if err != nil {
		return nil, err
	}
	if source != root {
		defer source.Close()
	}
	c := &Copy{root: root, original: source.Dir()}
	c.Baseline = detect.Baseline{Root: prefix, Options: root.Options(), Originals: originals{c}}
	c.Listing, err = detect.List(ctx, source, prefix, git.Runner{})
	if err != nil {
		return nil, fmt.Errorf("cannot list the files to copy: %w", err)
	}
	var restored []string // recovery will bring them back
	for _, name := range root.Restored() {
		restored = append(restored, path.Join(prefix, name))
	}
	c.Listing.Add(restored...)
	c.temporary, c.remove, err = tempdir.New("wvbatch-scratch-")
	if err != nil {
		return nil, err
	}
	// Some tools name a project after its directory, and a link may climb out of it.
	c.Top = fence.PlaceIn(c.temporary, source.Dir())
	c.Telltales = []string{filepath.Base(c.temporary)}
	if err := c.fill(ctx, source); err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot make the scratch copy in %q (TMPDIR chooses the place): %w", filepath.Dir(c.temporary), err)
	}
	return c, nil
}

// around returns the checkout that a root lies in, or else the root.
func around(ctx context.Context, root *produce.Tree) (top *produce.Tree, prefix string, err error) {
	dir := root.Dir()
	if managed, err := git.Manages(ctx, dir); err != nil || !managed || git.IsTop(dir) {
		return root, ".", err
	}
	dir = git.Top(dir)
	prefix, err = filepath.Rel(dir, root.Dir())
	if err == nil {
		// Another root of this checkout may be in the middle of its transaction.
		top, err = produce.OpenAsItLies(dir, root.Options())
	}
	return top, filepath.ToSlash(prefix), err
}

// Dir returns the copy of the root.
func (c *Copy) Dir() string { return c.host(c.Root) }

// Env returns what to add to a command's environment, so that git finds no
// repository above the copy. Also unset [git.Locating].
func (c *Copy) Env() []string { return []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.Top)} }

// Place returns the copy for a fence, without which a command could write through
// its links into real files.
func (c *Copy) Place() fence.Place {
	return fence.Place{Top: c.Top, Original: c.original, Mirror: c.temporary, Links: c.Links()}
}

// Close removes the copy.
func (c *Copy) Close() { c.remove() }

func (c *Copy) host(path string) string { return filepath.Join(c.Top, path) }

func (c *Copy) fill(ctx context.Context, source *produce.Tree) error {
	if err := c.makeTop(); err != nil {
		return err
	}
	for _, dir := range append(c.Listing.Dirs, c.Root) {
		if err := os.MkdirAll(c.host(dir), 0o777); err != nil {
			return err
		}
	}
	files := c.Listing.Files
	c.Signatures = make([]detect.Signature, len(files))
	c.Modes = make([]fs.FileMode, len(files))
	err := produce.Each(ctx, len(files), func(i int) (err error) {
		c.Signatures[i], c.Modes[i], err = c.copyFile(source, files[i])
		if err != nil {
			return fmt.Errorf("%q: %w", files[i], err)
		}
		return nil
	})
	if err == nil {
		err = c.copyDirectoryModes(source)
	}
	for dir, repo := range c.Listing.Repositories {
		if err == nil {
			err = borrow(ctx, repo, filepath.Join(c.host(dir), ".git"))
		}
	}
	return err
}

func isLink(info fs.FileInfo) bool { return info.Mode()&fs.ModeSymlink != 0 }

// copyFile makes no hard link, through which an edit in place would reach the
// original.
func (c *Copy) copyFile(source *produce.Tree, name string) (_ detect.Signature, _ fs.FileMode, err error) {
	var info fs.FileInfo
	var hash *detect.Signer
	var file *os.File
	var target bytes.Buffer
	from := c.root
	inside := c.FromRoot(name)
	if detect.IsOutside(inside) {
		from, inside = source, name
	}
	err = from.Copy(inside, func(found fs.FileInfo) (_ io.Writer, err error) {
		info = found
		hash = detect.NewSigner(found.Mode())
		if isLink(info) {
			return io.MultiWriter(hash, &target), nil
		}
		err = c.inDirectory(name, func() (err error) {
			file, err = os.OpenFile(c.host(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
			return err
		})
		return io.MultiWriter(hash, file), err
	})
	if file != nil {
		err = errors.Join(err, file.Close())
	}
	switch {
	case info == nil && detect.IsAbsent(err):
		return 0, 0, nil // git lists it, but it is deleted
	case err != nil:
		return 0, 0, err
	case !isLink(info):
		mode, err := from.Openness(inside)
		needsOtherMode := c.HasStrictUmask || mode != info.Mode()
		if err == nil && needsOtherMode {
			err = os.Chmod(c.host(name), mode.Perm()|c.closedByHabit&detect.ReadBits)
		}
		return hash.Signature(), mode, errors.Join(err, os.Chtimes(c.host(name), info.ModTime(), info.ModTime()))
	}
	return hash.Signature(), info.Mode(), c.inDirectory(name, func() error { return os.Symlink(filepath.FromSlash(target.String()), c.host(name)) })
}

// inDirectory makes a file's directory only once the file is known to exist.
func (c *Copy) inDirectory(name string, create func() error) error {
	err := create()
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(c.host(path.Dir(name)), 0o777)
		if err == nil {
			err = create()
		}
	}
	return err
}
