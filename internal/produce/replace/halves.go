package replace

import (
	"slices"

	"wvbatch/internal/produce"
)

// In Shift JIS, Big5 and GBK, the second byte of a character can look like ASCII.
// These say which bytes start such a character.
var startsPair = []func(byte) bool{
	func(b byte) bool { return b > 0x80 },                          // Big5, GBK and GB 18030
	func(b byte) bool { return b > 0x80 && b < 0xa0 || b >= 0xe0 }, // Shift JIS
}

// mayHalveCharacters returns the starts of the edits that would cut a character in
// two, by any of those encodings that the whole source is well formed in.
func mayHalveCharacters(source []byte, edits []produce.Edit) (starts []int) {
	for _, isFirst := range startsPair {
		seconds, isWellFormed := secondBytes(source, isFirst)
		isSecond := func(at int) bool { _, found := slices.BinarySearch(seconds, at); return found }
		for _, edit := range edits {
			if isWellFormed && (isSecond(edit.Start) || isSecond(edit.End)) {
				starts = append(starts, edit.Start)
			}
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// secondBytes fails for most text in Latin-1, where some accented letter ends a word.
func secondBytes(source []byte, isFirst func(byte) bool) (places []int, isWellFormed bool) {
	for at := 0; at < len(source); at++ {
		if !isFirst(source[at]) {
			continue
		}
		if at++; at == len(source) || source[at] < '@' && (source[at] < '0' || source[at] > '9') {
			return nil, false
		}
		places = append(places, at)
	}
	return places, true
}
