package scan

import "math/bits"

// Extent finds the end of an object or array by counting the brackets outside
// strings. It checks nothing, which makes it many times faster than reading the
// value, and it takes its input in pieces.
type Extent struct {
	depth    int
	inString uint64 // all ones inside a string
	escaped  uint64 // 1 if a backslash came last
}

const blockSize = 64

// Feed takes the next piece, the first starting at the opening bracket. It
// returns the offset in the piece just past the closing bracket, or -1.
func (e *Extent) Feed(data []byte) int {
	const atOnce = 64 << 10 // assembly cannot be preempted
	done := 0
	for len(data)-done >= blockSize {
		size := min((len(data)-done)&^(blockSize-1), atOnce)
		if end := e.blocks(data[done : done+size]); end >= 0 {
			return done + end
		}
		done += size
	}
	if end := e.bytes(data[done:]); end >= 0 {
		return done + end
	}
	return -1
}

// blocksByWords is Feed for one or more whole blocks, without vectors.
func (e *Extent) blocksByWords(data []byte) int {
	for done := 0; done < len(data); done += blockSize {
		masks := classify((*[blockSize]byte)(data[done:]))
		if end := e.block(&masks); end >= 0 {
			return done + end
		}
	}
	return -1
}

func (e *Extent) block(m *blockMasks) int {
	quotes := m.quotes
	if m.backslashes|e.escaped != 0 {
		quotes &^= escapedBytes(m.backslashes, &e.escaped)
	}
	inside := prefixXor(quotes) ^ e.inString
	e.inString = uint64(int64(inside) >> 63)
	openers, closers := m.openers&^inside, m.closers&^inside
	if closed := bits.OnesCount64(closers); closed < e.depth {
		e.depth += bits.OnesCount64(openers) - closed
		return -1
	}
	for brackets := openers | closers; brackets != 0; brackets &= brackets - 1 {
		if openers&brackets&-brackets != 0 {
			e.depth++
		} else if e.depth--; e.depth == 0 {
			return bits.TrailingZeros64(brackets) + 1
		}
	}
	return -1
}

// escapedBytes marks the bytes that an escaping backslash precedes. carry says
// whether the first byte is one, and is set for the next block.
func escapedBytes(backslashes uint64, carry *uint64) uint64 {
	const even = 0x5555555555555555
	backslashes &^= *carry
	// In a run of backslashes every other one escapes. Adding a run's first bit
	// clears the run, which picks out those that start at even positions.
	starts := backslashes &^ (backslashes << 1)
	evenRuns := backslashes &^ (backslashes + starts&even)
	escaping := evenRuns&even | backslashes&^evenRuns&^even
	escaped := escaping<<1 | *carry
	*carry = escaping >> 63
	return escaped
}

// prefixXor sets each bit to the parity of the bits up to it.
func prefixXor(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// bytes does what block does, a byte at a time.
func (e *Extent) bytes(data []byte) int {
	for i, c := range data {
		escaped := e.escaped != 0
		e.escaped = 0
		switch {
		case c == '\\' && !escaped:
			e.escaped = 1
		case c == '"' && !escaped:
			e.inString = ^e.inString
		case e.inString != 0:
		case c == '{' || c == '[':
			e.depth++
		case c == '}' || c == ']':
			e.depth--
			if e.depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// Skip steps over a value without checking the inside of an object or array.
// The caller comes back to read it, or knows that it is sound.
func (s *Scanner) Skip() {
	if c := s.Peek(); c == '"' {
		s.Text()
		return
	} else if c != '{' && c != '[' {
		s.Value(Bounds{})
		return
	}
	var extent Extent
	for s.Pos < len(s.Data) {
		piece := s.Data[s.Pos:min(s.Pos+releaseEvery, len(s.Data))]
		if end := extent.Feed(piece); end >= 0 {
			s.Pos += end
			return
		}
		s.Pos += len(piece)
		s.Reached(s.Pos)
	}
	s.Unexpected(len(s.Data), "a closing bracket")
}
