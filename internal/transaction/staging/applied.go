package staging

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"unicode/utf8"

	"wvbatch/internal/digest"
	"wvbatch/internal/fs/pool"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/text/textedit"
	"wvbatch/plan"
)

var errNotApplied = errors.New("the plan's result is not there")

// Stale reports whether an error of [Stager.Run] is one that the plan's own
// result, or a later plan's, can cause.
func Stale(err error) bool {
	codes := []plan.Code{plan.ErrSourceHashMismatch, plan.ErrPathMissing, plan.ErrPathExists, plan.ErrNotRegularFile, plan.ErrSymlinkNotAllowed}
	return slices.ContainsFunc(codes, func(code plan.Code) bool { return errors.Is(err, code) })
}

// Applied reports whether the root's content proves that the plan's whole
// result is there: taking the edits back from each file must give the plan's
// hash. Absence alone proves nothing, so a plan of deletes is never proved.
func (s *Stager) Applied(ctx context.Context, p *decode.Plan, root tree.View) bool {
	written := map[string]bool{}
	directories := map[string]bool{}
	for _, slot := range p.Slots {
		if slot.Writer >= 0 && !p.Portable {
			written[slot.Path] = true
			tree.AddParents(directories, slot.Path)
		}
	}
	if !slices.ContainsFunc(p.Slots, func(slot decode.Slot) bool { return slot.Writer >= 0 }) {
		return false
	}
	r := s.newRun(p, root)
	return s.workers.Run(ctx, len(p.Slots), func(loop *pool.Loop) error {
		w := r.newWorker(ctx, nil, loop.Stop)
		defer w.close()
		for i := range loop.Items {
			slot := p.Slots[i]
			if slot.Writer >= 0 && w.holdsResult(slot) {
				continue
			}
			_, err := w.cursor.Stat(slot.Path)
			obstacle, blocked := errors.AsType[*tree.Obstacle](err)
			if slot.Writer >= 0 || !tree.Absent(err) && !directories[slot.Path] && (!blocked || !written[obstacle.Path]) {
				return errNotApplied
			}
		}
		return nil
	}) == nil
}

func (w *worker) holdsResult(slot decode.Slot) bool {
	op := &w.plan.Operations[slot.Writer]
	info, err := w.cursor.Stat(slot.Path)
	if err != nil || info.Size > max(w.Limits.Get(plan.MaxFileOutputBytes), w.Limits.Get(plan.MaxFileSourceBytes)) ||
		op.Symlink != (info.Mode&fs.ModeSymlink != 0) {
		return false
	}
	namesMode := op.SetsMode || op.Kind == plan.KindCreate && !op.Symlink && runtime.GOOS != "windows"
	if namesMode && op.Executable != (info.Mode&0o100 != 0) {
		return false
	}
	dir, name, _ := w.cursor.Parent(slot.Path) // still open from the Stat
	if op.Edits == 0 {
		return w.isResult(slot.Writer, Contents{Size: info.Size, stream: func(to io.Writer) error {
			_, err := tree.Copy(to, dir, name, info)
			return err
		}})
	}
	done, err := w.reserve(2 * (info.Size + op.Size()))
	if err != nil {
		return false
	}
	defer done()
	buffer := borrow(info.Size)
	defer recycle(buffer)
	data, err := tree.Read(dir, name, info, *buffer)
	return err == nil && w.isResult(slot.Writer, inMemory(data))
}

// isResult reports whether an operation writes these contents. They must be in
// memory if it has edits.
func (w *worker) isResult(index int, found Contents) bool {
	op := &w.plan.Operations[index]
	if op.Edits == 0 {
		want := op.Hash
		if op.Kind == plan.KindCreate || op.Replaces {
			contents, size, err := w.plan.Contents(index)
			if err != nil || size != found.Size {
				return false
			}
			want, err = hashOf(func(to io.Writer) error { _, err := io.Copy(to, contents); return err })
			if err != nil {
				return false
			}
		}
		hash, err := hashOf(found.CopyTo)
		return err == nil && hash == want
	}
	text, err := w.text.Read(w.plan, index)
	if err != nil {
		return false
	}
	buffer := borrow(found.Size)
	defer recycle(buffer)
	var source []byte
	var ok bool
	if len(text.ByteEdits) > 0 {
		source, ok = textedit.RevertBytes(*buffer, found.data, text.ByteEdits)
	} else if utf8.Valid(found.data) {
		source, ok = textedit.Revert(*buffer, found.data, text.Edits)
	}
	return ok && digest.Sum(source) == op.Hash
}
