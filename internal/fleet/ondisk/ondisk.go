// Package ondisk describes what a step did to the files of a checkout, as they lie
// on the disk and before git converts them.
package ondisk

import (
	"encoding/hex"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"wvbatch/internal/digest"
	"wvbatch/internal/git"
)

// Content is what a path holds. The zero Content is no file.
type Content struct {
	SHA256 string `json:"sha256,omitempty"`
	Mode   string `json:"mode,omitempty"` // as git spells it
}

// Exists reports whether there is a file.
func (c Content) Exists() bool { return c.SHA256 != "" }

// GitMode returns the mode that git gives a file or a link.
func GitMode(isLink, isExecutable bool) string {
	switch {
	case isLink:
		return git.ModeLink
	case isExecutable && runtime.GOOS != "windows":
		return git.ModeExecutable
	}
	return git.ModeFile
}

// Transition is what happened to one path.
type Transition struct {
	Before Content `json:"before"`
	After  Content `json:"after"`
}

// Files are transitions by their paths from the top of the checkout.
type Files map[string]Transition

// Add appends what happened to a path next. It reports whether that starts where
// the earlier transition ended.
func (f Files) Add(name string, next Transition) (follows bool) {
	earlier, seen := f[name]
	follows = !seen || earlier.After == next.Before
	if seen {
		next.Before = earlier.Before
	}
	f[name] = next
	return follows
}

// Paths returns all the paths, in order.
func (f Files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

// Where returns the paths whose transition passes a test, in order.
func (f Files) Where(test func(Transition) bool) []string {
	return slices.DeleteFunc(f.Paths(), func(name string) bool { return !test(f[name]) })
}

// IsWritten reports whether the path has a file afterwards.
func IsWritten(t Transition) bool { return t.After.Exists() }

// IsRemoved reports whether the path has no file afterwards.
func IsRemoved(t Transition) bool { return !t.After.Exists() }

// Existed reports whether the path had a file before.
func Existed(t Transition) bool { return t.Before.Exists() }

// FirstChanged returns the first path in dir that is no longer as its transition
// left it, or "".
func (f Files) FirstChanged(dir string) (string, error) {
	folded := map[string]bool{}
	for _, name := range f.Where(IsWritten) {
		folded[strings.ToLower(name)] = true
	}
	// A removed path may still lead somewhere: through a link that took the place
	// of its directory, or to its new spelling where case does not count.
	isShadowed := func(name string) bool {
		for name = strings.ToLower(name); name != "."; name = path.Dir(name) {
			if folded[name] {
				return true
			}
		}
		return false
	}
	for _, name := range f.Paths() {
		if IsRemoved(f[name]) && isShadowed(name) {
			continue
		}
		if now, err := ContentAt(dir, name); err != nil || now != f[name].After {
			return name, err
		}
	}
	return "", nil
}

// ContentAt hashes a file or link. Anything else counts as no file.
func ContentAt(dir, name string) (Content, error) {
	hash := digest.New()
	mode, err := Copy(hash, dir, name)
	if mode == "" {
		return Content{}, err
	}
	return Content{hex.EncodeToString(hash.Sum(nil)), mode}, err
}

// Copy writes a file's contents or a link's target, and returns git's mode for it.
// That is empty for anything else.
func Copy(w io.Writer, dir, name string) (mode string, err error) {
	name = filepath.Join(dir, filepath.FromSlash(name))
	info, err := os.Lstat(name)
	if err != nil || info.Mode().Type()&^fs.ModeSymlink != 0 {
		return "", nil //nolint:nilerr // Where a file is expected, its absence is the failure.
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(name)
		if err == nil {
			_, err = io.WriteString(w, filepath.ToSlash(target))
		}
		return git.ModeLink, err
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return GitMode(false, info.Mode()&0o100 != 0), err
}
