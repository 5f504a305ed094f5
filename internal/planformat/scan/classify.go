package scan

import "encoding/binary"

// blockMasks has a bit for each byte of a block.
type blockMasks struct {
	quotes, backslashes, openers, closers uint64
}

// classify makes the masks of a block, eight bytes at a time.
func classify(block *[blockSize]byte) (m blockMasks) {
	for shift := 0; shift < blockSize; shift += 8 {
		word := binary.LittleEndian.Uint64(block[shift:])
		braces := word | lowBits*0x20 // makes '[' and ']' into '{' and '}'
		m.quotes |= matches(word, '"') << shift
		m.backslashes |= matches(word, '\\') << shift
		m.openers |= matches(braces, '{') << shift
		m.closers |= matches(braces, '}') << shift
	}
	return m
}

// matches returns a bit for each byte of word that equals c.
func matches(word uint64, c byte) uint64 {
	x := word ^ lowBits*uint64(c)
	zero := ^(x&^highBits + lowBits*0x7f | x) & highBits
	return zero * 0x0002040810204081 >> 56 // gathers the eight high bits
}
