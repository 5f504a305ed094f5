package patch

import (
	"bytes"
	"fmt"
	"strings"

	"wvbatch/internal/produce"
	"wvbatch/internal/safetext"
)

// edits returns what an entry's hunks do to a file. Each must fit exactly, at
// the line that it names.
func (e *entry) edits(data []byte) ([]produce.Edit, error) {
	edits, err := fit(e.hunks, data, e.crlf)
	if err != nil && e.crlf {
		// Converters leave the lines of a CRLF file as they are.
		if edits, err := fit(e.hunks, data, false); err == nil {
			return edits, nil
		}
	}
	return edits, err
}

// reader walks a file line by line.
type reader struct {
	data         []byte
	offset, line int // what has been passed
}

func (r *reader) next() []byte {
	rest := r.data[r.offset:]
	if end := bytes.IndexByte(rest, '\n'); end >= 0 {
		rest = rest[:end+1]
	}
	r.offset += len(rest)
	r.line++
	return rest
}

func fit(hunks []hunk, data []byte, dropCR bool) (edits []produce.Edit, err error) {
	file := reader{data: data}
	ended := false // whether the new side has had a line without a line feed
	for _, h := range hunks {
		skip := h.oldStart - min(h.oldCount, 1)
		if skip < file.line {
			return nil, fmt.Errorf("the hunk on line %d overlaps the one before it", h.line)
		}
		for file.line < skip {
			if line := file.next(); len(line) == 0 || line[len(line)-1] != '\n' {
				return nil, fmt.Errorf("the hunk on line %d starts past the end of the file", h.line)
			}
		}
		start, added := file.offset, strings.Builder{}
		flush := func(end int) {
			if start < end || added.Len() > 0 {
				edits = append(edits, produce.Compare(start, string(data[start:end]), added.String())...)
			}
			added.Reset()
		}
		for _, line := range h.lines {
			text := line.contents(dropCR)
			if line.op != '-' {
				if ended {
					return nil, fmt.Errorf("the hunk on line %d goes on after the file's last line", h.line)
				}
				ended = line.last
			}
			if line.op == '+' {
				added.WriteString(text)
				continue
			}
			end := file.offset
			if found := file.next(); string(found) != text {
				return nil, mismatch(file.line, string(found), text)
			}
			if line.op == ' ' {
				flush(end)
				start = file.offset
			}
		}
		flush(file.offset)
		if ended && file.offset < len(data) {
			return nil, fmt.Errorf("the hunk on line %d ends the file, which has more lines", h.line)
		}
	}
	return edits, nil
}

func (l hunkLine) contents(dropCR bool) string {
	text := strings.TrimSuffix(l.text, "\n")
	if dropCR {
		text = strings.TrimSuffix(text, "\r")
	}
	if l.last {
		return text
	}
	return text + "\n"
}

func mismatch(line int, found, wanted string) error {
	advice := "make the diff against this checkout"
	if found == "" {
		return fmt.Errorf("the file ends where the diff has %s on line %d; %s", safetext.Quote(wanted), line, advice)
	}
	if strings.TrimRight(found, "\r\n") == strings.TrimRight(wanted, "\r\n") {
		advice = "the line ends differ; where git converts them, use plan git"
	}
	return fmt.Errorf("line %d is %s, but the diff has %s; %s", line, safetext.Quote(found), safetext.Quote(wanted), advice)
}
