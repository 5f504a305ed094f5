package workspace

// The diff of each outcome's change with its index, so that a review starts without git
// and without a lock. Either can be made again from the clone.
//
// A file is a line of its format, the change digest, the size of the index and two
// checksums. Then come the index and the diff.

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"wvbatch/internal/git/remote"
	"wvbatch/internal/review/changes"
)

const diffHeading = "wvbatch.diff.v1 %s %d %x %x\n"

// StoredDiff is where the diff of one change lies, if it has been kept.
type StoredDiff struct{ name, digest string }

// ErrNoDiff says that a diff was not kept, is damaged, or has given way to that of a later run.
var ErrNoDiff = errors.New("the workspace no longer has this diff")

// DiffOf takes a change digest.
func (w *Workspace) DiffOf(id remote.RepoID, digest string) StoredDiff {
	return StoredDiff{diffName(w.own(remotesDir, keyOf(id.Location)+".d"), id.Base), digest}
}

func diffName(clonesDir, base string) string { return filepath.Join(clonesDir, "diff-"+keyOf(base)) }

// Set needs the lock of the remote's clones.
func (k StoredDiff) Set(diff string, index *changes.Index) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(index); err != nil {
		return err
	}
	text := []byte(diff)
	heading := fmt.Appendf(nil, diffHeading, k.digest, encoded.Len(), crc32.ChecksumIEEE(encoded.Bytes()), crc32.ChecksumIEEE(text))
	return writeWhole(k.name, heading, encoded.Bytes(), text)
}

type diffFile struct {
	*os.File
	indexStart, diffStart, end int64
	indexSum, diffSum          uint32
}

func (k StoredDiff) open() (*diffFile, error) {
	file, err := os.Open(k.name)
	if err != nil {
		return nil, ErrNoDiff
	}
	f := &diffFile{File: file}
	heading, _ := bufio.NewReader(file).ReadSlice('\n') // one that is cut short fails below
	var digest string
	var indexSize int64
	_, err = fmt.Sscanf(string(heading), diffHeading, &digest, &indexSize, &f.indexSum, &f.diffSum)
	f.indexStart = int64(len(heading))
	f.diffStart = int64(len(heading)) + indexSize
	f.end, _ = file.Seek(0, io.SeekEnd)
	indexFits := indexSize >= 0 && f.diffStart <= f.end
	if err != nil || digest != k.digest || !indexFits {
		file.Close()
		return nil, ErrNoDiff
	}
	return f, nil
}

func (f *diffFile) read(start, end int64, sum uint32) ([]byte, error) {
	data := make([]byte, end-start)
	if _, err := f.ReadAt(data, start); err != nil || crc32.ChecksumIEEE(data) != sum {
		return nil, ErrNoDiff
	}
	return data, nil
}

// Exists does not look for damage.
func (k StoredDiff) Exists() bool {
	f, err := k.open()
	return err == nil && f.Close() == nil
}

// Index reads none of the diff.
func (k StoredDiff) Index() (*changes.Index, error) {
	f, err := k.open()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := f.read(f.indexStart, f.diffStart, f.indexSum)
	if err != nil {
		return nil, err
	}
	var index changes.Index
	return &index, gob.NewDecoder(bytes.NewReader(data)).Decode(&index)
}

// Text returns the diff.
func (k StoredDiff) Text() (string, error) {
	f, err := k.open()
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := f.read(f.diffStart, f.end, f.diffSum)
	return string(data), err
}
