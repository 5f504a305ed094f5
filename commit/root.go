package commit

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/transaction/state"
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
	realBase, err := vfs.OS.RealPath(base)
	if err != nil {
		return "", state.InvalidRoot(base, err)
	}
	resolved, err := vfs.OS.RealPath(filepath.Join(realBase, root))
	if err != nil {
		return "", state.InvalidRoot(filepath.Join(base, root), err)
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
