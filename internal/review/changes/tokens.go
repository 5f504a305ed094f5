package changes

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// tokens are the words, operators and other characters of a text, without its white space.
type tokens struct {
	text   string
	words  []string
	starts []int
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' || r == '\n' || r == '\r' }

func isInWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// operators has the longer before the shorter.
var operators = []string{"===", "!==", "...", "==", "!=", "<=", ">=", ":=", "=>", "->", "<-", "::", "&&", "||", "++", "--", "+=", "-=", "**", "??", "//"}

func tokensOf(text string) tokens {
	room := len(text)/4 + 1
	t := tokens{text, make([]string, 0, room), make([]int, 0, room)}
	for at := 0; at < len(text); {
		if isBlank(rune(text[at])) {
			at++
			continue
		}
		word := firstToken(text[at:])
		t.words = append(t.words, word)
		t.starts = append(t.starts, at)
		at += len(word)
	}
	return t
}

func firstToken(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if isInWord(first) {
		return text[:len(text)-len(strings.TrimLeftFunc(text, isInWord))]
	}
	starts := func(operator string) bool { return operator[0] == text[0] && strings.HasPrefix(text, operator) }
	if i := slices.IndexFunc(operators, starts); i >= 0 {
		return operators[i]
	}
	return text[:size]
}

// start is where a token begins, or the end of the text after the last.
func (t tokens) start(index int) int {
	if index == len(t.words) {
		return len(t.text)
	}
	return t.starts[index]
}

// endBefore is where the token before this one ends.
func (t tokens) endBefore(index int) int {
	if index == 0 {
		return 0
	}
	return t.starts[index-1] + len(t.words[index-1])
}

func (t tokens) blankBefore(index int) string { return t.text[t.endBefore(index):t.start(index)] }

// span returns the text of some tokens, with the white space between them.
func (t tokens) span(from, to int) string {
	if from == to {
		return ""
	}
	return t.text[t.start(from):t.endBefore(to)]
}
