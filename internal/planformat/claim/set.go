package claim

import "wvbatch/internal/fs/portable"

// Set holds operations that may stand in one plan.
type Set struct {
	rules Rules
	keys  portable.Keys
	slots map[string]Slot // by key
	// below counts the paths that are read and written under each directory.
	below      map[string]counts
	operations []Operation
}

type counts struct{ read, written int }

// NewSet returns an empty set.
func NewSet(rules Rules) *Set {
	return &Set{rules: rules, slots: map[string]Slot{}, below: map[string]counts{}}
}

// Add enters an operation, or returns its [*Conflict] and leaves the set as it was.
func (s *Set) Add(op Operation) error {
	s.operations = append(s.operations, op)
	claims := s.rules.appendClaims(nil, op, len(s.operations)-1, &s.keys)
	for i, claim := range claims {
		if problem := s.take(claim); problem != nil {
			for _, taken := range claims[:i] {
				s.release(taken)
			}
			s.operations = s.operations[:len(s.operations)-1]
			problem.other = -1
			return problem
		}
	}
	return nil
}

// Remove takes back an operation that was added.
func (s *Set) Remove(op Operation) {
	for _, claim := range s.rules.appendClaims(nil, op, 0, &s.keys) {
		s.release(claim)
	}
}

func (s *Set) take(claim Slot) *Conflict {
	merged := claim
	if slot, taken := s.slots[claim.key]; taken {
		var problem *Conflict
		merged, problem = s.rules.merge(slot, claim, func(i int) Operation { return s.operations[i] })
		if problem != nil {
			return problem
		}
	}
	if below := s.below[claim.key]; !s.rules.mayNest(claim.use(), use{below.read > 0, below.written > 0}) {
		return conflict(fileAndDirectory, claim, "", -1)
	}
	for dir, _ := portable.Split(claim.key); dir != ""; dir, _ = portable.Split(dir) {
		if above, taken := s.slots[dir]; taken && !s.rules.mayNest(above.use(), claim.use()) {
			return conflict(fileAndDirectory, claim, above.Path, -1)
		}
	}
	s.slots[claim.key] = merged
	s.count(claim, 1)
	return nil
}

func (s *Set) release(claim Slot) {
	slot := s.slots[claim.key]
	if claim.Reader >= 0 {
		slot.Reader = -1
	}
	if claim.Writer >= 0 {
		slot.Writer = -1
	}
	s.slots[claim.key] = slot
	if slot.use() == (use{}) {
		delete(s.slots, claim.key)
	}
	s.count(claim, -1)
}

func (s *Set) count(claim Slot, step int) {
	for dir, _ := portable.Split(claim.key); dir != ""; dir, _ = portable.Split(dir) {
		below := s.below[dir]
		if claim.Reader >= 0 {
			below.read += step
		}
		if claim.Writer >= 0 {
			below.written += step
		}
		s.below[dir] = below
	}
}
