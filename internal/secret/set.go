package secret

import (
	"encoding/binary"
	"slices"
	"sync"
)

const (
	gramSize = 4
	// longestStride is where a longer one no longer pays for its false alarms.
	longestStride = 16
	gramBits      = 20
)

// set finds the spellings of secrets. It is safe for concurrent use.
//
// Every file of a change passes through it, so its cost must not grow with the
// number of secrets. It looks at four bytes in each stride, which no spelling can
// lie between, and looks closer only if some spelling has those near its start.
type set struct {
	mu      sync.RWMutex
	byStart map[[shortest]byte][]spelling
	grams   [1 << gramBits / 64]uint64 // a bit for the hash of each
	stride  int
	longest int // zero while the set is empty
}

type spelling struct {
	text string
	of   *Value
}

func newSet() *set { return &set{byStart: map[[shortest]byte][]spelling{}, stride: longestStride} }

func hashOfGram(text []byte) uint32 {
	const golden = 0x9e3779b1
	return binary.LittleEndian.Uint32(text) * golden >> (32 - gramBits)
}

// add passes over a spelling that is known already, or too short.
func (s *set) add(spellings []string, v Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, text := range spellings {
		if len(text) < shortest {
			continue
		}
		data := []byte(text)
		start := [shortest]byte(data)
		if slices.ContainsFunc(s.byStart[start], func(other spelling) bool { return other.text == text }) {
			continue
		}
		s.byStart[start] = append(s.byStart[start], spelling{text, &v})
		s.stride = min(s.stride, len(text)-gramSize+1)
		s.longest = max(s.longest, len(text))
		for offset := range s.stride {
			hash := hashOfGram(data[offset:])
			s.grams[hash/64] |= 1 << (hash % 64)
		}
	}
}

func (s *set) longestSpelling() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.longest
}

// match is a secret in a text.
type match struct {
	start, end int
	of         *Value
}

// find returns all matches by their start, also those that overlap.
func (s *set) find(text []byte) (matches []match) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.longest == 0 {
		return nil
	}
	for probe, stride := s.stride-1, s.stride; probe+gramSize <= len(text); probe += stride {
		hash := hashOfGram(text[probe:])
		if s.grams[hash/64]&(1<<(hash%64)) == 0 {
			continue
		}
		for start := probe - stride + 1; start <= min(probe, len(text)-shortest); start++ {
			for _, candidate := range s.byStart[[shortest]byte(text[start:])] {
				end := start + len(candidate.text)
				if end <= len(text) && string(text[start:end]) == candidate.text {
					matches = append(matches, match{start, end, candidate.of})
				}
			}
		}
	}
	return matches
}
