package sarif

import (
	"bytes"
	"errors"
	"fmt"

	"wvbatch/internal/ui/words"
)

// checkDeleted compares the text that a replacement says it removes.
func (t *text) checkDeleted(at span, snippet content) (checked bool, err error) {
	want, given := snippet.bytes()
	if found := t.Data[at.start:at.end]; given && !bytes.Equal(withLF(found), withLF(want)) {
		return false, fmt.Errorf("the file has %s where the log has %s; %s", words.Quote(found), words.Quote(want), adviceStale)
	}
	return given, nil
}

// checkFinding compares the snippet of a result's own region. Tools put either
// the region or its whole lines there.
func (t *text) checkFinding(r *region) (checked bool, err error) {
	if r == nil || r.Snippet.Text == nil {
		return false, nil
	}
	want := withLF(bytes.TrimSpace(bytes.TrimPrefix([]byte(*r.Snippet.Text), []byte(mark))))
	readings, _ := t.readings(r)
	for _, at := range readings {
		if bytes.Contains(withLF(t.Data[at.start:at.end]), want) {
			return true, nil
		}
	}
	wholeLines := *r
	wholeLines.StartColumn, wholeLines.EndColumn = 0, 0
	readings, err = t.readings(&wholeLines)
	if errors.Is(err, errTwoPlaces) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	for _, at := range readings {
		start := t.lineAt(at.start).start
		if bytes.Equal(withLF(bytes.TrimSpace(t.Data[start:max(t.lineAt(at.end).end, start)])), want) {
			return true, nil
		}
	}
	return false, fmt.Errorf("%s no longer holds %s; %s", r, words.Quote(want), adviceStale)
}

func (c content) bytes() (data []byte, given bool) {
	if c.Text != nil {
		return []byte(*c.Text), true
	}
	return c.Binary, c.Binary != nil
}

func withLF(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
