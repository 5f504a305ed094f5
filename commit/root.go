package commit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/portable"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
	"wvbatch/plan"
)

// ResolveRoot returns the directory that a job's root names inside base, as an
// absolute path without links. The directory need not exist yet.
//
// A root that is absolute, leaves base by ".." or a link, or enters .git or
// .weavatrix is [plan.ErrPathEscape].
func ResolveRoot(base, root string) (string, error) {
	escapes := func(why string) (string, error) {
		return "", failf(plan.ErrPathEscape, plan.PhaseOpen, nil, "the root %q %s; a job's root must be a directory inside %q, the directory of --root", root, why, base)
	}
	if why := leaves(root); why != "" {
		return escapes(why)
	}
	realBase, err := realPath(base)
	if err != nil {
		return "", invalidRoot(base, err)
	}
	resolved, err := realPath(filepath.Join(realBase, root))
	if err != nil {
		return "", invalidRoot(filepath.Join(base, root), err)
	}
	if inside, err := filepath.Rel(realBase, resolved); err != nil || leaves(inside) != "" {
		return escapes("leads by a link to " + strconv.Quote(resolved))
	}
	return resolved, nil
}

// leaves says how a relative path fails to stay among the sources, or "".
func leaves(path string) string {
	switch {
	case filepath.IsAbs(path) || strings.HasPrefix(path, "/"):
		return "is absolute"
	case !filepath.IsLocal(path):
		return "leaves the base directory"
	case slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), portable.Reserved):
		return "enters .git or .weavatrix"
	}
	return ""
}

// realPath resolves the links in the part of a path that exists.
func realPath(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		if filepath.IsAbs(resolved) {
			return resolved, nil
		}
		// The working directory may be spelled with links too.
		here, err := os.Getwd()
		if err == nil {
			here, err = filepath.EvalSymlinks(here)
		}
		return filepath.Join(here, resolved), err
	}
	// Something that is there and does not resolve is a link to nowhere.
	if _, absent := os.Lstat(path); absent == nil || filepath.Dir(path) == path {
		return "", err
	}
	path = filepath.Clean(path)
	parent, err := realPath(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

func openRoot(host vfs.FS, path string) (tree.Root, *plan.Error) {
	dir, err := host.OpenRoot(path)
	if err != nil {
		return tree.Root{}, invalidRoot(path, err)
	}
	info, err := dir.Stat(".")
	if err != nil {
		dir.Close()
		return tree.Root{}, invalidRoot(path, err)
	}
	return tree.Root{Dir: dir, Info: info}, nil
}

func invalidRoot(path string, err error) *plan.Error {
	if errors.Is(err, fs.ErrNotExist) {
		return failf(plan.ErrInvalidRoot, plan.PhaseOpen, err, "the directory %q does not exist; clone the repository there, or correct the root", path)
	}
	if errors.Is(err, vfs.ErrNotDir) {
		return failf(plan.ErrInvalidRoot, plan.PhaseOpen, err, "%q is not a directory; correct the root", path)
	}
	return failf(plan.ErrInvalidRoot, plan.PhaseOpen, err, "the directory %q cannot be opened: %v; mend that and run again", path, err)
}
