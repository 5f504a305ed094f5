// Package column converts between byte offsets and the units in which tools
// count characters. After one pass over a text, a conversion costs the same
// however long its line is.
package column

import (
	"sort"
	"unicode/utf8"
)

// Unit is what a column counts.
type Unit int

// The units. A byte that is not UTF-8 counts as one character.
const (
	Bytes Unit = iota
	UTF16
	CodePoints
)

// tally is a place in the text, as its distance from the start in each unit.
type tally [3]int

// Index converts places in one text.
type Index struct {
	text  []byte
	marks []tally // about every stride bytes, each at the start of a character
}

const stride = 64

// New indexes a text.
func New(text []byte) *Index {
	x := &Index{text: text, marks: make([]tally, 1, len(text)/stride+2)}
	for at := (tally{}); at[Bytes] < len(text); {
		at = x.walk(at, Bytes, at[Bytes]+stride)
		x.marks = append(x.marks, at)
	}
	return x
}

// Count returns how many units lie before a byte.
func (x *Index) Count(offset int, unit Unit) int { return x.find(Bytes, offset)[unit] }

// Offset returns the byte that has count units before it. It reports false if
// that place is inside a character or outside the text.
func (x *Index) Offset(count int, unit Unit) (int, bool) {
	at := x.find(unit, count)
	return at[Bytes], at[unit] == count
}

// find returns the first start of a character at or after a count.
func (x *Index) find(unit Unit, count int) tally {
	after := sort.Search(len(x.marks), func(i int) bool { return x.marks[i][unit] > count })
	return x.walk(x.marks[max(after-1, 0)], unit, count)
}

func (x *Index) walk(at tally, unit Unit, count int) tally {
	for at[unit] < count && at[Bytes] < len(x.text) {
		_, size := utf8.DecodeRune(x.text[at[Bytes]:])
		at[Bytes] += size
		at[UTF16] += 1 + size/utf8.UTFMax // four bytes make a surrogate pair
		at[CodePoints]++
	}
	return at
}
