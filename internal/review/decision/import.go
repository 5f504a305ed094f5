package decision

// Taking in what someone has decided who did not know all of the review.

import (
	"slices"
	"time"
)

// Contradicted returns the approvals that some new decisions would silently leave standing. Those
// turn down another change of the same repository, and their maker, who knew only known, has not seen the approval.
func (s *Set) Contradicted(news []Decision, known *Set) (approvals []Decision) {
	if s == nil {
		return nil
	}
	refusedDigests := map[Subject][]string{}
	for _, d := range news {
		if d.refusesSubject() && s.lacks(d) {
			refusedDigests[d.anyChange()] = append(refusedDigests[d.anyChange()], d.Digest)
		}
	}
	if len(refusedDigests) == 0 {
		return nil
	}
	for _, d := range s.All() {
		refused := refusedDigests[d.anyChange()]
		isOfOtherChange := refused != nil && !slices.Contains(refused, d.Digest)
		approves := d.Kind == Approved && !d.TakenBack
		if approves && isOfOtherChange && known.standing(Approved, d.Subject) == nil {
			approvals = append(approvals, d)
		}
	}
	return approvals
}

// ToImport returns the decisions that take another review into this one, which may be nil.
func (s *Set) ToImport(other *Set, now time.Time) (news []Decision) {
	for _, d := range s.All() {
		if !now.After(d.At) { // a colleague's clock may be ahead
			now = d.At.Add(time.Millisecond)
		}
	}
	memory := s.Memory()
	for _, d := range other.All() {
		switch {
		case !d.At.IsZero():
		case d.refusesSubject(): // in a report, and taking that in is the decision
			d.At = now
		case d.Kind == Approved && memory.NoveltyOf(d.Subject) == TurnedDownBefore:
			continue
		}
		news = append(news, d)
	}
	for _, approval := range s.Contradicted(news, other) {
		approval.TakenBack, approval.At = true, now
		news = append(news, approval)
	}
	return news
}
