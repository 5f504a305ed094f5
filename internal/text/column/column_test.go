package column

import (
	"math/rand/v2"
	"testing"
	"unicode/utf16"
)

func TestIndexAgreesWithCounting(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"a", "\n", "é", "日", "😀", "\xff"}
	for size := range 150 {
		var text string
		for range size {
			text += pieces[random.IntN(len(pieces))]
		}
		index := New([]byte(text))
		for _, unit := range []Unit{Bytes, UTF16, CodePoints} {
			starts := map[int]int{}
			for offset := range text + " " {
				runes := []rune(text[:offset])
				count := [...]int{offset, len(utf16.Encode(runes)), len(runes)}[unit]
				starts[count] = offset
				if index.Count(offset, unit) != count {
					t.Fatalf("%q: byte %d is at %d in unit %d, want %d", text, offset, index.Count(offset, unit), unit, count)
				}
			}
			for count := -1; count <= len(text)+1; count++ {
				want, exists := starts[count]
				if got, ok := index.Offset(count, unit); ok != exists || ok && got != want {
					t.Fatalf("%q: %d in unit %d is byte %d, %v; want %d, %v", text, count, unit, got, ok, want, exists)
				}
			}
		}
	}
}
