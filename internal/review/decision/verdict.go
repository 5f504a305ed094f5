package decision

import (
	"cmp"
	"slices"
	"time"

	"wvbatch/internal/review/changes"
)

// Verdict is what a review means for a subject. With neither member set, it awaits approval.
type Verdict struct {
	IsApproved bool
	// WhyTurnedDown is a sentence for the repository's result.
	WhyTurnedDown string
}

// Judge takes the index of the subject's diff. If that is nil, only a change that the
// reviewer saw in this subject counts against it.
func (s *Set) Judge(subject Subject, index *changes.Index) Verdict {
	if s == nil {
		return Verdict{IsApproved: true}
	}
	if s.isDown[subject] {
		return Verdict{WhyTurnedDown: "the review has turned it down"}
	}
	exception := s.standing(LetThrough, subject)
	for _, refusal := range s.RefusedChanges(subject.Digest, index) {
		isExcepted := exception != nil && slices.Contains(exception.Despite, refusal.Change) && exception.At.After(refusal.At)
		if !isExcepted {
			return Verdict{WhyTurnedDown: "the review has turned down its change: " + refusal.Title}
		}
	}
	return Verdict{IsApproved: s.standing(Approved, subject) != nil}
}

// RefusesChanges reports whether a verdict can depend on the index.
func (s *Set) RefusesChanges() bool { return s != nil && len(s.refused) > 0 }

// RefusedChanges returns the decisions against the changes and variants of a diff, whose index may be nil.
func (s *Set) RefusedChanges(digest string, index *changes.Index) []*Decision {
	if !s.RefusesChanges() {
		return nil
	}
	found := slices.Clone(s.holders[digest])
	if index != nil {
		for key := range index.Keys() {
			if d := s.refused[key]; d != nil {
				found = append(found, d)
			}
		}
	}
	slices.SortFunc(found, func(a, b *Decision) int { return cmp.Compare(a.Change, b.Change) })
	return slices.Compact(found)
}

// Novelty is what a subject is to a review that has not dealt with it.
type Novelty string

// The novelties.
const (
	Reviewed         Novelty = ""
	New              Novelty = "new"
	Different        Novelty = "different"
	TurnedDownBefore Novelty = "turned down before"
)

// Memory is what a review has been shown.
type Memory struct {
	set  *Set
	seen map[string]bool
	// repositories are subjects without their digests.
	repositories map[Subject]lastTimes
}

type lastTimes struct {
	approved, turnedDown time.Time
	wasTurnedDown        bool
}

func (t lastTimes) endsTurnedDown() bool { return t.wasTurnedDown && !t.approved.After(t.turnedDown) }

func (s Subject) anyChange() Subject { return Subject{Repository: s.Repository, Base: s.Base} }

// Memory goes through all the decisions.
func (s *Set) Memory() *Memory {
	m := &Memory{set: s, seen: map[string]bool{}, repositories: map[Subject]lastTimes{}}
	if s == nil {
		return m
	}
	for _, d := range s.switches {
		for _, start := range d.Seen {
			m.seen[start] = true
		}
		if d.Change != "" {
			m.seen[startOf(d.Change)] = true
			continue
		}
		repository := d.anyChange()
		last := m.repositories[repository]
		switch {
		case d.TakenBack:
			continue
		case d.Kind == Approved && d.At.After(last.approved):
			last.approved = d.At
		case d.Kind == TurnedDown && !d.At.Before(last.turnedDown):
			last.turnedDown, last.wasTurnedDown = d.At, true
		}
		m.repositories[repository] = last
	}
	return m
}

// NoveltyOf returns [Reviewed] also where there is no review to compare with.
func (m *Memory) NoveltyOf(subject Subject) Novelty {
	if m.set == nil || m.set.standing(Approved, subject) != nil || m.set.standing(TurnedDown, subject) != nil {
		return Reviewed
	}
	switch last, isKnown := m.repositories[subject.anyChange()]; {
	case !isKnown:
		return New
	case last.endsTurnedDown():
		return TurnedDownBefore
	}
	return Different
}

// WhyNotToMerge returns "" unless a change that is published has been turned down since. It
// needs no diff. The same change may have another digest by now, so the repository's last decision counts too.
func (m *Memory) WhyNotToMerge(subject Subject) string {
	why := m.set.Judge(subject, nil).WhyTurnedDown
	if why == "" && m.repositories[subject.anyChange()].endsTurnedDown() {
		return "the review has turned its repository down"
	}
	return why
}

// HasSeen reports whether some subject that was decided had a change.
func (m *Memory) HasSeen(change changes.Key) bool { return m.seen[startOf(change)] }

// SeenIn returns [Decision.Seen] for a diff.
func SeenIn(index *changes.Index) (seen []string) {
	for _, group := range index.Groups {
		seen = append(seen, startOf(group.Key))
	}
	return seen
}

// startOf is enough to mark a change, though not to publish one.
func startOf(key changes.Key) string { return string(key[:12]) }
