package html

import (
	"encoding/binary"
	"fmt"

	"wvbatch/internal/digest"
	"wvbatch/internal/input/spool"
)

// block is lines that are removed, and those added in their place.
type block struct {
	// Title says what happens to the file, if it is more than an edit.
	Title string `json:"title,omitempty"`
	// Removed and Added hold unchanged and changed text in turn.
	Removed []string `json:"removed"`
	Added   []string `json:"added"`

	swaps []swap // nil if they would be no summary
	group key    // equal for the blocks of a group
}

// blockIndex is a block's place in the page's list of blocks.
type blockIndex int32

// blockSet stores equal blocks once, and keeps none of their text in memory.
type blockSet struct {
	indexOf map[key]blockIndex
	stored  spool.Buffer // their JSON, with commas between
	out     jsonWriter   // to stored
	groups  *grouping
}

func newBlockSet() *blockSet {
	s := &blockSet{indexOf: map[key]blockIndex{}, groups: newGrouping()}
	s.out.w = &s.stored
	return s
}

func (s *blockSet) close() {
	s.stored.Close()
	s.groups.close()
}

// wholeFile returns a block that is grouped by its title and by what it adds.
// id stands for binary contents.
func (s *blockSet) wholeFile(title, id, removed, added string) blockIndex {
	return s.intern(keyOf(title, id, removed, added), func() *block {
		return &block{Title: title, Removed: []string{removed}, Added: []string{added}, group: keyOf(title, id, added)}
	})
}

// edit returns a block that is grouped by the words that it changes.
func (s *blockSet) edit(title, removed, added string) blockIndex {
	return s.intern(keyOf(title, removed, added), func() *block {
		b := &block{Title: title}
		b.Removed, b.Added, b.swaps = compareWords(removed, added)
		if b.swaps == nil {
			b.group = keyOf(title, removed, added, "")
		} else {
			b.group = keyOf(title, fmt.Sprintf("%q", b.swaps))
		}
		return b
	})
}

func (s *blockSet) intern(text key, build func() *block) blockIndex {
	if index, known := s.indexOf[text]; known {
		return index
	}
	index := blockIndex(len(s.indexOf))
	s.indexOf[text] = index
	b := build()
	s.out.comma(int(index))
	s.out.value(b)
	s.groups.add(b)
	return index
}

// write writes the blocks as the elements of an array, or passes on why they could not be stored.
func (s *blockSet) write(out *jsonWriter) {
	out.fail(s.out.err)
	out.copy(s.stored.Section(0, s.stored.Size()))
}

// key stands for a list of texts. It is a whole SHA-256, because a change with the
// key of another would be approved unseen.
type key [digest.Size]byte

func keyOf(texts ...string) key {
	var joined []byte
	for _, text := range texts {
		joined = binary.AppendUvarint(joined, uint64(len(text)))
		joined = append(joined, text...)
	}
	return digest.Sum(joined)
}
