package rename

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

func isWordRune(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Nd, unicode.Nl, unicode.Mark)
}

// wordStart returns where the word that reaches up to offset starts.
func wordStart(text []byte, offset int) int {
	return len(bytes.TrimRightFunc(text[:offset], isWordRune))
}

// wordEnd returns where the word that goes on from offset ends.
func wordEnd(text []byte, offset int) int {
	return len(text) - len(bytes.TrimLeftFunc(text[offset:], isWordRune))
}

// findWord returns where name stands in text as a whole word.
func findWord(text []byte, name string) []int {
	var found []int
	for from := 0; ; {
		at := bytes.Index(text[from:], []byte(name))
		if at < 0 {
			return found
		}
		start := from + at
		end := from + at + len(name)
		after, _ := utf8.DecodeRune(text[end:])
		from = start + 1
		if opensWord(text[:start]) && !isWordRune(after) {
			found = append(found, start)
			from = end
		}
	}
}

// opensWord reports whether a word can start after text. In "first\nName", the
// n belongs to the escape.
func opensWord(text []byte) bool {
	last, _ := utf8.DecodeLastRune(text)
	return !isWordRune(last) || bytes.HasSuffix(text, []byte(`\n`)) || bytes.HasSuffix(text, []byte(`\t`))
}
