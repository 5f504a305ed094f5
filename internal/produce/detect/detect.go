// Package detect finds out what commands have changed in a directory, and refuses
// what would make a wrong change. It serves plan exec, whose commands run in a
// scratch copy, and run, whose commands run in a checkout.
//
// Files are compared by their contents, whatever git's index says. So a file that git
// calls dirty from the start is no change.
package detect

import (
	"context"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"wvbatch/internal/git"
	"wvbatch/internal/produce"
)

// Baseline is a directory as it was before the commands.
type Baseline struct {
	// Top is the directory, and Root the way from there to the root, or ".".
	Top, Root string
	Options   produce.Options
	// Git is what each git command that asks about Top starts from.
	Git git.Runner
	// Telltales are parts of temporary paths, which have no place in a file.
	Telltales []string

	Listing *Listing
	// Signatures and Modes have one for each of the listing's files.
	Signatures []Signature
	Modes      []fs.FileMode
	Originals  Originals
	// ClosedDirs holds the mode of each directory that lacks some of the [OpenBits]. It is
	// nil where the change becomes a commit, which holds no permissions.
	ClosedDirs map[string]fs.FileMode

	reserved map[string]Signature   // of the listing's reserved files, which a scratch copy lacks
	witness  Witness                // nil in a scratch copy
	verbatim map[string]fs.FileMode // the files whose signatures come from git's names for them
}

// Originals know the files as they were. Paths start at the baseline's top.
type Originals interface {
	// Read returns a file or link for each path, in order.
	Read(ctx context.Context, paths []string) ([]*produce.File, error)
	// Uncommitted returns git's letter for those of some tracked files that differed
	// from the last commit. They lie in the checkout at dir.
	Uncommitted(ctx context.Context, dir string, paths []string) (map[string]string, error)
}

// Links returns the paths of the symbolic links.
func (b *Baseline) Links() (links []string) {
	for i, mode := range b.Modes {
		if mode&fs.ModeSymlink != 0 {
			links = append(links, b.Listing.Files[i])
		}
	}
	return links
}

// Signature is a hash of all that git records about a file. The seed is random, so
// two files have one signature only by a chance of 1 in 2⁶⁴. Zero is no file.
type Signature uint64

var seed = maphash.MakeSeed()

// Signer takes a file's contents, or a link's target.
type Signer struct{ maphash.Hash }

// NewSigner starts the signature of a file with that mode.
func NewSigner(mode fs.FileMode) *Signer {
	s := new(Signer)
	s.SetSeed(seed)
	isLink := mode&fs.ModeSymlink != 0
	maphash.WriteComparable(&s.Hash, [2]bool{isLink, !isLink && mode&0o100 != 0})
	return s
}

// Signature returns the signature of what was written.
func (s *Signer) Signature() Signature { return Signature(max(1, s.Sum64())) }

func signatureAt(tree *produce.Tree, name string) (_ Signature, mode fs.FileMode, err error) {
	var signer *Signer
	err = tree.Copy(name, func(info fs.FileInfo) (io.Writer, error) {
		signer = NewSigner(info.Mode())
		mode = info.Mode()
		return signer, nil
	})
	switch {
	case IsAbsent(err):
		return 0, 0, nil
	case err != nil:
		return 0, 0, err
	}
	return signer.Signature(), mode, nil
}

// reservedSignature is signatureAt for a file that a tree refuses to read.
func (b *Baseline) reservedSignature(name string) Signature {
	name = filepath.Join(b.Top, name)
	info, err := os.Lstat(name)
	if err != nil {
		return 0
	}
	signer := NewSigner(info.Mode())
	if info.Mode().IsRegular() {
		data, _ := os.ReadFile(name) // one that can no longer be read counts as changed
		signer.Write(data)
	}
	return signer.Signature()
}

// FromRoot turns a path from the top into one from the root, which may start
// with "..".
func (b *Baseline) FromRoot(name string) string {
	rel, _ := filepath.Rel(b.Root, name) // both are clean and local
	return filepath.ToSlash(rel)
}

// IsOutside reports whether a path from the root leaves it.
func IsOutside(rel string) bool { return rel == ".." || strings.HasPrefix(rel, "../") }
