package decode

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"sync"

	"wvbatch/internal/planformat/scan"
	"wvbatch/plan"
)

// pieceSize is how much of a long string is held at a time.
const pieceSize = 64 << 10

var strictBase64 = sync.OnceValue(base64.StdEncoding.Strict)

// base64Size returns how many bytes a member's text stands for. Each run of
// bytes has only one spelling, so that equal contents give equal fingerprints.
func (p *parser) base64Size(name string, text scan.Text, buffer *[]byte) (size int64) {
	encoded := (*buffer)[:0]
	sound := true
	for raw := p.Data[text.Start:text.End]; len(raw) > 0 && sound; {
		encoded, raw = scan.UnescapePiece(encoded, raw, pieceSize)
		whole := len(encoded) &^ 3
		both, err := strictBase64().AppendDecode(encoded, encoded[:whole])
		n := len(both) - len(encoded)
		// The library skips line ends, and cannot see padding in an earlier piece.
		sound = err == nil && base64.StdEncoding.EncodedLen(n) == whole && size%3 == 0
		size += int64(n)
		encoded = append(both[:0], encoded[whole:]...)
		p.Reached(text.End - len(raw))
	}
	*buffer = encoded
	if !sound || len(encoded) > 0 {
		p.failf(plan.ErrInvalidPlan, text.Start-1, "%q is not base64; use the standard alphabet, with padding and without line breaks", name)
	}
	return size
}

// appendValue appends what a string that was checked stands for.
func appendValue(out, data []byte, text scan.Text, encoded bool) []byte {
	if !encoded {
		return scan.Unescape(slices.Grow(out, text.End-text.Start), data[text.Start:text.End])
	}
	out, _ = base64.StdEncoding.AppendDecode(out, text.Value(data)) // base64Size has passed it
	return out
}

// Contents returns the whole contents that operation i writes, which must be a
// create or have Replaces set. Memory does not grow with their size.
func (p *Plan) Contents(i int) (contents io.Reader, size int64, err error) {
	op := &p.Operations[i]
	text := func() io.Reader {
		raw := p.record.Section(op.text.start, op.text.end)
		if !op.escaped {
			return raw
		}
		return &unescaper{raw: bufio.NewReaderSize(raw, min(op.text.len()+1, pieceSize))}
	}
	decoded := func() io.Reader {
		if !op.base64 {
			return text()
		}
		// The decoder asks for a kilobyte at a time.
		return base64.NewDecoder(base64.StdEncoding, bufio.NewReaderSize(text(), min(op.text.len(), pieceSize)))
	}
	size = int64(op.text.len())
	switch {
	case op.escaped:
		size, err = io.Copy(io.Discard, decoded())
	case op.base64 && size > 0:
		var end []byte
		end, err = p.record.Part(op.text.end-2, op.text.end, &end)
		size = size/4*3 - int64(bytes.Count(end, []byte("=")))
	}
	return decoded(), size, err
}

// unescaper reads the value of a string from what stands between its quotes.
type unescaper struct {
	raw           *bufio.Reader
	buffer, ready []byte
}

func (u *unescaper) Read(p []byte) (int, error) {
	if len(u.ready) == 0 {
		raw, err := u.raw.Peek(u.raw.Size())
		most := len(raw)
		if err == nil {
			most -= scan.LongestEscape // leave an escape that is cut off for the next piece
		} else if len(raw) == 0 || !errors.Is(err, io.EOF) {
			return 0, err
		}
		var rest []byte
		u.buffer, rest = scan.UnescapePiece(u.buffer[:0], raw, most)
		u.ready = u.buffer
		_, _ = u.raw.Discard(len(raw) - len(rest)) // it is all in the buffer
	}
	n := copy(p, u.ready)
	u.ready = u.ready[n:]
	return n, nil
}
