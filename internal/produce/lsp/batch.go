package lsp

import (
	"bytes"
	"slices"
	"strings"

	"wvbatch/internal/produce"
)

// batch gathers the steps that edit one text, so that a step for each of many
// edits does not cost a pass over the text. It works while lines keep their
// numbers, and each step lies before or after all earlier edits in its line.
type batch struct {
	lines   *Lines
	options Options
	edits   []produce.Edit // in the text as it was
	touched map[uint32]reach
	closed  bool // by a step after which positions cannot be traced back
}

// reach is the part of a line that holds its edits, in characters as it was.
type reach struct{ start, end, growth int64 }

func newBatch(text []byte, options Options) *batch {
	return &batch{lines: options.lines(text), options: options, touched: map[uint32]reach{}}
}

// shift returns a step's edits as they read in the text before the batch.
func (b *batch) shift(edits []textEdit) (shifted []textEdit, ok bool) {
	shifted = slices.Clone(edits)
	for i, edit := range edits {
		from, hasStart := edit.Range.Start.complete()
		to, hasEnd := edit.Range.End.complete()
		earlier, touched := b.touched[from.Line]
		switch {
		case b.closed || !hasStart || !hasEnd || from.Line != to.Line || from.Character > to.Character || int64(from.Line) >= int64(len(b.lines.starts)):
			return nil, false
		case !touched || int64(to.Character) < earlier.start:
		case int64(from.Character) > earlier.end+earlier.growth && to.Character < 1<<31:
			shifted[i].Range.Start.Character = new(uint32(int64(from.Character) - earlier.growth))
			shifted[i].Range.End.Character = new(uint32(int64(to.Character) - earlier.growth))
		default:
			return nil, false
		}
	}
	return shifted, true
}

func (b *batch) add(edits []textEdit) error {
	located, err := locate(b.lines, edits, b.options)
	if err != nil {
		return err
	}
	b.edits = append(b.edits, located...)
	for _, edit := range located {
		from := b.lines.Position(edit.Start, b.options.Encoding)
		to := b.lines.Position(edit.End, b.options.Encoding)
		// A CR and an LF that come to stand together end one line, not two.
		joins := bytes.HasSuffix(b.lines.text[:b.lines.starts[from.Line]], []byte("\r"))
		if joins || from.Line != to.Line || strings.ContainsAny(edit.Text, "\r\n"+Mark) {
			b.closed = true
			break
		}
		start, end := int64(from.Character), int64(to.Character)
		now := reach{start, end, int64(NewLines([]byte(edit.Text)).Position(len(edit.Text), b.options.Encoding).Character) - (end - start)}
		if earlier, touched := b.touched[from.Line]; touched {
			now = reach{min(earlier.start, start), max(earlier.end, end), earlier.growth + now.growth}
		}
		b.touched[from.Line] = now
	}
	return nil
}
