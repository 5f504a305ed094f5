// Package python reads as much of Python's syntax as checking and moving code
// needs: tokens, statements with their blocks, and imports. It accepts any
// bytes, and leaves the verdict on them to Python's own parser.
package python

import (
	"bytes"
	"strings"
)

// Kind is what a token is.
type Kind uint8

// The kinds of token.
const (
	Word     Kind = iota // a name, a keyword or the digits of a number
	Operator             // one character of punctuation
	String               // a string, or the literal text between the fields of an f-string
	Comment
	Newline // the end of a logical line
)

// Token is a range of the source.
type Token struct {
	Kind       Kind
	Start, End int
}

// Tokens splits a source. The fields of an f-string are read as code.
func Tokens(source []byte) []Token {
	l := lexer{source: source}
	l.take("\ufeff")
	l.code()
	return l.tokens
}

type lexer struct {
	source []byte
	at     int
	fields int // how many fields of f-strings are open
	tokens []Token
}

// mostFields is more than Python allows, and bounds the recursion.
const mostFields = 200

func (l *lexer) take(text string) bool {
	found := bytes.HasPrefix(l.source[l.at:], []byte(text))
	if found {
		l.at += len(text)
	}
	return found
}

func (l *lexer) atLineEnd() bool {
	return l.at == len(l.source) || l.source[l.at] == '\n' || l.source[l.at] == '\r'
}

func (l *lexer) add(kind Kind, start int) { l.tokens = append(l.tokens, Token{kind, start, l.at}) }

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// code reads to the end of the source, or of the field that is open.
func (l *lexer) code() {
	for depth := 0; l.at < len(l.source); {
		start := l.at
		l.at++
		switch c := l.source[start]; {
		case c == ' ' || c == '\t' || c == '\f':
		case c == '\\' && (l.take("\r\n") || l.take("\n") || l.take("\r")):
		case c == '\n' || c == '\r':
			if depth <= 0 && l.fields == 0 {
				l.add(Newline, start)
			}
		case c == '#':
			for !l.atLineEnd() {
				l.at++
			}
			l.add(Comment, start)
		case c == '"' || c == '\'':
			l.at = start
			l.string(start)
		case isWordByte(c):
			l.wordOrString(start)
		case l.fields > 0 && depth == 0 && c == '}':
			return
		case l.fields > 0 && depth == 0 && c == ':':
			l.formatSpec()
			return
		default:
			depth += nesting(c)
			l.add(Operator, start)
		}
	}
}

// nesting returns how a character changes the depth of brackets.
func nesting(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

func (l *lexer) wordOrString(start int) {
	for l.at < len(l.source) && isWordByte(l.source[l.at]) {
		l.at++
	}
	quoteFollows := l.at < len(l.source) && (l.source[l.at] == '"' || l.source[l.at] == '\'')
	if quoteFollows && l.at-start <= 2 && len(bytes.Trim(l.source[start:l.at], "bfrtuBFRTU")) == 0 {
		l.string(start)
	} else {
		l.add(Word, start)
	}
}

// string reads from the opening quote, after a prefix at start. A short string
// that is not closed ends with its line.
func (l *lexer) string(start int) {
	hasFields := bytes.ContainsAny(l.source[start:l.at], "ftFT") && l.fields < mostFields
	quote := string(l.source[l.at : l.at+1])
	if triple := strings.Repeat(quote, 3); l.take(triple) {
		quote = triple
	} else {
		l.at++
	}
	for l.at < len(l.source) && !l.take(quote) && (len(quote) > 1 || !l.atLineEnd()) {
		switch {
		case hasFields && l.take("{{"), l.take("\\\r\n"):
		case hasFields && l.take("{"):
			start = l.field(start)
		case l.take(`\`):
			if l.at < len(l.source) && l.source[l.at] != '{' {
				l.at++
			}
		default:
			l.at++
		}
	}
	l.add(String, start)
}

// field ends the literal text that began at start, reads a field, and returns
// where literal text goes on.
func (l *lexer) field(start int) int {
	l.add(String, start)
	l.fields++
	l.code()
	l.fields--
	return l.at
}

// formatSpec reads the rest of a field after its colon, which may hold fields.
func (l *lexer) formatSpec() {
	start := l.at
	for !l.atLineEnd() && !l.take("}") {
		if l.fields < mostFields && l.take("{") {
			start = l.field(start)
		} else {
			l.at++
		}
	}
	l.add(String, start)
}
