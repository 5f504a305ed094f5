package scheduler

import (
	"fmt"
	"path"

	"wvbatch/internal/planformat/decode"
	"wvbatch/plan"
)

// madeLinks holds the links that the input's plans have written so far, by their
// paths from the base. The root of a later record may not lead through one: whether
// it is there yet when that root is resolved would be a matter of chance.
type madeLinks map[string]bool

// check is called for all tasks, in order.
func (made madeLinks) check(t *Task) {
	if !t.needsWork() {
		return
	}
	for dir := t.Root; len(made) > 0 && dir != path.Dir(dir); dir = path.Dir(dir) {
		if made[dir] {
			t.Fail(&plan.Error{Code: plan.ErrPathEscape, Phase: plan.PhaseOpen,
				Message: fmt.Sprintf("an earlier plan makes %q a link, and no plan is applied through one; name the directory itself as the root", dir)})
			return
		}
	}
	inner := decode.Open(t.Plan)
	if inner.Portable {
		return // such a plan knows no links
	}
	for _, op := range inner.Operations {
		if op.Symlink && op.From != "" {
			delete(made, path.Join(t.Root, op.From))
		}
	}
	for _, op := range inner.Operations {
		if op.Symlink && op.To != "" {
			made[path.Join(t.Root, op.To)] = true
		}
	}
}
