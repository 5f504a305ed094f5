package stage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"unicode/utf8"

	sha256 "github.com/minio/sha256-simd"

	"wvbatch/internal/decode"
	"wvbatch/internal/limittext"
	"wvbatch/internal/portable"
	"wvbatch/internal/textedit"
	"wvbatch/internal/tree"
	"wvbatch/internal/vfs"
	"wvbatch/plan"
)

// slot checks one path, and carries out the operation that reads or creates it.
func (r *run) slot(ctx context.Context, w *worker, i int) error {
	slot := r.Plan.Slots[i]
	if slot.Reader >= 0 {
		return r.transform(ctx, w, i)
	}
	parent, err := r.checkVacant(w, i)
	if op := &r.Plan.Operations[slot.Writer]; err == nil && op.Kind == plan.KindCreate {
		return r.create(ctx, w, i, parent)
	}
	return err
}

// checkVacant returns the deepest directory that exists above a new file.
func (r *run) checkVacant(w *worker, i int) (vfs.Dir, error) {
	path := r.Plan.Slots[i].Path
	parent, name := portable.Split(path)
	dir, reached, err := w.cursor.Deepest(parent)
	r.outcomes[i].existing = len(reached)
	if err == nil {
		var info vfs.Info
		if info, err = dir.Stat(name); err == nil {
			return nil, occupied(path, info)
		}
	} else if errors.Is(err, fs.ErrNotExist) {
		err = checkNewNames(dir, path[len(reached):])
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, unreachable(path, plan.ErrPathExists, err)
	}
	return dir, w.checkWritable(dir, reached, path)
}

func (w *worker) checkWritable(dir vfs.Dir, dirPath, path string) error {
	if w.writable[dirPath] {
		return nil
	}
	if err := dir.Writable(); err != nil {
		return unwritable(path, dirPath, err)
	}
	w.writable[dirPath] = true
	return nil
}

func (r *run) create(ctx context.Context, w *worker, i int, parent vfs.Dir) error {
	index := r.Plan.Slots[i].Writer
	op := &r.Plan.Operations[index]
	done, err := w.reserve(ctx, r.Budget, 2*op.Size())
	if err != nil {
		return err
	}
	defer done()
	text, err := w.text.Read(r.Plan, index)
	if err != nil {
		return unreadable(op.To, err)
	}
	if err := r.checkOutputSize(op.To, int64(len(text.Contents))); err != nil {
		return err
	}
	output := &Output{Slot: i, Data: text.Contents, Mode: 0o644}
	if op.Executable {
		output.Mode = 0o755
	}
	// The file is made elsewhere, so it does not inherit this group by itself.
	info, err := parent.Stat(".")
	if err != nil {
		return unreadable(op.To, err)
	}
	if info.Mode&fs.ModeSetgid != 0 {
		output.Owner = &vfs.Owner{UID: -1, GID: info.Owner.GID}
	}
	return r.deliver(i, &Step{Operation: index, Output: output}, sha256.Sum256(output.Data))
}

// transform reads a source, and makes the output of a modify or rename.
func (r *run) transform(ctx context.Context, w *worker, i int) error {
	index := r.Plan.Slots[i].Reader
	op := &r.Plan.Operations[index]
	source, err := r.checkSource(w, i)
	if err != nil {
		return err
	}
	done, err := w.reserve(ctx, r.Budget, 2*(source.Info.Size+op.Size()))
	if err != nil {
		return err
	}
	defer done()
	if source.Data, err = tree.Read(source.Dir, source.Name, source.Info, w.source); err != nil {
		return unreadable(op.From, err)
	}
	w.source = source.Data
	hash := sha256.Sum256(source.Data)
	if hash != op.Hash {
		return stale(op, source.Data, hash, op.Kind == plan.KindModify && w.isResult(r.Plan, index, source.Data))
	}
	r.files[i].Before = &tree.State{SHA256: hash, Size: source.Info.Size, Mode: source.Info.Permissions()}
	r.outcomes[i].read = source.Info.Size

	step := &Step{Operation: index, Source: source}
	if op.To != "" {
		step.Output = &Output{Slot: r.targets[index], Data: source.Data, Mode: source.Info.Permissions(), Owner: &source.Info.Owner}
	}
	if op.Edits > 0 {
		if step.Output.Data, err = r.edit(w, index, source.Data); err != nil {
			return err
		}
		hash = sha256.Sum256(step.Output.Data)
	}
	return r.deliver(i, step, hash)
}

func (r *run) checkSource(w *worker, i int) (*Source, error) {
	path := r.Plan.Slots[i].Path
	dir, name, err := w.cursor.Parent(path)
	var info vfs.Info
	if err == nil {
		info, err = dir.Stat(name)
	}
	if err != nil {
		return nil, unreachable(path, plan.ErrPathMissing, err)
	}
	if err := r.refuseSource(path, info); err != nil {
		return nil, err
	}
	parent, _ := portable.Split(path)
	return &Source{Slot: i, Dir: dir, Name: name, Info: info}, w.checkWritable(dir, parent, path)
}

func (r *run) edit(w *worker, index int, source []byte) ([]byte, error) {
	path := r.Plan.Operations[index].From
	if !utf8.Valid(source) {
		return nil, notText(path, source)
	}
	text, err := w.text.Read(r.Plan, index)
	if err != nil {
		return nil, unreadable(path, err)
	}
	size := int64(len(source)) + textedit.Growth(text.Edits)
	if err := r.checkOutputSize(path, size); err != nil {
		return nil, err
	}
	output, rejection := textedit.Apply(slices.Grow(w.output[:0], int(max(size, 0))), source, text.Edits)
	if rejection != nil {
		return nil, &plan.Error{
			Code: plan.ErrEditRejected, Reason: rejection.Reason, EditIndex: &rejection.Index,
			Message: fmt.Sprintf("in %q, edit %d %s; the file is the one that the plan names, so check how its producer counts lines and UTF-16 units",
				path, rejection.Index, rejection.Message),
		}
	}
	w.output = output
	return output, nil
}

func (r *run) checkOutputSize(path string, size int64) error {
	if size > r.Limits.Get(plan.MaxFileOutputBytes) {
		return refuse(plan.ErrTransactionTooLarge, "%q would have %d bytes; %s", path, size, limittext.Explain(*r.Limits, plan.MaxFileOutputBytes))
	}
	return nil
}

func (r *run) deliver(i int, step *Step, outputHash [sha256.Size]byte) error {
	if err := r.sink(step); err != nil {
		return err
	}
	if output := step.Output; output != nil {
		r.outcomes[i].written = int64(len(output.Data))
		r.files[output.Slot].After = &tree.State{SHA256: outputHash, Size: int64(len(output.Data)), Mode: output.Mode}
	}
	return nil
}

// isResult reports whether an operation writes data.
func (w *worker) isResult(p *decode.Plan, index int, data []byte) bool {
	op := &p.Operations[index]
	text, err := w.text.Read(p, index)
	switch {
	case err != nil:
		return false
	case op.Kind == plan.KindCreate:
		return slices.Equal(data, text.Contents)
	case op.Edits == 0:
		return sha256.Sum256(data) == op.Hash
	case !utf8.Valid(data):
		return false
	}
	source, ok := textedit.Revert(w.output[:0], data, text.Edits)
	if ok {
		w.output = source
	}
	return ok && sha256.Sum256(source) == op.Hash
}
