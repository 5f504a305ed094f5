package diff

import (
	"strings"
	"unicode/utf8"
)

// Edit replaces the bytes from Start up to End with Text.
type Edit struct {
	Start, End int
	Text       string
}

// Edits returns small edits, in order, that turn one text into another. None
// cuts a word or a UTF-8 character.
//
// A plan's fingerprint covers its edits, so the result for a pair of texts must
// never change. That is why Edits does not set lines aside as [Lines] does.
func Edits(before, after string) []Edit {
	a, b := Split(before), Split(after)
	var w walk
	done := 0
	for _, change := range patience(number(a, b)) {
		for _, line := range a[done:change.Start] {
			w.offset += len(line)
		}
		w.block(a[change.Start:change.End], b[change.NewStart:change.NewEnd])
		done = change.End
	}
	return w.edits
}

// walk collects edits while it passes over the old text.
type walk struct {
	offset int
	edits  []Edit
}

func (w *walk) block(a, b []string) {
	if len(a) != len(b) {
		w.replace(strings.Join(a, ""), strings.Join(b, ""))
		return
	}
	for i := range a {
		w.replace(a[i], b[i])
	}
}

// replace adds an edit for the words between the common start and end.
func (w *walk) replace(a, b string) {
	start := w.offset
	w.offset += len(a)
	if a == b {
		return
	}
	head := commonPrefix(a, b)
	for insideWord(a, head) || insideWord(b, head) {
		head--
	}
	a, b = a[head:], b[head:]
	tail := commonSuffix(a, b)
	for insideWord(a, len(a)-tail) || insideWord(b, len(b)-tail) {
		tail--
	}
	w.edits = append(w.edits, Edit{start + head, w.offset - tail, b[:len(b)-tail]})
}

// insideWord takes every byte outside ASCII for a letter, so that no character
// is cut.
func insideWord(text string, offset int) bool {
	letter := func(b byte) bool {
		return b >= utf8.RuneSelf || b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
	}
	return 0 < offset && offset < len(text) && letter(text[offset-1]) && letter(text[offset])
}
