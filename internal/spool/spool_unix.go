//go:build unix

package spool

import (
	"os"

	"golang.org/x/sys/unix"
)

func create() (*os.File, error) {
	if unnamed != 0 {
		if file, err := os.OpenFile(os.TempDir(), unnamed|os.O_RDWR|os.O_EXCL, 0o600); err == nil {
			return file, nil
		}
	}
	file, err := os.CreateTemp("", "wvbatch-spool-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// View shows a spool's contents as memory.
type View struct {
	mapping []byte
}

// Show returns all that is in the spool. Earlier results become invalid.
func (v *View) Show(f *File) ([]byte, error) {
	if int64(len(v.mapping)) < f.size {
		v.Close()
		// A mapping may reach past the end, and shows what is appended later.
		mapping, err := unix.Mmap(int(f.file.Fd()), 0, int(2*f.size), unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			return nil, explain(err)
		}
		v.mapping = mapping
	}
	return v.mapping[:f.size:f.size], nil
}

// Release drops the pages that were read. They come back when read again.
func (v *View) Release() {
	_ = unix.Madvise(v.mapping, unix.MADV_DONTNEED) // only advice
}

// Close makes the last result of Show invalid.
func (v *View) Close() {
	if v.mapping != nil {
		_ = unix.Munmap(v.mapping) // fails only for what was never mapped
		v.mapping = nil
	}
}
