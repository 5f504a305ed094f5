package produce

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Location is where a root lies on the host.
type Location struct {
	given, resolved string // both absolute; the second without links
}

// Locate finds a directory.
func Locate(dir string) (l Location, err error) {
	var info fs.FileInfo
	l.given, err = filepath.Abs(dir)
	if err == nil {
		info, err = os.Stat(l.given)
	}
	if err == nil {
		l.resolved, err = filepath.EvalSymlinks(l.given)
	}
	if err != nil {
		return l, fmt.Errorf("cannot open the root %q: %w", dir, cause(err))
	}
	if !info.IsDir() {
		return l, fmt.Errorf("the root %q is not a directory", dir)
	}
	return l, nil
}

// Dir returns the root's absolute path, with links resolved.
func (l Location) Dir() string { return l.resolved }

// Rel turns a path of the host, absolute or from the root, into a plan's path.
// It fails for one outside the root.
func (l Location) Rel(name string) (string, error) {
	candidates := []string{filepath.Clean(name)}
	if filepath.IsAbs(name) {
		for _, root := range []string{l.given, l.resolved} {
			if rel, err := filepath.Rel(root, name); err == nil {
				candidates = append(candidates, rel)
			}
		}
	}
	if i := slices.IndexFunc(candidates, filepath.IsLocal); i >= 0 {
		return filepath.ToSlash(candidates[i]), nil
	}
	// The name may reach the root through a link that the root's own does not.
	if filepath.IsAbs(name) {
		for dir := filepath.Dir(candidates[0]); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved == l.resolved {
				return filepath.ToSlash(candidates[0][len(dir)+1:]), nil
			}
		}
	}
	return "", fmt.Errorf("%q lies outside the root %q; name the directory that the tool ran in with --root", name, l.given)
}
