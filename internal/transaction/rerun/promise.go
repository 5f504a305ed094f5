package rerun

import "slices"

// promise is the answer that looking ahead has found for a plan that is still to
// come. Without it, each plan of a long series would look ahead again.
type promise struct {
	step
	// exact says that the plan is skipped together with earlier ones, fit or not.
	exact bool
}

func (s *Series) promise(m *match) {
	if s.promised == nil {
		s.promised = map[string][]promise{}
	}
	renewed := map[string]bool{}
	for _, later := range m.steps[1:] {
		list := s.promised[later.Fingerprint]
		if !renewed[later.Fingerprint] {
			list = slices.DeleteFunc(list, func(p promise) bool { return !p.exact }) // the match has seen these plans too
		}
		s.promised[later.Fingerprint] = append(list, promise{later, m.exact})
		renewed[later.Fingerprint] = true
		later.reserved = m.exact
	}
}

// keepPromise returns the transaction that was promised to a plan, if that still holds.
func (s *Series) keepPromise(fingerprint string, fits bool) *transaction {
	promised := s.promised[fingerprint]
	if len(promised) == 0 {
		return nil
	}
	next := promised[0]
	if t := s.byID[next.ID]; t != nil && (next.exact || !fits) {
		s.examine(t)
		if s.stands(t) && (next.exact || next.repeat || s.ahead(t)) {
			s.promised[fingerprint] = promised[1:]
			return t
		}
	}
	for _, t := range s.byPlan[fingerprint] {
		t.reserved = false
	}
	delete(s.promised, fingerprint)
	return nil
}

// unpromised leaves out the plans that are certain to be skipped. The tree shows
// their work already.
func (s *Series) unpromised(later Later) Later {
	return func(yield func(Plan, error) bool) {
		seen := map[string]int{}
		for p, err := range later {
			if promised, n := s.promised[p.Fingerprint], seen[p.Fingerprint]; n < len(promised) && promised[n].exact {
				seen[p.Fingerprint]++
			} else if !yield(p, err) {
				return
			}
		}
	}
}
