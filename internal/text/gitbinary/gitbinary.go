// Package gitbinary reads and writes what follows "GIT binary patch" in a diff.
//
// A block is a line "literal N" or "delta N", then N bytes deflated and spelled
// in git's base 85, then an empty line. A literal holds the new contents. A
// delta makes them from the old ones.
package gitbinary

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"strings"

	"wvbatch/internal/digest"
)

// Block is one side of a binary patch.
type Block struct {
	Delta    bool
	Size     int64 // when inflated
	Deflated []byte
}

// Literal returns the block that holds contents whole.
func Literal(contents []byte) Block {
	var deflated bytes.Buffer
	w, _ := zlib.NewWriterLevel(&deflated, zlib.BestSpeed) // fails only for an unknown level
	_, _ = w.Write(contents)                               // a buffer takes everything
	w.Close()
	return Block{Size: int64(len(contents)), Deflated: deflated.Bytes()}
}

const (
	digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	// A line starts with the letter that counts its bytes, from 1.
	lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// Append appends the block's lines, with the empty one that ends it.
func (b Block) Append(out []byte) []byte {
	method := "literal"
	if b.Delta {
		method = "delta"
	}
	out = fmt.Appendf(out, "%s %d\n", method, b.Size)
	for rest := b.Deflated; len(rest) > 0; {
		var line [len(lengths)]byte
		n := copy(line[:], rest)
		out = append(out, lengths[n-1])
		rest = rest[n:]
		for i := 0; i < n; i += 4 {
			v := binary.BigEndian.Uint32(line[i:])
			out = append(out, digits[v/(85*85*85*85)], digits[v/(85*85*85)%85], digits[v/(85*85)%85], digits[v/85%85], digits[v%85])
		}
		out = append(out, '\n')
	}
	return append(out, '\n')
}

// AddLine adds the bytes of one line of base 85, given without its line end, and
// reports whether it is one.
func (b *Block) AddLine(line string) bool {
	if line == "" {
		return false
	}
	n := strings.IndexByte(lengths, line[0]) + 1
	if n == 0 || len(line) != 1+(n+3)/4*5 {
		return false
	}
	end := len(b.Deflated) + n
	for rest := line[1:]; rest != ""; rest = rest[5:] {
		var value uint64
		for _, c := range []byte(rest[:5]) {
			digit := strings.IndexByte(digits, c)
			if digit < 0 {
				return false
			}
			value = value*85 + uint64(digit)
		}
		if value > math.MaxUint32 {
			return false
		}
		b.Deflated = binary.BigEndian.AppendUint32(b.Deflated, uint32(value))
	}
	b.Deflated = b.Deflated[:end]
	return true
}

// Why a block gives no contents.
var (
	ErrDamaged  = errors.New("the binary patch is damaged")
	ErrTooLarge = errors.New("the binary patch makes too large a file")
	ErrOtherOld = errors.New("the binary patch is for a file of another size")
)

// Apply returns the contents that the block makes of old, if they take at most
// limit bytes.
func (b Block) Apply(old []byte, limit int64) ([]byte, error) {
	const bestRatio = 1032 // of deflate
	if b.Size > limit {
		return nil, ErrTooLarge
	}
	r, err := zlib.NewReader(bytes.NewReader(b.Deflated))
	if err != nil || b.Size < 0 || b.Size > bestRatio*int64(len(b.Deflated)) {
		return nil, ErrDamaged
	}
	data := bytes.NewBuffer(make([]byte, 0, b.Size+bytes.MinRead))
	// Reading on to the end verifies the checksum.
	if n, err := data.ReadFrom(io.LimitReader(r, b.Size+1)); err != nil || n != b.Size {
		return nil, ErrDamaged
	}
	if b.Delta {
		return applyDelta(old, data.Bytes(), limit)
	}
	return data.Bytes(), nil
}

// ID returns git's SHA-1 name for a file's contents.
func ID(contents []byte) string { return objectName(sha1.New(), contents) }

// Names reports whether id starts git's name for the contents, in a repository
// of either hash function.
func Names(id string, contents []byte) bool {
	return id != "" && (strings.HasPrefix(ID(contents), id) || strings.HasPrefix(objectName(digest.New(), contents), id))
}

// StartName prepares a hash for contents of some size, so that its sum is git's name for them.
func StartName(h hash.Hash, size int64) { fmt.Fprintf(h, "blob %d\x00", size) }

func objectName(h hash.Hash, contents []byte) string {
	StartName(h, int64(len(contents)))
	h.Write(contents)
	return hex.EncodeToString(h.Sum(nil))
}
