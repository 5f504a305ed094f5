package unidiff

import (
	"bufio"
	"io"
	"strings"

	"wvbatch/internal/text/diff"
)

// Series joins the patches of successive plans into one that git apply gets
// right, in which each file has a single entry: from the tree as it is to what
// the last plan leaves. The zero Series is empty.
type Series struct {
	files  []*history
	byPath map[string]*history // by where the latest plan left the file
}

// history holds the entries that touch one file, under whatever names.
type history struct{ entries []*entry }

// AddPatch takes the patch of the next plan.
func (s *Series) AddPatch(p Patch) {
	if s.byPath == nil {
		s.byPath = map[string]*history{}
	}
	// A plan's operations are simultaneous: all sources go before any result comes.
	touched := make([]*history, len(p))
	for i, e := range p {
		file := s.byPath[e.oldPath]
		if file == nil {
			file = &history{}
			s.files = append(s.files, file)
		}
		delete(s.byPath, e.oldPath)
		file.entries = append(file.entries, e)
		touched[i] = file
	}
	for i, e := range p {
		if e.newPath != "" {
			s.byPath[e.newPath] = touched[i]
		}
	}
}

// Flush writes the joined patch, in the form of [Patch.Bytes].
func (s *Series) Flush(w io.Writer) error {
	var joined Patch
	for _, file := range s.files {
		if e := file.net(); e.oldPath+e.newPath != "" && !e.idle() {
			joined = append(joined, e)
		}
	}
	out := bufio.NewWriterSize(w, 64<<10)
	for _, e := range joined.ordered() {
		_, _ = out.Write(e.appendTo(out.AvailableBuffer(), false)) // Flush returns the first error
	}
	return out.Flush()
}

// net returns the one entry that does what all of the file's do.
func (h *history) net() *entry {
	first := h.entries[0]
	last := h.entries[len(h.entries)-1]
	if first == last {
		return first
	}
	ends := header{first.oldPath, last.newPath, first.oldMode, last.newMode}
	var contents sketch
	var original *blob // known from the first binary change on, as the contents then are
	for _, e := range h.entries {
		if e.binary == nil || e.hunks != nil {
			contents.apply(e.hunks)
			continue
		}
		if original == nil {
			original = &e.binary.old
			if !original.dropped {
				original = &blob{data: contents.originalOf(original.data)}
			}
		}
		contents = sketchOf(string(e.binary.new.data))
	}
	after, changes := contents.changes()
	if original != nil {
		return compare(ends, *original, blob{data: []byte(strings.Join(after, ""))})
	}
	return &entry{header: ends, hunks: diff.Hunks(contents.original, after, changes)}
}
