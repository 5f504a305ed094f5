package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/bytedance/sonic"
)

var encoding = sonic.Config{SortMapKeys: true}.Froze()

// sonic compiles an encoder when it first meets a type. That takes as long as the
// standard library needs for so many bytes, so a short report does without it.
const bytesBeforeSonic = 1 << 20

type jsonPrinter struct {
	w       io.Writer
	line    []byte
	written int
}

// NewJSON returns a printer of JSON Lines. Each line is one Write.
func NewJSON(w io.Writer) Printer { return &jsonPrinter{w: w} }

// WriteLine writes a struct as a line of JSON whose "type" is kind.
func WriteLine(w io.Writer, kind string, value any) error {
	return (&jsonPrinter{w: w}).print(kind, value)
}

func (p *jsonPrinter) Result(r *Result) error {
	whole, err := r.Whole()
	if err != nil {
		return err
	}
	return p.print("result", whole)
}

func (p *jsonPrinter) Summary(s *Summary) error { return p.print("summary", s) }

func (p *jsonPrinter) print(kind string, value any) error {
	object, err := p.marshal(value)
	if err != nil {
		return err
	}
	p.line = append(p.line[:0], `{"type":"`+kind+`",`...)
	p.line = append(appendInert(p.line, object[1:]), '\n')
	p.written += len(p.line)
	_, err = p.w.Write(p.line)
	return err
}

func (p *jsonPrinter) marshal(value any) ([]byte, error) {
	if r, isResult := value.(*Result); isResult && p.written+len(r.Diff) >= bytesBeforeSonic {
		return encoding.Marshal(value)
	}
	var object bytes.Buffer
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(object.Bytes(), []byte("\n")), err
}

// appendInert appends JSON text, escaping what JSON allows raw but a terminal
// acts on, and replacing bytes that are not UTF-8. Both occur only in strings.
func appendInert(out, text []byte) []byte {
	const del = 0x7f
	start := 0
	for i := 0; i < len(text); {
		if text[i] < del {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out = fmt.Appendf(append(out, text[start:i]...), `\u%04x`, r)
			start = i + size
		}
		i += size
	}
	return append(out, text[start:]...)
}
