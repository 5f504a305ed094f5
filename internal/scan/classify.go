package scan

import "encoding/binary"

// classifyWords fills in the masks of the first len(masks) blocks of data,
// eight bytes at a time.
func classifyWords(data []byte, masks []blockMasks) {
	for i := range masks {
		var m blockMasks
		for shift := 0; shift < blockSize; shift += 8 {
			word := binary.LittleEndian.Uint64(data[i*blockSize+shift:])
			braces := word | lowBits*0x20 // makes '[' and ']' into '{' and '}'
			m.quotes |= matches(word, '"') << shift
			m.backslashes |= matches(word, '\\') << shift
			m.openers |= matches(braces, '{') << shift
			m.closers |= matches(braces, '}') << shift
		}
		masks[i] = m
	}
}

// matches returns a bit for each byte of word that equals c.
func matches(word uint64, c byte) uint64 {
	x := word ^ lowBits*uint64(c)
	zero := ^(x&^highBits + lowBits*0x7f | x) & highBits
	return zero * 0x0002040810204081 >> 56 // gathers the eight high bits
}
