package replace

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"wvbatch/internal/git"
	"wvbatch/internal/input"
	"wvbatch/internal/produce"
)

// findings are what a search makes of one file.
type findings struct {
	edits  []produce.Edit
	doubts []produce.Note
}

// search finds the edits for a file in whatever encoding it has. If they must
// not be made, it gives the file an obstacle.
func (p *pattern) search(ctx context.Context, file *produce.File) (found findings, err error) {
	if text, ok := input.FromUTF16(file.Data); ok {
		found.edits, err = p.searchUTF16(ctx, file, text)
		return found, err
	}
	source := file.Data
	if !p.namesMark {
		source = bytes.TrimPrefix(source, []byte("\ufeff"))
	}
	s := p.subject(source)
	found.edits, err = p.edits(ctx, s, source)
	if err != nil {
		return found, err
	}
	if git.IsLFSPointer(file.Data) {
		file.Obstacle = fmt.Errorf("%w, or leave it out with --exclude", produce.ErrLFSPointer)
		if len(found.edits) == 0 {
			found.doubts = []produce.Note{produce.NotSearched(file.Path, file.Obstacle)}
		}
		return found, nil
	}
	if (s.metStray || p.foreign != nil || len(found.edits) > 0) && !file.IsUTF8() {
		halving := mayHalveCharacters(source, found.edits)
		found.edits = slices.DeleteFunc(found.edits, func(e produce.Edit) bool {
			_, halves := slices.BinarySearch(halving, e.Start)
			return halves
		})
		found.doubts, err = p.doubts(ctx, s, source, found.edits, halving)
		for i := range found.doubts {
			found.doubts[i].Path = file.Path
		}
		// A match in UTF-8 shows that the file has some already.
		inUTF8 := func(e produce.Edit) bool { old := source[e.Start:e.End]; return !isASCII(old) && utf8.Valid(old) }
		if !isASCII([]byte(p.with)) && !slices.ContainsFunc(found.edits, inUTF8) {
			file.Obstacle = errors.New("the file is not UTF-8, so only ASCII can be written into it")
		}
	}
	if skipped := len(file.Data) - len(source); skipped > 0 {
		for i := range found.edits {
			found.edits[i].Start += skipped
			found.edits[i].End += skipped
		}
	}
	return found, err
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf })
}

// doubts returns the lines of a file that is not UTF-8 on which there is a match
// only in some encodings.
func (p *pattern) doubts(ctx context.Context, s *subject, source []byte, edits []produce.Edit, halving []int) (notes []produce.Note, err error) {
	note := func(starts []int, reason string) {
		line, passed := 1, 0
		for _, start := range starts {
			line += bytes.Count(source[passed:start], []byte("\n"))
			passed = start
			if _, edited := slices.BinarySearchFunc(edits, start, func(e produce.Edit, start int) int { return e.Start - start }); !edited {
				notes = append(notes, produce.Note{Line: line, Kind: "UNKNOWN_ENCODING", Reason: "the file is not UTF-8, and " + reason})
			}
		}
	}
	note(halving, "the match may start or end inside a character of two bytes")
	var starts []int
	s.straysPart = true
	if s.metStray {
		others, err := p.edits(ctx, s, source)
		if err != nil {
			return nil, err
		}
		for _, other := range others {
			starts = append(starts, other.Start)
		}
		note(starts, "a byte beside the match may be a letter")
	}
	starts = nil
	if p.foreign != nil {
		matches, err := p.foreign.matches(ctx, s, p.word)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			starts = append(starts, s.inSource(match[0]))
		}
		note(starts, "may have the text here in another encoding")
	}
	return notes, nil
}

// searchUTF16 searches the file's text, and returns edits of its bytes.
func (p *pattern) searchUTF16(ctx context.Context, file *produce.File, text []byte) ([]produce.Edit, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, nil // other data that starts with these two bytes
	}
	edits, err := p.edits(ctx, p.subject(text), text)
	if !utf8.Valid(text) {
		file.Obstacle = errors.New("the file starts like UTF-16, but is not valid UTF-16")
	}
	passed, offset := 0, 2
	advance := func(pos int) int {
		for _, r := range string(text[passed:pos]) {
			offset += 2 * utf16.RuneLen(r)
		}
		passed = pos
		return min(offset, len(file.Data))
	}
	order := input.UTF16Order(file.Data).(binary.AppendByteOrder)
	for i, edit := range edits {
		var encoded []byte
		for _, unit := range utf16.Encode([]rune(edit.Text)) {
			encoded = order.AppendUint16(encoded, unit)
		}
		edits[i] = produce.Edit{Start: advance(edit.Start), End: advance(edit.End), Text: string(encoded)}
	}
	return edits, err
}
