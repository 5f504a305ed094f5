package lsp

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"wvbatch/internal/produce"
)

// Net is what a WorkspaceEdit comes to, once all its steps are taken.
type Net struct {
	// Edits has the sorted edits of each file that goes on existing. They may be
	// changed before AddTo.
	Edits map[*produce.File][]produce.Edit

	moves            map[*produce.File]string // where the files of Edits go
	others           []produce.Change         // the creations and deletions
	refusals, doubts []produce.Note
}

// AddTo adds the changes to a draft. Leaving one out is a refusal.
func (n *Net) AddTo(draft *produce.Draft) {
	for _, note := range n.refusals {
		draft.Refuse(note)
	}
	for _, note := range n.doubts {
		draft.Doubt(note)
	}
	changes := slices.Clone(n.others)
	for _, file := range ByPath(n.Edits) {
		changes = append(changes, produce.Move(file, cmp.Or(n.moves[file], file.Path), n.Edits[file]...))
	}
	draft.AddDifference(changes)
}

// ByPath returns the files that are a map's keys, in order.
func ByPath[V any](files map[*produce.File]V) []*produce.File {
	return slices.SortedFunc(maps.Keys(files), func(a, b *produce.File) int { return cmp.Compare(a.Path, b.Path) })
}

func (n *Net) refuseUnreadable(doc *document) {
	n.refusals = append(n.refusals, produce.Note{Path: doc.source.Path, Reason: doc.source.Obstacle.Error()})
}

// collect fills in how the workspace differs from the tree.
func (n *Net) collect(w *workspace) {
	n.Edits = map[*produce.File][]produce.Edit{}
	n.moves = map[*produce.File]string{}
	ends := map[*document]string{}
	for path, doc := range w.after {
		ends[doc] = path
		if doc != nil {
			doc.flush()
		}
	}
	for _, path := range slices.Sorted(maps.Keys(w.after)) {
		old := w.before[path]
		to, survives := ends[old]
		if old != nil && old.unreadable && to != path {
			n.refuseUnreadable(old)
		}
		if old != nil && survives {
			n.Edits[old.source] = old.netEdits()
			n.moves[old.source] = to
		} else if old != nil {
			n.others = append(n.others, produce.Delete(old.source))
		}
		if now := w.after[path]; now != nil && now.source == nil {
			// A file that is written over keeps its mode.
			executable := old != nil && !survives && old.source.Executable
			n.others = append(n.others, produce.Create(path, string(now.text), executable))
		}
	}
}

// netEdits returns the edits that turn the source into the text.
func (d *document) netEdits() []produce.Edit {
	var edits []produce.Edit
	var inSource, inText int
	for _, s := range append(slices.Clip(d.kept), stretch{len(d.source.Data), len(d.text), 0}) {
		switch before, after := d.source.Data[inSource:s.inSource], d.text[inText:s.inText]; {
		case bytes.Equal(before, after):
		case bytes.ContainsAny(before, "\r\n"): // some servers replace the whole file
			edits = append(edits, produce.Compare(inSource, string(before), string(after))...)
		default:
			edits = append(edits, produce.Edit{Start: inSource, End: s.inSource, Text: string(after)})
		}
		inSource, inText = s.inSource+s.size, s.inText+s.size
	}
	return edits
}
