package claim

import (
	"cmp"
	"slices"
	"strings"

	"wvbatch/internal/fs/portable"
)

// Slots merges the claims of count operations into one slot for each path,
// sorted by portable key and then by path, or returns the first conflict.
func Slots(rules Rules, count int, operation func(index int) Operation) ([]Slot, *Conflict) {
	claims := make([]Slot, 0, count)
	var keys portable.Keys
	for i := range count {
		claims = rules.appendClaims(claims, operation(i), i, &keys)
	}
	slices.SortFunc(claims, func(a, b Slot) int {
		if order := strings.Compare(a.key, b.key); order != 0 {
			return order
		}
		return cmp.Or(a.Operation()-b.Operation(), a.Writer-b.Writer)
	})
	slots := claims[:0]
	for _, claim := range claims {
		last := len(slots) - 1
		if last < 0 || slots[last].key != claim.key {
			slots = append(slots, claim)
			continue
		}
		var problem *Conflict
		slots[last], problem = rules.merge(slots[last], claim, operation)
		if problem != nil {
			return nil, problem
		}
	}
	if problem := rules.checkNesting(slots); problem != nil {
		return nil, problem
	}
	if rules == Extended {
		for i := range slots {
			slots[i].key = keys.Of(slots[i].Path)
		}
		slices.SortFunc(slots, func(a, b Slot) int { return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.Path, b.Path)) })
	}
	return slots, nil
}

// checkNesting holds each of the sorted slots against the one above it. A slot
// that passes is the opposite of that one, so no third can lie above or below.
func (r Rules) checkNesting(slots []Slot) *Conflict {
	// The slots whose keys are prefixes of the present one. They need not be
	// neighbours: "a.b" sorts between "a" and "a/b".
	type prefix struct{ slot, above *Slot }
	prefixes := make([]prefix, 0, 8)
	for i := range slots {
		present := prefix{slot: &slots[i]}
		key := present.slot.key
		for len(prefixes) > 0 && !strings.HasPrefix(key, prefixes[len(prefixes)-1].slot.key) {
			prefixes = prefixes[:len(prefixes)-1]
		}
		if n := len(prefixes); n > 0 {
			nearest := prefixes[n-1]
			directories := [2]*Slot{nearest.above}
			if key[len(nearest.slot.key)] == '/' {
				directories[1] = nearest.slot
			}
			for _, above := range directories {
				if above != nil && !r.mayNest(above.use(), present.slot.use()) {
					return conflict(fileAndDirectory, *present.slot, above.Path, above.Operation())
				}
			}
			present.above = cmp.Or(directories[0], directories[1])
		}
		prefixes = append(prefixes, present)
	}
	return nil
}
