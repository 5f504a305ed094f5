package gitbinary

import (
	"encoding/binary"
	"slices"

	"wvbatch/internal/text/diff"
)

// A delta is the old and the new size as varints, then instructions. One below
// copyBit inserts that many bytes, which follow it. One with copyBit copies from
// the old contents: its other bits say which bytes follow, of the four of an
// offset and the three of a size. A size of 0 means maxCopy.
const (
	copyBit   = 0x80
	maxInsert = 0x7f
	maxCopy   = 0x10000
)

// Delta returns the block that makes edits, which are in order, in contents of
// oldSize bytes.
func Delta(oldSize int, edits []diff.Edit) Block {
	var steps []byte
	done, newSize := 0, oldSize
	copyUpTo := func(end int) {
		for size := 0; done < end; done += size {
			size = min(end-done, maxCopy-1)
			steps = binary.LittleEndian.AppendUint32(append(steps, copyBit|0x3f), uint32(done))
			steps = binary.LittleEndian.AppendUint16(steps, uint16(size))
		}
	}
	for _, edit := range edits {
		copyUpTo(edit.Start)
		for piece := range slices.Chunk([]byte(edit.Text), maxInsert) {
			steps = append(append(steps, byte(len(piece))), piece...)
		}
		done = edit.End
		newSize += len(edit.Text) - (edit.End - edit.Start)
	}
	copyUpTo(oldSize)
	sizes := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(oldSize)), uint64(newSize))
	block := Literal(append(sizes, steps...))
	block.Delta = true
	return block
}

func applyDelta(old, delta []byte, limit int64) ([]byte, error) {
	var sizes [2]uint64
	for i := range sizes {
		size, n := binary.Uvarint(delta)
		if n <= 0 {
			return nil, ErrDamaged
		}
		sizes[i], delta = size, delta[n:]
	}
	switch {
	case sizes[0] != uint64(len(old)):
		return nil, ErrOtherOld
	case sizes[1] > uint64(limit):
		return nil, ErrTooLarge
	}
	var out []byte
	for len(delta) > 0 {
		var piece []byte
		piece, delta = nextPiece(old, delta)
		if piece == nil || uint64(len(out)+len(piece)) > sizes[1] {
			return nil, ErrDamaged
		}
		out = append(out, piece...)
	}
	if uint64(len(out)) != sizes[1] {
		return nil, ErrDamaged
	}
	return out, nil
}

// nextPiece follows the first instruction. The piece is nil if that is not valid.
func nextPiece(old, delta []byte) (piece, rest []byte) {
	op := int(delta[0])
	rest = delta[1:]
	if op&copyBit == 0 {
		if op == 0 || op > len(rest) {
			return nil, nil
		}
		return rest[:op], rest[op:]
	}
	var operands [8]byte
	for i := range 7 {
		if op&(1<<i) == 0 {
			continue
		}
		if len(rest) == 0 {
			return nil, nil
		}
		operands[i], rest = rest[0], rest[1:]
	}
	offset := int64(binary.LittleEndian.Uint32(operands[:]))
	size := int64(binary.LittleEndian.Uint32(operands[4:]))
	if size == 0 {
		size = maxCopy
	}
	if offset+size > int64(len(old)) {
		return nil, nil
	}
	return old[offset : offset+size], rest
}
