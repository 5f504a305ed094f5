package produce

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"wvbatch/internal/input"
	"wvbatch/plan"
)

// Why a [Tree] does not read a path.
var (
	ErrSymlink    = errors.New("a symbolic link")
	ErrNotRegular = errors.New("not a regular file")
	ErrBinary     = errors.New("not text")
)

// ErrLFSPointer is why a file that Git LFS has not downloaded is neither searched
// nor changed. An edit would cut it off from its contents.
var ErrLFSPointer = errors.New("it is Git LFS's pointer to a file that is not here; install Git LFS and run git lfs pull")

// NotText reports whether an error of [Tree.ReadText] only says that the path
// holds nothing to search.
func NotText(err error) bool {
	return errors.Is(err, ErrBinary) || errors.Is(err, ErrSymlink) || errors.Is(err, ErrNotRegular) || errors.Is(err, fs.ErrNotExist)
}

// sniffed is how far git looks for a NUL.
const sniffed = 8000

// isBinary reports whether git would call the contents binary, except that
// UTF-16 with a byte order mark is text.
func isBinary(data []byte) bool {
	return bytes.IndexByte(data[:min(len(data), sniffed)], 0) >= 0 && input.UTF16Order(data) == nil
}

// File is a file or a symbolic link, as the plan will find or leave it.
type File struct {
	Path       string
	Data       []byte // a link's target
	Executable bool
	Symlink    bool
	// SHA256 is the hash of Data in hex, if whoever read the file has it already.
	SHA256 string
	// Obstacle is why apply would refuse to touch the file, or nil.
	Obstacle error

	checked, isUTF8 bool
	isGuarded       bool // by its mode or its extended attributes, which only a rename keeps
}

// IsUTF8 reports whether the contents are valid UTF-8.
func (f *File) IsUTF8() bool {
	if !f.checked {
		f.checked = true
		f.isUTF8 = utf8.Valid(f.Data)
	}
	return f.isUTF8
}

func (f *File) hash() string {
	if f.SHA256 != "" {
		return f.SHA256
	}
	return plan.Hash(f.Data)
}

// Equal reports whether git would record both files alike, wherever they lie.
func (f *File) Equal(other *File) bool {
	return f.Symlink == other.Symlink && f.Executable == other.Executable && bytes.Equal(f.Data, other.Data)
}

// InReserved reports whether a path lies in git's or Weavatrix's own directory.
func InReserved(path string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		if isReserved(segment) {
			return true
		}
	}
	return false
}

// isReserved does not count the names that only some systems take for these, such
// as GIT~1. Here such a file is a source like any other, so a change to it must be
// refused by name, not passed over.
func isReserved(name string) bool {
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, ".weavatrix")
}

// IsStore reports whether a directory of this name holds the state of wvbatch
// or of a version control system, and so no sources.
func IsStore(name string) bool {
	return isReserved(name) || slices.Contains([]string{".hg", ".svn", ".bzr", ".jj", ".sl", ".pijul", "_darcs"}, name)
}
