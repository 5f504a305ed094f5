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
		switch rest := source[at+1:]; {
		case len(rest) >= 1 && rest[0] >= '@':
			places = append(places, at+1)
			at++
		case len(rest) >= 3 && isDigit(rest[0]) && rest[1] > 0x80 && isDigit(rest[2]): // GB 18030 has four
			places = append(places, at+1, at+2, at+3)
			at += 3
		default:
			return nil, false
		}
	}
	return places, true
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
