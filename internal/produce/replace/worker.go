package replace

import (
	"context"
	"encoding/hex"
	"errors"

	"wvbatch/internal/digest"
	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// outcome is what searching one file gave.
type outcome struct {
	changes []produce.Change
	doubts  []produce.Note
	size    produce.Size
	// isPutOff says that its changes were only counted.
	isPutOff bool
}

// worker searches files one after another. Those with a match wait in a queue,
// which hashes many at once.
type worker struct {
	pattern *pattern
	tree    *produce.Tree
	draft   *produce.Draft
	hashing *digest.Queue[match]
	buffers [][]byte // that no waiting file uses
}

// match is a file that waits for its hash.
type match struct {
	file  *produce.File
	edits []produce.Edit
	into  *outcome
}

func newWorker(p *pattern, tree *produce.Tree, draft *produce.Draft) *worker {
	w := &worker{pattern: p, tree: tree, draft: draft}
	w.hashing = digest.NewQueue(w.seal)
	return w
}

// search fills in an outcome, at the latest when the queue is flushed.
// It builds the file's edits only if isWanted says so.
func (w *worker) search(ctx context.Context, path string, into *outcome, isWanted func(produce.Size) bool) {
	if len(w.buffers) == 0 {
		// Room for most source files, so that it seldom grows. Untouched pages cost nothing.
		w.buffers = append(w.buffers, make([]byte, 0, 256<<10))
	}
	last := len(w.buffers) - 1
	file, err := w.tree.ReadText(w.buffers[last], path)
	if err != nil {
		if !produce.NotText(err) {
			into.doubts = []produce.Note{produce.NotSearched(path, err)}
		}
		return
	}
	w.buffers[last] = file.Data
	bounded := w.patternFor(file)
	found, err := bounded.search(ctx, file)
	into.doubts = found.doubts
	switch {
	case errors.Is(err, errTooManyEdits):
		into.size = produce.Size{Operations: 1, Edits: bounded.mostEdits + 1}
	case err != nil || len(found.edits) == 0:
		return
	default:
		into.size = w.draft.SizeOf(file, found.edits)
	}
	into.isPutOff = !isWanted(into.size) || err != nil
	if into.isPutOff {
		return
	}
	w.buffers = w.buffers[:last]
	// A queue full of large files would take too much memory.
	if m := (match{file, found.edits, into}); len(file.Data) > largeFile {
		w.seal(m, digest.Sum(file.Data))
	} else {
		w.hashing.Add(file.Data, m)
	}
}

const largeFile = 1 << 20

// patternFor gives up on a large file once that has too many edits. In a file that may be set
// aside, or is in another encoding, only the whole search tells how many count.
func (w *worker) patternFor(file *produce.File) *pattern {
	if len(file.Data) <= largeFile || !file.IsUTF8() || !w.draft.CanEdit(file) {
		return w.pattern
	}
	bounded := *w.pattern
	bounded.mostEdits = w.draft.Limit(plan.MaxFileEdits)
	return &bounded
}

func (w *worker) seal(m match, sum [digest.Size]byte) {
	m.file.SHA256 = hex.EncodeToString(sum[:])
	m.into.changes = []produce.Change{w.draft.Seal(m.file, m.edits)}
	w.buffers = append(w.buffers, m.file.Data)
}
