package secret

import (
	"bytes"
	"io"
	"strings"
	"unsafe"
)

// Stars stand in the place of what is masked.
const Stars = "***"

// Mask hides the secrets in a message, and the login of any URL.
func Mask(text string) string { return MaskLogins(MaskValues(text)) }

// MaskValues hides only the secrets that are known. It is for the user's code, in
// which a URL's login is something to review.
func MaskValues(text string) string { return known().mask(text) }

func (s *set) mask(text string) string {
	// A diff may have hundreds of megabytes, and find only reads them.
	matches := s.find(unsafe.Slice(unsafe.StringData(text), len(text)))
	if len(matches) == 0 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, m := range matches {
		if m.start >= done {
			masked.WriteString(text[done:m.start] + Stars)
		}
		done = max(done, m.end)
	}
	return masked.String() + text[done:]
}

// Writer masks what is written to it, however that is divided. No secret spans
// lines, so it passes each line on when it has ended. It serves one goroutine.
type Writer struct {
	to      io.Writer
	secrets *set
	line    []byte
}

// NewWriter returns a writer that masks as [Mask] does. Flush it after use.
func NewWriter(to io.Writer) *Writer { return &Writer{to: to, secrets: known()} }

func (w *Writer) Write(p []byte) (int, error) {
	const longLine = 64 << 10
	w.line = append(w.line, p...)
	if last := bytes.LastIndexAny(p, "\r\n"); last >= 0 {
		return len(p), w.pass(len(w.line) - len(p) + last + 1)
	}
	if overlap := w.secrets.longestSpelling(); len(w.line) > longLine+2*overlap {
		return len(p), w.pass(w.endOfMatchesAt(len(w.line) - overlap))
	}
	return len(p), nil
}

// endOfMatchesAt moves a cut in the line past the secrets that it would divide.
func (w *Writer) endOfMatchesAt(cut int) int {
	for _, m := range w.secrets.find(w.line) {
		if m.start < cut {
			cut = max(cut, m.end)
		}
	}
	return cut
}

// Flush passes on a last line that has no end.
func (w *Writer) Flush() error {
	if len(w.line) == 0 {
		return nil
	}
	return w.pass(len(w.line))
}

func (w *Writer) pass(size int) error {
	_, err := io.WriteString(w.to, MaskLogins(w.secrets.mask(string(w.line[:size]))))
	w.line = w.line[:copy(w.line, w.line[size:])]
	return err
}
