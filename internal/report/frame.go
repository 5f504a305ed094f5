package report

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	blanks = " \t\r\n"
	// After a power loss, what was not yet on disk can read as zeros.
	padding = blanks + "\x00"
)

// frame is the text of one JSON object, or of the start of something else. It is
// not empty.
type frame struct {
	text string
	line int // where it starts
}

// framer cuts the objects from a report, and holds one at a time. It accepts any
// layout, since people pass reports through jq. Judging the JSON is left to a decoder.
type framer struct {
	in      *bufio.Reader
	limit   int64  // on an object, and on the gap between two
	between string // the characters of a gap
	started bool
	line    int
	offset  int64
}

func newFramer(text io.Reader, limit int64) *framer {
	return &framer{
		in:      bufio.NewReaderSize(text, 64<<10),
		limit:   limit,
		between: blanks + "\ufeff",
		line:    1,
	}
}

// next returns io.EOF when only padding is left. After a frame that is no whole
// object, it must not be called again.
func (f *framer) next() (frame, error) {
	ahead, err := f.skip(f.between)
	if err == nil && !f.started && ahead[0] == '[' {
		f.between += "[,]" // as jq -s writes it
		ahead, err = f.skip(f.between)
	}
	f.started = true
	if err != nil {
		return frame{}, err
	}
	if ahead[0] == '{' || ahead[0] == 0 { // zeros may be an object that is torn before its first byte
		return f.cutObject()
	}
	// This much is enough for the decoder to say what is wrong.
	junk, _ := f.in.Peek(256) // an error only shortens it
	return frame{string(junk), f.line}, nil
}

// cutObject takes an object, or as much of one as there is.
func (f *framer) cutObject() (frame, error) {
	line, start := f.line, f.offset
	var pieces []string // joined only once they are known to fit
	var object objectScanner
	for !object.closed && !object.broken {
		ahead, err := f.peek()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return frame{}, err
		}
		piece := ahead[:object.scan(ahead)]
		pieces = append(pieces, string(piece))
		f.consume(piece)
		if f.offset-start > f.limit {
			return frame{}, fmt.Errorf("line %d is larger than %d MiB, the limit for one result; %s", line, f.limit>>20, advice)
		}
	}
	text := strings.Join(pieces, "")
	if object.closed {
		return frame{text, line}, nil
	}
	text, err := f.trimPadding(text)
	return frame{text, line}, err
}

// trimPadding takes the padding off an unfinished object at the end of the input,
// which shows it to be torn. Anywhere else the decoder must see the fault.
func (f *framer) trimPadding(text string) (string, error) {
	trimmed := strings.TrimRight(text, padding)
	if len(trimmed) == len(text) {
		return text, nil
	}
	_, err := f.skip(padding)
	if errors.Is(err, io.EOF) && trimmed != "" {
		return trimmed, nil
	}
	return text, err
}

// skip passes over some characters, and returns the start of what follows them.
func (f *framer) skip(characters string) ([]byte, error) {
	line, start := f.line, f.offset
	for f.offset-start <= f.limit {
		ahead, err := f.peek()
		if err != nil {
			return nil, err
		}
		rest := bytes.TrimLeft(ahead, characters)
		if len(rest) == len(ahead) {
			return ahead, nil
		}
		f.consume(ahead[:len(ahead)-len(rest)])
	}
	return nil, fmt.Errorf("from line %d on, more than %d MiB hold neither a result nor a summary; %s", line, f.limit>>20, advice)
}

// peek returns some of the text ahead, which starts with a whole byte order mark if
// with any. gzip or UTF-16 that breaks off ends the text, as in a killed run.
func (f *framer) peek() ([]byte, error) {
	ahead, err := f.in.Peek(len("\ufeff"))
	switch {
	case len(ahead) > 0:
		return f.in.Peek(f.in.Buffered())
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, io.EOF
	}
	return nil, err
}

// consume passes over the start of what peek returned.
func (f *framer) consume(text []byte) {
	f.line += bytes.Count(text, []byte("\n"))
	f.offset += int64(len(text))
	_, _ = f.in.Discard(len(text)) // it is buffered
}

// objectScanner finds the end of a JSON object that comes in pieces. It stops at a
// byte that no JSON can have there, so that junk is refused without being stored.
type objectScanner struct {
	depth             int
	inString, escaped bool
	closed, broken    bool
}

// deepest is the limit of encoding/json.
const deepest = 10_000

// scan returns how much of text belongs to the object, a byte that breaks it included.
func (s *objectScanner) scan(text []byte) int {
	for i := 0; i < len(text); i++ {
		if s.inString && !s.escaped {
			i += plainPrefix(text[i:])
			if i == len(text) {
				break
			}
		}
		s.step(text[i])
		if s.closed || s.broken {
			return i + 1
		}
	}
	return len(text)
}

func (s *objectScanner) step(c byte) {
	switch {
	case s.inString && c < ' ':
		s.broken = true
	case s.escaped:
		s.escaped = false
	case c == '"':
		s.inString = !s.inString
	case s.inString:
		s.escaped = c == '\\'
	case c == '{' || c == '[':
		s.depth++
		s.broken = s.depth > deepest
	case c == '}' || c == ']':
		s.depth--
		s.closed = s.depth == 0
	default:
		s.broken = strings.IndexByte(":,0123456789"+blanks+"+-.E"+"true"+"false"+"null", c) < 0
	}
}

// plainPrefix returns how many bytes of a string stand for themselves.
func plainPrefix(text []byte) int {
	for i, c := range text {
		if c == '"' || c == '\\' || c < ' ' {
			return i
		}
	}
	return len(text)
}
