package rename

import (
	"slices"
	"sort"

	"wvbatch/internal/produce"
)

// edits holds the edits of some files.
type edits map[*produce.File][]produce.Edit

func (e edits) starts() map[*produce.File][]int {
	starts := map[*produce.File][]int{}
	for file, list := range e {
		for _, edit := range list {
			starts[file] = append(starts[file], edit.Start)
		}
	}
	return starts
}

// editsOf returns the edits of the tasks that a function picks.
func editsOf(tasks []*task, picks func(*task) bool) (sets []edits) {
	sawRewriter := false // its tasks share one set
	for _, t := range tasks {
		if picks(t) && (t.rewriter == nil || !sawRewriter) {
			sets = append(sets, t.edits)
			sawRewriter = sawRewriter || t.rewriter != nil
		}
	}
	return sets
}

// revision is a file as some edits leave it.
type revision struct {
	source *produce.File
	text   []byte
	edits  []produce.Edit // sorted
	starts []int          // of each edit's text in text
}

// revise joins sets of edits. It leaves out a file in which two conflict, which
// the draft has refused, and reports whether there was none.
func revise(sets ...edits) (revisions map[*produce.File]*revision, whole bool) {
	all := edits{}
	for _, set := range sets {
		for file, list := range set {
			all[file] = append(all[file], list...)
		}
	}
	revisions = map[*produce.File]*revision{}
	whole = true
	for file, list := range all {
		slices.SortStableFunc(list, produce.CompareRanges)
		r := &revision{source: file, edits: slices.Compact(list)}
		done := 0
		for _, edit := range r.edits {
			if edit.Start < done {
				r, whole = nil, false
				break
			}
			r.text = append(r.text, file.Data[done:edit.Start]...)
			r.starts = append(r.starts, len(r.text))
			r.text = append(r.text, edit.Text...)
			done = edit.End
		}
		if r != nil && len(r.edits) > 0 {
			r.text = append(r.text, file.Data[done:]...)
			revisions[file] = r
		}
	}
	return revisions, whole
}

// origin returns where the word at an offset of the text was in the source, and
// whether an edit has written it.
func (r *revision) origin(offset int) (at place, written bool) {
	end := wordEnd(r.text, offset)
	i := sort.Search(len(r.edits), func(i int) bool { return r.starts[i]+len(r.edits[i].Text) >= offset })
	if i == len(r.edits) {
		return place{r.source, offset + len(r.source.Data) - len(r.text)}, false
	}
	edit := r.edits[i]
	if r.starts[i] >= offset { // the word starts in text that was kept
		return place{r.source, edit.Start - (r.starts[i] - offset)}, r.starts[i] <= end
	}
	return place{r.source, wordStart(r.source.Data, edit.Start)}, true
}
