package lsp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"wvbatch/internal/produce"
)

// document is a file as the steps so far have left it.
type document struct {
	source *produce.File // nil if a step created it
	// unreadable says that source has no contents, only an obstacle.
	unreadable bool
	text       []byte
	// kept lists the stretches of the source that are still in text, in order.
	// What lies between them is the net change.
	kept []stretch
	// batch holds the latest edits, which text and kept lack until flush.
	batch *batch
	// passes counts the bytes that were indexed again because a batch had to end.
	passes int
}

type stretch struct {
	inSource, inText, size int
}

func newDocument(source *produce.File) *document {
	return &document{source: source, text: source.Data, kept: []stretch{{size: len(source.Data)}}}
}

// mostPasses bounds the work on a document whose steps cannot be batched.
const mostPasses = 256 << 20

// edit takes the edits of one step, which all refer to the text before it.
func (d *document) edit(edits []textEdit, options Options) error {
	if d.batch != nil {
		if shifted, ok := d.batch.shift(edits); ok {
			return d.batch.add(shifted)
		}
		d.flush()
		d.passes += len(d.text)
		if d.passes > mostPasses {
			return errors.New("it is edited in too many steps that depend on one another; give all its edits in one step")
		}
	}
	d.batch = newBatch(d.text, options)
	return d.batch.add(edits)
}

// flush makes the edits of the batch.
func (d *document) flush() {
	if d.batch == nil {
		return
	}
	located := d.batch.edits
	slices.SortStableFunc(located, produce.CompareRanges)
	var text []byte
	var kept []stretch
	old := d.kept
	keep := func(start, end int) {
		for ; len(old) > 0 && old[0].inText < end; old = old[1:] {
			s := old[0]
			if from, to := max(start, s.inText), min(end, s.inText+s.size); from < to {
				kept = append(kept, stretch{s.inSource + from - s.inText, len(text) + from - start, to - from})
			}
			if s.inText+s.size > end {
				break
			}
		}
		text = append(text, d.text[start:end]...)
	}
	done := 0
	for _, edit := range located {
		keep(done, edit.Start)
		text = append(text, edit.Text...)
		done = edit.End
	}
	keep(done, len(d.text))
	d.text = text
	d.kept = kept
	d.batch = nil
}

// locate returns edits as sorted byte ranges. Insertions at one point keep
// their order, and a repeated replacement counts once.
func locate(lines *Lines, edits []textEdit, options Options) ([]produce.Edit, error) {
	located := make([]produce.Edit, len(edits))
	for i, edit := range edits {
		var err error
		located[i], err = edit.locate(lines, options)
		if err != nil {
			return nil, fmt.Errorf("edit %d: %w", i, err)
		}
	}
	slices.SortStableFunc(located, produce.CompareRanges)
	located = slices.CompactFunc(located, func(a, b produce.Edit) bool { return a == b && a.Start < a.End })
	for i := 1; i < len(located); i++ {
		if located[i].Start < located[i-1].End {
			at := lines.Position(located[i].Start, options.Encoding)
			return nil, fmt.Errorf("two edits overlap at line %d, character %d", at.Line, at.Character)
		}
	}
	return located, nil
}

func (e textEdit) locate(lines *Lines, options Options) (produce.Edit, error) {
	from, hasStart := e.Range.Start.complete()
	to, hasEnd := e.Range.End.complete()
	switch {
	case e.NewText == nil:
		return produce.Edit{}, errors.New(`it has no "newText"; snippets are not supported`)
	case !hasStart || !hasEnd:
		return produce.Edit{}, errors.New(`it needs a "range" whose "start" and "end" each have a "line" and a "character"`)
	case cmp.Or(cmp.Compare(from.Line, to.Line), cmp.Compare(from.Character, to.Character)) > 0:
		return produce.Edit{}, errors.New("its range ends before it starts")
	}
	start, startErr := options.offset(lines, from)
	end, endErr := options.offset(lines, to)
	return produce.Edit{Start: start, End: end, Text: *e.NewText}, cmp.Or(startErr, endErr)
}
