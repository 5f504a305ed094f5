package portable

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// Key returns the portable key of a path. Two paths with one key are one file
// on some filesystem, and the byte order of keys is portable path order.
func Key(path string) string {
	if !allInert(path) {
		return norm.NFC.String(lower(path))
	}
	return lowerASCII(path)
}

func lowerASCII(path string) string {
	var key []byte
	for i := range len(path) {
		if path[i]-'A' < 26 {
			if key == nil {
				key = []byte(path)
			}
			key[i] += 'a' - 'A'
		}
	}
	if key == nil {
		return path
	}
	return string(key)
}

// Keys is [Key] for the paths of one plan. It remembers the directories that
// take the Unicode tables, as many paths share each.
type Keys map[string]string

// Of returns the key of a path. The zero Keys is ready for use.
func (k *Keys) Of(path string) string {
	if allInert(path) {
		return lowerASCII(path)
	}
	dir, name := Split(path)
	if dir == "" {
		return Key(name)
	}
	key, known := (*k)[dir]
	if !known {
		if *k == nil {
			*k = Keys{}
		}
		key = Key(dir)
		(*k)[dir] = key
	}
	return key + "/" + Key(name)
}

func allInert(text string) bool {
	for _, r := range text {
		if r >= utf8.RuneSelf && !isInert(r) {
			return false
		}
	}
	return true
}

func lower(path string) string {
	// The full rules differ from the simple ones only for these two letters. A
	// slash ends a word, so the segments need not be lowered one by one.
	if strings.ContainsAny(path, "Σİ") {
		return cases.Lower(language.Und).String(path)
	}
	return strings.ToLower(path)
}

// inert has a bit for each character of the basic plane found to be inert, as
// the Unicode tables are slow and a plan's paths share few characters.
var inert [1 << 16 / 32]atomic.Uint32

// isInert reports whether a character is its own key, whatever stands before it.
func isInert(r rune) bool {
	if r >= 1<<16 {
		return false
	}
	word, bit := &inert[r/32], uint32(1)<<(r%32)
	if word.Load()&bit != 0 {
		return true
	}
	text := string(r)
	if unicode.ToLower(r) != r || !norm.NFC.PropertiesString(text).BoundaryBefore() || !norm.NFC.IsNormalString(text) {
		return false
	}
	word.Or(bit)
	return true
}
