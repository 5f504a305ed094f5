package rename

import (
	"bytes"
	"go/scanner"
	"go/token"
	"sort"

	"wvbatch/internal/text/python"
)

// region is the kind of text that a word stands in. Its value is the code that
// the plan gives an uncertain reference there.
type region string

const (
	inCode          region = ""
	inComment       region = "COMMENT"
	inString        region = "STRING_LITERAL"
	inOtherLanguage region = "OTHER_LANGUAGE"
)

// span is a comment, or the literal part of a string.
type span struct {
	start, end int
	region     region
}

// regionAt looks an offset up in sorted spans.
func regionAt(spans []span, offset int) region {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].end > offset })
	if i < len(spans) && spans[i].start <= offset {
		return spans[i].region
	}
	return inCode
}

func goProse(source []byte) []span {
	file := token.NewFileSet().AddFile("", -1, len(source))
	var tokens scanner.Scanner
	tokens.Init(file, source, nil, scanner.ScanComments)
	var spans []span
	for {
		pos, kind, text := tokens.Scan()
		start := file.Offset(pos)
		switch kind {
		case token.EOF:
			return spans
		case token.COMMENT:
			spans = append(spans, span{start, endWithReturns(source, start, text), inComment})
		case token.STRING, token.CHAR:
			spans = append(spans, span{start, endWithReturns(source, start, text), inString})
		}
	}
}

// endWithReturns finds the end of a token from which the scanner dropped CRs.
func endWithReturns(source []byte, at int, text string) int {
	for ; text != "" && at < len(source); at++ {
		if source[at] == text[0] {
			text = text[1:]
		}
	}
	return at
}

// cProse knows only what the languages with C's comments agree on. Their other
// kinds of string count as code, where an unexplained word stops the run.
func cProse(source []byte) []span {
	l := lexer{source: source}
	for l.at < len(source) {
		switch {
		case l.comment():
		case l.take(`'"'`):
		case l.take(`"`):
			l.stringBody(`"`)
		default:
			l.at++
		}
	}
	return l.spans
}

// scriptProse reads JavaScript and TypeScript. The fields of a template are code.
func scriptProse(source []byte) []span {
	l := lexer{source: source}
	var depths []int // of braces, in each field that is open
	for l.at < len(source) {
		last := len(depths) - 1
		switch {
		case l.comment():
		case l.take(`"`), l.take("'"):
			l.stringBody(string(source[l.at-1]))
		case l.take("`"):
			depths = l.templateText(depths)
		case last >= 0 && depths[last] == 0 && l.take("}"):
			depths = l.templateText(depths[:last])
		case last >= 0 && l.take("{"):
			depths[last]++
		case last >= 0 && l.take("}"):
			depths[last]--
		case source[l.at] == '/' && startsValue(source[:l.at]): // a regular expression
			l.at++
			l.stringBody("/")
		default:
			l.at++
		}
	}
	return l.spans
}

// startsValue reports whether a value must follow some code, and no operator.
func startsValue(code []byte) bool {
	code = bytes.TrimRight(code, " \t\r\n")
	return len(code) == 0 || bytes.IndexByte([]byte("(,=:[&|?;"), code[len(code)-1]) >= 0 || bytes.HasSuffix(code, []byte("return"))
}

func pythonProse(source []byte) (spans []span) {
	for _, token := range python.Tokens(source) {
		switch token.Kind {
		case python.Comment:
			spans = append(spans, span{token.Start, token.End, inComment})
		case python.String:
			spans = append(spans, span{token.Start, token.End, inString})
		}
	}
	return spans
}

type lexer struct {
	source []byte
	at     int
	spans  []span
}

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

func (l *lexer) add(start int, region region) { l.spans = append(l.spans, span{start, l.at, region}) }

// comment reads a comment, if one starts here.
func (l *lexer) comment() bool {
	start := l.at
	switch {
	case l.take("//"):
		for !l.atLineEnd() {
			l.at++
		}
	case l.take("/*"):
		for l.at < len(l.source) && !l.take("*/") {
			l.at++
		}
	default:
		return false
	}
	l.add(start, inComment)
	return true
}

// character reads one character of a string, or an escape.
func (l *lexer) character() {
	if !l.take("\\\r\n") {
		l.take(`\`)
		l.at = min(l.at+1, len(l.source))
	}
}

// stringBody reads up to the closing quote, or else to the end of the line.
func (l *lexer) stringBody(quote string) {
	start := l.at
	for !l.atLineEnd() && !l.take(quote) {
		l.character()
	}
	l.add(start, inString)
}

// templateText reads up to the end of a template, or into a field, which it adds
// to those that are open.
func (l *lexer) templateText(depths []int) []int {
	defer l.add(l.at, inString)
	for l.at < len(l.source) && !l.take("`") {
		if l.take("${") {
			return append(depths, 0)
		}
		l.character()
	}
	return depths
}
