package rerun

import "slices"

// guess decides on a plan for a caller that cannot tell what follows it. The series
// is taken to repeat an earlier one, and so to go on as that did, until it applies
// a plan. It returns the transaction of the earlier series, if it has one that stands.
func (s *Series) guess(all []*transaction, fits bool) *transaction {
	if fits && s.applied {
		return nil
	}
	t := s.inStep(all)
	if t == nil || !fits && !s.available(t) {
		if i := slices.IndexFunc(all, func(t *transaction) bool { return s.ahead(t) && s.stands(t) }); i >= 0 {
			t = all[i]
		}
	}
	if t == nil || !s.available(t) || fits && !s.seemsRepeated(t) {
		return nil
	}
	return t
}

// inStep returns the newest transaction that came at this point of its own series.
func (s *Series) inStep(all []*transaction) *transaction {
	for _, t := range slices.Backward(all) {
		if t.journal != nil && t.journal.Follows == s.last {
			return t
		}
	}
	return nil
}

// seemsRepeated reports whether the rest of a transaction's series took its result
// away. All that work must stand, and amount to something.
func (s *Series) seemsRepeated(t *transaction) bool {
	whole := net{}
	whole.add(t)
	for _, next := range s.followers(t) {
		whole.add(next)
		if !s.stands(next) {
			return false
		}
	}
	return s.leavesAsIs(whole, t) && (s.last != "" && t.journal.Follows == s.last || !s.fitsAgain(whole))
}

// followers returns the later transactions of the last series that went through one.
func (h *history) followers(first *transaction) (series []*transaction) {
	descends := map[string]bool{first.ID: true}
	last := first
	for _, t := range h.all[first.at+1:] {
		if t.journal != nil && descends[t.journal.Follows] {
			descends[t.ID], last = true, t
		}
	}
	for t := last; t != first; t = h.byID[t.journal.Follows] {
		series = append(series, t)
	}
	slices.Reverse(series)
	return series
}
