package replace

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

// subject is a file's text as a pattern sees it.
type subject struct {
	text []byte
	// dropped holds the places in text of the line feeds whose CR was taken out.
	dropped []int

	// A byte that is not UTF-8 may be a letter, or not. It counts as one unless
	// straysPart is set, and metStray says that this has mattered.
	straysPart, metStray bool
}

// withoutCR returns the subject in which every line ends in a bare line feed.
func withoutCR(source []byte) *subject {
	crlf := []byte("\r\n")
	if !bytes.Contains(source, crlf) {
		return &subject{text: source}
	}
	s := &subject{text: make([]byte, 0, len(source))}
	for {
		line, rest, found := bytes.Cut(source, crlf)
		s.text = append(s.text, line...)
		if !found {
			return s
		}
		s.dropped = append(s.dropped, len(s.text))
		s.text = append(s.text, '\n')
		source = rest
	}
}

// inSource turns a place in the text into one in the source. A CR goes with its
// line feed.
func (s *subject) inSource(pos int) int {
	before, _ := slices.BinarySearch(s.dropped, pos)
	return pos + before
}

func (s *subject) wordBefore(pos int) bool { return s.isWord(utf8.DecodeLastRune(s.text[:pos])) }
func (s *subject) wordAfter(pos int) bool  { return s.isWord(utf8.DecodeRune(s.text[pos:])) }

func (s *subject) isWord(r rune, size int) bool {
	switch {
	case r < utf8.RuneSelf:
		return r == '_' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
	case r == utf8.RuneError && size == 1:
		s.metStray = true
		return !s.straysPart
	}
	return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
}

// lineEnds tells how the line at each of some rising places in a source ends.
type lineEnds struct {
	source []byte
	passed int // the start of the line after the last one asked for
	crlf   bool
}

// isCRLF goes by the line before for a last line that has no end.
func (l *lineEnds) isCRLF(pos int) bool {
	if pos >= l.passed {
		end := bytes.IndexByte(l.source[pos:], '\n')
		if end >= 0 {
			end += pos
			l.passed = end + 1
		} else {
			end = bytes.LastIndexByte(l.source, '\n')
			l.passed = len(l.source) + 1
		}
		l.crlf = end > 0 && l.source[end-1] == '\r'
	}
	return l.crlf
}
