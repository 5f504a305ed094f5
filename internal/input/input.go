// Package input is the one way to the bytes of a file or a pipe. It opens them,
// stops waiting for them on an interrupt, and undoes the ways in which text gets
// saved: gzip, a byte order mark, and UTF-16.
//
// A reader that needs all of its input at once uses [ReadFile] or [ReadAll],
// which refuse more than [Limit]. Plans are read a record at a time through
// [OpenFile] and [Open], and are bounded by the limit on a record. Reports
// are read a result at a time through [OpenText].
package input

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
)

const (
	gzipMark = "\x1f\x8b"
	utf8Mark = "\ufeff"
)

// Open returns the UTF-8 text of r. It waits for no more input than it needs to
// tell the form.
func Open(r io.Reader) (io.Reader, error) {
	// A read larger than this small buffer bypasses it.
	in := bufio.NewReaderSize(r, 16)
	zipped, err := starts(in, gzipMark)
	if zipped {
		var unzipped *gzip.Reader
		unzipped, err = gzip.NewReader(bufio.NewReaderSize(in, 64<<10))
		if err == nil {
			in = bufio.NewReaderSize(unzipped, 16)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, mark := range []struct {
		bytes string
		order binary.ByteOrder
	}{{utf8Mark, nil}, {"\xff\xfe", binary.LittleEndian}, {"\xfe\xff", binary.BigEndian}} {
		if found, err := starts(in, mark.bytes); err != nil {
			return nil, err
		} else if !found {
			continue
		}
		if _, err := in.Discard(len(mark.bytes)); err != nil || mark.order == nil {
			return in, err
		}
		return &utf16Reader{in: in, order: mark.order, raw: make([]byte, 0, 64<<10)}, nil
	}
	return in, nil
}

// Corrupt reports whether a read error casts doubt on the text that came before it.
func Corrupt(err error) bool {
	_, garbled := errors.AsType[flate.CorruptInputError](err)
	return garbled || errors.Is(err, gzip.ErrChecksum)
}

// verify returns the error of a gzip file of that size that is [Corrupt]. The
// checksum comes last, too late for a reader that acts on each line.
func verify(file io.Reader, size int64) error {
	unzipped, err := gzip.NewReader(file)
	if err == nil {
		// Text does not shrink this much. A bomb is left to the limits, which stop it sooner.
		_, err = io.CopyN(io.Discard, unzipped, 200*size)
	}
	if Corrupt(err) {
		return err
	}
	return nil
}

func starts(in *bufio.Reader, prefix string) (bool, error) {
	for n := 1; n <= len(prefix); n++ {
		head, err := in.Peek(n)
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if string(head) != prefix[:n] {
			return false, err
		}
	}
	return true, nil
}
