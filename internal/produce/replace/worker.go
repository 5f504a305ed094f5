package replace

import (
	"context"
	"encoding/hex"
	"errors"

	"wvbatch/internal/digest"
	"wvbatch/internal/produce"
)

// outcome is what searching one file gave.
type outcome struct {
	changes []produce.Change
	doubts  []produce.Note
	// isPutOff says that its changes were only counted.
	isPutOff        bool
	hasTooManyEdits bool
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
// With a tally it may only count the file's edits.
func (w *worker) search(ctx context.Context, path string, into *outcome, counting *tally) {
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
	found, err := w.pattern.search(ctx, file)
	into.doubts, into.hasTooManyEdits = found.doubts, errors.Is(err, errTooManyEdits)
	if err != nil || len(found.edits) == 0 {
		return
	}
	if into.isPutOff = counting != nil && !counting.add(file, found.edits); into.isPutOff {
		return
	}
	w.buffers = w.buffers[:last]
	// A queue full of large files would take too much memory.
	const largest = 1 << 20
	if m := (match{file, found.edits, into}); len(file.Data) > largest {
		w.seal(m, digest.Sum(file.Data))
	} else {
		w.hashing.Add(file.Data, m)
	}
}

func (w *worker) seal(m match, sum [digest.Size]byte) {
	m.file.SHA256 = hex.EncodeToString(sum[:])
	m.into.changes = []produce.Change{w.draft.Seal(m.file, m.edits)}
	w.buffers = append(w.buffers, m.file.Data)
}
