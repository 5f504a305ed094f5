package digest

import (
	standard "crypto/sha256"
	"encoding"
	"encoding/binary"
	"hash"
	"math/bits"
)

const (
	maxLanes  = 16
	blockSize = 64
	// longestStep bounds one call of a kernel, which the runtime cannot preempt.
	longestStep = 256 * blockSize
)

var initialState = [8]uint32{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}

// A lane works through one message: its whole blocks in place, and then a copy
// of its end with the padding.
type lane struct {
	message []byte
	blocks  []byte // what is left of the part in hand
	padded  bool   // blocks is part of end
	end     [2 * blockSize]byte
}

// lanes holds the messages that a kernel works on.
type lanes struct {
	state [8][maxLanes]uint32 // word by lane
	data  [maxLanes]*byte
	lane  [maxLanes]lane
	// A bit for each lane that holds a message, and for each of those whose
	// state is already the digest.
	busy, ended uint16

	kernel *kernel
	single hash.Hash // finishes what a lane began
	saved  []byte
}

func (s *lanes) full() bool { return bits.OnesCount16(s.busy) == s.kernel.lanes }

// start gives the message to an idle lane, and returns which.
func (s *lanes) start(message []byte) int {
	i := bits.TrailingZeros16(^s.busy)
	s.busy |= 1 << i
	for word, value := range initialState {
		s.state[word][i] = value
	}
	l := &s.lane[i]
	l.message = message
	l.blocks = message[:len(message)&^(blockSize-1)]
	l.padded = false
	if len(l.blocks) == 0 {
		l.pad()
	}
	return i
}

// finish works until some message is hashed, and frees its lane. When too few
// lanes are busy, a single stream takes over from where one stands, so that no
// step is slower than single streams would be.
func (s *lanes) finish() (i int, sum [Size]byte) {
	if s.ended == 0 && bits.OnesCount16(s.busy) < s.kernel.fewest {
		i = bits.TrailingZeros16(s.busy)
		sum = s.finishAlone(i)
	} else {
		for s.ended == 0 {
			s.step()
		}
		i = bits.TrailingZeros16(s.ended)
		s.appendState(sum[:0], i)
	}
	s.busy, s.ended = s.busy&^(1<<i), s.ended&^(1<<i)
	s.lane[i].message, s.lane[i].blocks = nil, nil
	return i, sum
}

// step takes all lanes as far as the shortest part in hand.
func (s *lanes) step() {
	size, active := longestStep, s.lane[:s.kernel.lanes]
	for i := range active {
		blocks := active[i].blocks
		if len(blocks) == 0 {
			// An idle lane repeats a busy one's work, and its result is ignored.
			blocks = active[bits.TrailingZeros16(s.busy)].blocks
		}
		s.data[i] = &blocks[0]
		size = min(size, len(blocks))
	}
	s.kernel.compress(&s.state, &s.data, size/blockSize)
	clear(s.data[:]) // They would keep the messages alive.
	for i := range active {
		switch l := &active[i]; {
		case len(l.blocks) > size:
			l.blocks = l.blocks[size:]
		case len(l.blocks) == 0:
		case l.padded:
			s.ended |= 1 << i
		default:
			l.pad()
		}
	}
}

// pad turns to the message's end: its last bytes, a one bit, zeros, and its length in bits.
func (l *lane) pad() {
	message := l.message
	clear(l.end[:])
	n := copy(l.end[:], message[len(message)&^(blockSize-1):])
	l.end[n] = 0x80
	size := (n + 8 + blockSize) &^ (blockSize - 1)
	binary.BigEndian.PutUint64(l.end[size-8:], uint64(len(message))*8)
	l.blocks, l.padded = l.end[:size], true
}

func (s *lanes) appendState(to []byte, i int) []byte {
	for word := range s.state {
		to = binary.BigEndian.AppendUint32(to, s.state[word][i])
	}
	return to
}

// finishAlone hashes what lane i has left as a single stream. The lane's state
// enters and leaves crypto/sha256 in the form in which that package saves its
// own, and which it keeps readable: a tag, the state, a partial block, the length.
func (s *lanes) finishAlone(i int) [Size]byte {
	const tag = "sha\x03"
	if s.single == nil {
		s.single = standard.New()
	}
	var unused [blockSize + 8]byte
	s.saved = append(s.appendState(append(s.saved[:0], tag...), i), unused[:]...)
	if err := s.single.(encoding.BinaryUnmarshaler).UnmarshalBinary(s.saved); err != nil {
		panic(err)
	}
	l := &s.lane[i]
	if !l.padded {
		s.single.Write(l.blocks)
		l.pad()
	}
	s.single.Write(l.blocks)
	saved, err := s.single.(encoding.BinaryAppender).AppendBinary(s.saved[:0])
	if err != nil {
		panic(err)
	}
	return [Size]byte(saved[len(tag):])
}
