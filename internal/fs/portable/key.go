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
	if key, easy := easyKey(path); easy {
		return key
	}
	return norm.NFC.String(lower(path))
}

// easyKey returns the key of a path that needs no Unicode table.
func easyKey(path string) (key string, easy bool) {
	upper := false
	for i := 0; i < len(path); i++ {
		if c := path[i]; c >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(path[i:])
			i += size - 1
			if !isInert(r) {
				return "", false
			}
		} else if c-'A' < 26 {
			upper = true
		}
	}
	if upper {
		return lowerASCII(path), true
	}
	return path, true
}

func lowerASCII(path string) string {
	key := []byte(path)
	for i, c := range key {
		if c-'A' < 26 {
			key[i] += 'a' - 'A'
		}
	}
	return string(key)
}

// Keys is [Key] for the paths of one plan. It remembers the directories that
// take the Unicode tables, as many paths share each.
type Keys map[string]string

// Of returns the key of a path. The zero Keys is ready for use.
func (k *Keys) Of(path string) string {
	if key, easy := easyKey(path); easy {
		return key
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
	word := &inert[r/32]
	bit := uint32(1) << (r % 32)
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
