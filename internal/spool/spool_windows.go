package spool

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/windows"
)

func create() (*os.File, error) {
	name := filepath.Join(os.TempDir(), "wvbatch-spool-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}

// View shows a spool's contents as memory. Windows cannot map past the end of
// a growing file, so here it is a copy.
type View struct {
	data []byte
}

// Show returns all that is in the spool. Earlier results become invalid.
func (v *View) Show(f *File) ([]byte, error) {
	shown := len(v.data)
	v.data = slices.Grow(v.data, int(f.size)-shown)[:f.size]
	return v.data, f.ReadAt(v.data[shown:], int64(shown))
}

// Release does nothing.
func (v *View) Release() {}

// Close makes the last result of Show invalid.
func (v *View) Close() { v.data = nil }
