package staging

import (
	"io"
	"io/fs"
	"unicode/utf8"

	"wvbatch/internal/digest"
	"wvbatch/internal/fs/pool"
	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/text/textedit"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// stage checks one path, and carries out the operations that read or create it.
func (w *worker) stage(i int) {
	slot := w.plan.Slots[i]
	err := w.checkSystem(slot)
	if err == nil && slot.Reader >= 0 {
		err = w.transform(i)
	} else if err == nil {
		err = w.checkVacant(i)
	}
	if err == nil && slot.Writer >= 0 && w.plan.Operations[slot.Writer].Kind == plan.KindCreate {
		err = w.create(i)
	}
	w.fail(i, err)
}

func (w *worker) create(i int) error {
	p := &pending{slot: i}
	p.Operation, p.Output = w.plan.Slots[i].Writer, &p.output
	op := &w.plan.Operations[p.Operation]
	p.output = Output{Slot: i, Mode: 0o644}
	switch {
	case op.Symlink:
		p.output.Mode = tree.LinkMode
	case op.Executable:
		p.output.Mode = 0o755
	}
	parent, _ := portable.Split(op.To)
	if w.plan.Slots[i].Reader < 0 {
		parent = parent[:w.slots[i].existing]
	}
	// The file is made elsewhere, so it does not inherit this group by itself.
	if dir := w.directories[parent]; dir.Mode&fs.ModeSetgid != 0 {
		p.output.Owner = &vfs.Owner{UID: -1, GID: dir.Owner.GID}
	}
	if err := w.takeContents(p); err != nil {
		return err
	}
	w.submit(p)
	return nil
}

// transform reads a source, and makes the output of a modify or rename.
func (w *worker) transform(i int) error {
	p := &pending{slot: i}
	p.Operation = w.plan.Slots[i].Reader
	p.Source = &p.source
	p.source.Slot = i
	op := &w.plan.Operations[p.Operation]
	dir, name, err := w.checkSource(op, &p.source.Info)
	if err != nil {
		return err
	}
	info := &p.source.Info
	if op.Edits == 0 && info.Size > pool.SmallFile {
		p.source.Attributes, err = dir.Attributes(name)
		if err == nil {
			err = w.streamSource(p)
		}
	} else {
		if op.Edits > 0 {
			done, err := w.reserve(2 * (info.Size + op.Size()))
			if err != nil {
				return err
			}
			defer done()
		}
		p.buffers[0] = borrow(info.Size)
		var data []byte
		data, p.source.Attributes, err = tree.ReadWithAttributes(dir, name, *info, *p.buffers[0])
		p.source.Contents = inMemory(data)
	}
	if err != nil {
		return unreadable(op.From, err)
	}
	if op.To != "" {
		p.Output = &p.output
		p.output = Output{Slot: w.targets[p.Operation], Mode: outputMode(op, *info), Owner: &info.Owner}
		if err := w.makeOutput(p); err != nil {
			// The likelier cause is that this is another file.
			if p.source.stream == nil {
				p.sourceHash = digest.Sum(p.source.data)
			}
			if p.sourceHash != op.Hash {
				return w.stale(p)
			}
			return err
		}
	}
	w.submit(p)
	return nil
}

// outputMode lets whoever may read an executable file run it.
func outputMode(op *decode.Operation, source vfs.Info) fs.FileMode {
	switch mode := tree.ModeOf(source); {
	case !op.SetsMode:
		return mode
	case op.Executable:
		return mode | mode&0o044>>2 | 0o100
	default:
		return mode &^ 0o111
	}
}

func (w *worker) makeOutput(p *pending) error {
	op := &w.plan.Operations[p.Operation]
	if op.SetsMode && op.Executable == (p.source.Info.Mode&0o100 != 0) {
		return otherMode(op)
	}
	if op.Replaces {
		return w.takeContents(p)
	}
	p.sameBytes = op.Edits == 0
	if p.sameBytes {
		p.output.Contents = p.source.Contents
		return nil
	}
	text, err := w.text.Read(w.plan, p.Operation)
	if err != nil {
		return unreadable(op.From, err)
	}
	if len(text.Edits) > 0 && !utf8.Valid(p.source.data) {
		return notText(op.From, p.source.data)
	}
	size := p.source.Size + textedit.Growth(text.Edits) + textedit.ByteGrowth(text.ByteEdits)
	if err := w.checkOutputSize(op.From, size); err != nil {
		return err
	}
	p.buffers[1] = borrow(max(size, 0))
	output, err := edit(*p.buffers[1], p.source.data, op.From, text)
	p.output.Contents = inMemory(output)
	return err
}

func edit(out, source []byte, path string, text decode.Text) ([]byte, error) {
	var rejection *textedit.Rejection
	if len(text.ByteEdits) > 0 {
		out, rejection = textedit.ApplyBytes(out, source, text.ByteEdits)
	} else {
		out, rejection = textedit.Apply(out, source, text.Edits)
	}
	if rejection != nil {
		return nil, rejected(path, rejection)
	}
	return out, nil
}

// Redo makes again the output of an operation with edits that was staged before.
func Redo(p *decode.Plan, operation int, source []byte) ([]byte, error) {
	op := &p.Operations[operation]
	if digest.Sum(source) != op.Hash {
		return nil, tree.ErrChanged
	}
	text, err := new(decode.Reader).Read(p, operation)
	if err != nil {
		return nil, err
	}
	return edit(nil, source, op.From, text)
}

// takeContents makes the output from the whole contents that the plan gives.
func (w *worker) takeContents(p *pending) error {
	path := w.plan.Operations[p.Operation].To
	contents, size, err := w.plan.Contents(p.Operation)
	if err != nil {
		return unreadable(path, err)
	}
	if err := w.checkOutputSize(path, size); err != nil {
		return err
	}
	if size <= pool.SmallFile {
		p.buffers[1] = borrow(size)
		p.output.Contents = inMemory((*p.buffers[1])[:size])
		_, err = io.ReadFull(contents, p.output.data)
	} else {
		p.output.Contents = Contents{Size: size, stream: func(to io.Writer) error {
			contents, _, err := w.plan.Contents(p.Operation)
			if err == nil {
				_, err = io.Copy(to, contents)
			}
			return err
		}}
		p.outputHash, err = hashOf(p.output.stream)
	}
	if err != nil {
		return unreadable(path, err)
	}
	return nil
}

// streamSource hashes a large file now, and again whenever it is copied.
func (w *worker) streamSource(p *pending) (err error) {
	copyTo := func(to io.Writer) error {
		dir, name, err := w.cursor.Parent(w.plan.Slots[p.slot].Path)
		if err == nil {
			_, err = tree.Copy(to, dir, name, p.source.Info)
		}
		return err
	}
	p.source.Contents = Contents{Size: p.source.Info.Size, stream: func(to io.Writer) error {
		hash, err := hashOf(func(hash io.Writer) error { return copyTo(io.MultiWriter(hash, to)) })
		if err == nil && hash != p.sourceHash {
			return tree.ErrChanged
		}
		return err
	}}
	p.sourceHash, err = hashOf(copyTo)
	return err
}

func hashOf(write func(io.Writer) error) ([digest.Size]byte, error) {
	hash := digest.New()
	err := write(hash)
	return [digest.Size]byte(hash.Sum(nil)), err
}

func (r *run) checkOutputSize(path string, size int64) error {
	if size > r.Limits.Get(plan.MaxFileOutputBytes) {
		return refuse(plan.ErrTransactionTooLarge, "%q would have %d bytes; %s", path, size, words.Limit(r.Limits, plan.MaxFileOutputBytes))
	}
	return nil
}
