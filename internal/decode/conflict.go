package decode

import (
	"cmp"
	"slices"
	"strings"

	"wvbatch/internal/portable"
	"wvbatch/plan"
)

// checkConflicts merges what the operations do to each path into one slot, in
// portable path order, and refuses operations that claim the same.
func (d *decoder) checkConflicts() {
	if d.Err != nil {
		return
	}
	claims := claimsOf(d.plan.Operations)
	slots := claims[:0]
	// The slots whose keys are prefixes of the present one. They need not be
	// neighbours: "a.b" sorts between "a" and "a/b".
	var prefixes []int
	for i := 0; i < len(claims) && d.Err == nil; i++ {
		claim := claims[i]
		if n := len(slots); n > 0 && slots[n-1].key == claim.key {
			d.merge(&slots[n-1], claim)
			continue
		}
		for len(prefixes) > 0 && !strings.HasPrefix(claim.key, slots[prefixes[len(prefixes)-1]].key) {
			prefixes = prefixes[:len(prefixes)-1]
		}
		// A shorter prefix was tested against the nearest, which shares its next byte.
		if n := len(prefixes); n > 0 && claim.key[len(slots[prefixes[n-1]].key)] == '/' {
			file := slots[prefixes[n-1]]
			d.conflict(claim, "%q lies in a directory %q, which operation %d takes for a file; make the two changes in two plans", claim.Path, file.Path, file.Operation())
		}
		prefixes = append(prefixes, len(slots))
		slots = append(slots, claim)
	}
	d.plan.Slots = slots
	d.within(plan.MaxPaths, int64(len(slots)), plan.ErrPlanTooLarge, d.plan.start, "the plan has too many paths")
}

func claimsOf(operations []Operation) []Slot {
	claims := make([]Slot, 0, len(operations))
	var keys portable.Keys
	for i := range operations {
		op := &operations[i]
		if op.Kind == plan.KindModify {
			claims = append(claims, Slot{op.From, i, i, keys.Of(op.From)})
			continue
		}
		if op.From != "" {
			claims = append(claims, Slot{op.From, i, -1, keys.Of(op.From)})
		}
		if op.To != "" {
			claims = append(claims, Slot{op.To, -1, i, keys.Of(op.To)})
		}
	}
	slices.SortFunc(claims, func(a, b Slot) int {
		if order := strings.Compare(a.key, b.key); order != 0 {
			return order
		}
		return cmp.Or(a.Operation()-b.Operation(), a.Writer-b.Writer)
	})
	return claims
}

// merge adds a second claim to a slot, if one rename vacates it for another.
func (d *decoder) merge(slot *Slot, claim Slot) {
	this, other := claim.Operation(), slot.Operation()
	reader, writer := max(slot.Reader, claim.Reader), max(slot.Writer, claim.Writer)
	switch operations := d.plan.Operations; {
	case slot.Path != claim.Path:
		d.conflict(claim, "%+q and %+q (operation %d) are one file where case or Unicode form is ignored; to change only the spelling, rename through a temporary name in two plans",
			claim.Path, slot.Path, other)
	case this == other:
		d.conflict(claim, "%q is renamed to itself; leave the operation out, or use modify", claim.Path)
	case slot.Reader >= 0 && claim.Reader >= 0:
		d.conflict(claim, "%q is also read by operation %d; join the two into one operation", claim.Path, slot.Reader)
	case slot.Writer >= 0 && claim.Writer >= 0:
		d.conflict(claim, "%q is also written by operation %d; keep only one of them", claim.Path, slot.Writer)
	case operations[reader].Kind != plan.KindRename || operations[writer].Kind != plan.KindRename:
		d.conflict(claim, "%q is removed by operation %d and written by operation %d; use modify, or two plans", claim.Path, reader, writer)
	}
	slot.Reader, slot.Writer = reader, writer
}

func (d *decoder) conflict(claim Slot, format string, args ...any) {
	index := claim.Operation()
	err := d.failf(plan.ErrOperationConflict, d.plan.Operations[index].start, format, args...)
	err.Path, err.OperationIndex = claim.Path, &index
}
