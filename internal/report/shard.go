package report

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"wvbatch/internal/digest"
	"wvbatch/internal/ui/words"
)

// Shard is one of Count parts of a run. Index counts from 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// ParseShard reads "K/N".
func ParseShard(text string) (*Shard, error) {
	k, n, _ := strings.Cut(text, "/")
	index, indexErr := strconv.ParseUint(k, 10, 31)
	count, countErr := strconv.ParseUint(n, 10, 31)
	if indexErr != nil || countErr != nil {
		return nil, fmt.Errorf("shard %s is not of the form K/N, such as 1/4", words.Quote(text))
	}
	shard := &Shard{int(index), int(count)}
	if err := shard.check(); err != nil {
		return nil, err
	}
	return shard, nil
}

func (s *Shard) check() error {
	switch {
	case s.Index < 1:
		return fmt.Errorf("there is no shard %s: shards count from 1, so add 1 to an index that counts from 0", s)
	case s.Index > s.Count:
		return fmt.Errorf("there is no shard %s: in K/N, K runs from 1 to N", s)
	}
	return nil
}

// String returns "K/N".
func (s *Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Owns reports whether the records with this key belong to the shard. A nil
// shard owns them all. The hash must never change: the machines of one run may
// have different versions of wvbatch.
func (s *Shard) Owns(key string) bool { return s == nil || s.OwnerOf(key) == s.Index }

// OwnerOf returns the index of the shard that owns a key.
func (s *Shard) OwnerOf(key string) int {
	sum := digest.Sum([]byte(key))
	return 1 + int(binary.BigEndian.Uint64(sum[:])%uint64(s.Count))
}
