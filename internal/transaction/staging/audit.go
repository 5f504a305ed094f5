package staging

import (
	"context"
	"io"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/secret/audit"
)

type baseKey struct{}

// RefusingSecrets returns a context in which a plan fails if it writes a secret
// that neither its sources nor the base have. A program that uses the library has
// secrets of its own to manage, so this is for the command alone.
func RefusingSecrets(ctx context.Context, base audit.Base) context.Context {
	return context.WithValue(ctx, baseKey{}, base)
}

func (r *run) startAudit(ctx context.Context) {
	if base, isWanted := ctx.Value(baseKey{}).(audit.Base); isWanted {
		r.audit = audit.New()
		r.base = base
	}
}

func (w *worker) auditOutput(p *pending) error {
	if w.audit == nil || p.Output == nil {
		return nil
	}
	contents := w.audit.File(w.plan.Slots[p.output.Slot].Path)
	if p.sameBytes {
		return nil
	}
	return p.output.CopyTo(contents)
}

// writeSources reads the plan's sources again, which is rarely needed.
func (r *run) writeSources(w io.Writer) error {
	cursor := r.root.Cursor()
	defer cursor.Close()
	for _, slot := range r.plan.Slots {
		if slot.Reader < 0 {
			continue
		}
		_, _ = io.WriteString(w, "\n"+slot.Path+"\n") // an audit takes all
		info, err := cursor.Stat(slot.Path)
		if err == nil {
			dir, name, _ := cursor.Parent(slot.Path) // still open from the Stat
			_, err = tree.Copy(w, dir, name, info)
		}
		if err != nil {
			return unreadable(slot.Path, err)
		}
	}
	return nil
}
