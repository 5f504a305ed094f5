// Package tempdir makes and removes the directories that other programs work in.
package tempdir

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"wvbatch/internal/proc"
)

// New makes a private directory, and returns its path without links. The
// directory goes when remove is called, or when wvbatch is killed.
func New(prefix string) (dir string, remove func(), err error) {
	parent, err := filepath.Abs(os.TempDir())
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err == nil {
		dir, err = os.MkdirTemp(parent, prefix)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a directory in %q; set TMPDIR to one that can be written", os.TempDir())
	}
	forget := proc.RemoveOnKill(dir)
	return dir, func() {
		_ = RemoveAll(dir) // what stays behind does no harm
		forget()
	}, nil
}

// RemoveAll is like os.RemoveAll, but also removes read-only directories, which
// some tools leave.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal reports a failure
		}
		return nil
	})
	return os.RemoveAll(dir)
}
