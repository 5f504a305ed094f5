package rename

import (
	"bytes"
	"go/scanner"
	"go/token"
	"sort"
	"strings"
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
		start := l.at
		switch {
		case l.take("//"):
			l.skipLine()
			l.add(start, inComment)
		case l.take("/*"):
			for l.at < len(source) && !l.take("*/") {
				l.at++
			}
			l.add(start, inComment)
		case l.take(`'"'`):
		case l.take(`"`):
			l.stringBody(`"`, false)
		default:
			l.at++
		}
	}
	return l.spans
}

func pythonProse(source []byte) []span {
	l := lexer{source: source}
	l.python(false)
	return l.spans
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

func (l *lexer) skipLine() {
	for !l.atLineEnd() {
		l.at++
	}
}

func (l *lexer) add(start int, region region) { l.spans = append(l.spans, span{start, l.at, region}) }

// python reads code, to the end of the source or of a field of an f-string.
func (l *lexer) python(inField bool) {
	for depth := 0; l.at < len(l.source); {
		start := l.at
		l.at++
		switch c := l.source[start]; {
		case c == '#':
			l.skipLine()
			l.add(start, inComment)
		case c == '"' || c == '\'':
			quote := string(c)
			if l.take(quote + quote) {
				quote += quote + quote
			}
			prefix := strings.ToLower(string(l.source[wordStart(l.source, start):start]))
			prefix = strings.Trim(prefix, "r")
			l.stringBody(quote, prefix == "f" || prefix == "t")
		case inField && depth == 0 && c == '}':
			return
		case inField && depth == 0 && c == ':':
			l.formatSpec()
			return
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		}
	}
}

// stringBody reads up to the closing quote. A short string that lacks it ends
// with its line. The fields of an f-string are code.
func (l *lexer) stringBody(quote string, hasFields bool) {
	start := l.at
	for l.at < len(l.source) && !l.take(quote) && (len(quote) > 1 || !l.atLineEnd()) {
		switch {
		case hasFields && l.take("{{"), l.take("\\\r\n"):
		case hasFields && l.take("{"):
			l.add(start, inString)
			l.python(true)
			start = l.at
		case l.take(`\`):
			if l.at < len(l.source) && l.source[l.at] != '{' {
				l.at++
			}
		default:
			l.at++
		}
	}
	l.add(start, inString)
}

// formatSpec reads the rest of a field after its colon, which may hold fields.
func (l *lexer) formatSpec() {
	start := l.at
	for !l.atLineEnd() && !l.take("}") {
		if l.take("{") {
			l.add(start, inString)
			l.python(true)
			start = l.at
		} else {
			l.at++
		}
	}
	l.add(start, inString)
}
