package staging

import (
	"context"
	"math/bits"
	"sync"

	"wvbatch/internal/digest"
	"wvbatch/internal/fs/pool"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/planformat/decode"
	"wvbatch/plan"
)

// worker is one goroutine's part of a run. It makes an operation's output before
// the source's hash is known, so that many files can be hashed at once, and hands
// the operation to the sink when both hashes are there.
type worker struct {
	*run
	ctx    context.Context
	sink   Sink
	stop   func()
	failed bool

	cursor      *tree.ViewCursor
	directories map[string]vfs.Info // those found writable
	text        *decode.Reader
	hashes      *digest.Queue[awaited]
	held        int64 // bytes that wait for their hashes
}

// pending is an operation on its way to the sink.
type pending struct {
	Step
	slot       int // where its result is noted
	source     Source
	output     Output
	sourceHash [digest.Size]byte
	outputHash [digest.Size]byte
	sameBytes  bool // the output has the source's contents
	awaited    int
	buffers    [2]*[]byte
	held       int64
}

// awaited is a hash that a pending operation waits for.
type awaited struct {
	*pending
	hash *[digest.Size]byte
}

var readers = sync.Pool{New: func() any { return new(decode.Reader) }}

func (r *run) newWorker(ctx context.Context, sink Sink, stop func()) *worker {
	w := &worker{run: r, ctx: ctx, sink: sink, stop: stop, cursor: r.root.Cursor(), directories: map[string]vfs.Info{}, text: readers.Get().(*decode.Reader)}
	w.hashes = digest.NewQueue(func(a awaited, hash [digest.Size]byte) {
		*a.hash = hash
		w.arrived(a.pending)
	})
	return w
}

func (w *worker) close() {
	w.cursor.Close()
	w.text.Forget()
	readers.Put(w.text)
}

func (w *worker) fail(slot int, err error) {
	if err != nil && w.slots[slot].err == nil {
		w.slots[slot].err, w.failed = err, true
		w.stop()
	}
}

// submit delivers an operation as soon as its hashes are known.
func (w *worker) submit(p *pending) {
	p.awaited = 1 // until all are queued
	queue := func(contents Contents, hash *[digest.Size]byte) {
		if contents.stream == nil {
			p.awaited++
			p.held += contents.Size
			w.held += contents.Size
			w.hashes.Add(contents.data, awaited{p, hash})
		}
	}
	if p.Source != nil {
		queue(p.source.Contents, &p.sourceHash)
	}
	if p.Output != nil && !p.sameBytes {
		queue(p.output.Contents, &p.outputHash)
	}
	w.arrived(p)
	if w.held > 2*pool.SmallFile {
		w.hashes.Flush()
	}
}

func (w *worker) arrived(p *pending) {
	p.awaited--
	if p.awaited == 0 {
		w.fail(p.slot, w.deliver(p))
		w.held -= p.held
		for _, buffer := range p.buffers {
			recycle(buffer)
		}
	}
}

func (w *worker) deliver(p *pending) error {
	op := &w.plan.Operations[p.Operation]
	slot := &w.slots[p.slot]
	if p.Source != nil && p.sourceHash != op.Hash {
		return w.stale(p)
	}
	if err := w.auditOutput(p); err != nil {
		return err
	}
	if err := w.sink.Take(&p.Step); err != nil {
		return err
	}
	var read, written int64
	if source := p.Source; source != nil {
		read = source.Size
		w.files[source.Slot].Before = &tree.State{SHA256: op.Hash, Size: source.Size, Mode: tree.ModeOf(source.Info)}
	}
	if output := p.Output; output != nil {
		written = output.Size
		if p.sameBytes {
			p.outputHash = op.Hash
		}
		w.files[output.Slot].After = &tree.State{SHA256: p.outputHash, Size: output.Size, Mode: output.Mode}
	}
	if op.Symlink {
		w.noteLinks(p)
	}
	slot.read += read
	slot.written += written
	if w.read.Add(read) > min(w.Limits.Get(plan.MaxPlanSourceBytes), w.Limits.Get(plan.MaxBackupBytes)) || w.written.Add(written) > w.Limits.Get(plan.MaxPlanOutputBytes) {
		w.stop()
	}
	return nil
}

func (w *worker) noteLinks(p *pending) {
	w.linksMu.Lock()
	defer w.linksMu.Unlock()
	note := func(slot int, change func(*linkTargets)) {
		targets := w.links[slot]
		change(&targets)
		w.links[slot] = targets
	}
	if p.Source != nil {
		note(p.source.Slot, func(t *linkTargets) { t.before = string(p.source.data) })
	}
	if p.Output != nil {
		note(p.output.Slot, func(t *linkTargets) { t.after = string(p.output.data) })
	}
}

// reserve waits until the worker may hold size bytes. For a large file, done
// delivers it before giving the room back.
func (w *worker) reserve(size int64) (done func(), err error) {
	if size <= pool.SmallFile {
		return func() {}, nil
	}
	release, err := w.budget.Take(w.ctx, size)
	return func() {
		w.hashes.Flush()
		w.text = new(decode.Reader)
		release()
	}, err
}

// Buffers are kept by the power of two that they hold, since a fresh page costs
// more than filling it.
var buffers [23]sync.Pool

func borrow(size int64) *[]byte {
	class := max(12, bits.Len64(uint64(size)))
	if class >= len(buffers) {
		return new(pool.Buffer(size + 1))
	}
	if buffer, ok := buffers[class].Get().(*[]byte); ok {
		return buffer
	}
	return new(make([]byte, 0, 1<<class))
}

func recycle(buffer *[]byte) {
	if buffer == nil {
		return
	}
	if class := bits.Len(uint(cap(*buffer))) - 1; class < len(buffers) {
		buffers[class].Put(buffer)
	}
}
