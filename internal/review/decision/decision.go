// Package decision holds what reviewers have decided, and tells what that means for
// a repository's change.
//
// Each decision is a switch of its own, and the later of two about one switch stands.
// So those of two tabs or two people add up, and taking one back uncovers the others.
// The page's decisions.js has the same rules, since it must work without a server.
package decision

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"wvbatch/internal/git/remote"
	"wvbatch/internal/review/changes"
)

// Kind is what a decision says.
type Kind string

// The kinds. Only TurnedDown can be about a change or a variant.
const (
	Approved   Kind = "approved"
	TurnedDown Kind = "turned_down"
	// TurnedDownWithAll is kept apart, so that taking all back leaves the single ones.
	TurnedDownWithAll Kind = "turned_down_with_all"
	// LetThrough is kept apart from the approval, so that a colleague's approval leaves it.
	LetThrough Kind = "let_through"
)

// Subject is one repository's change.
type Subject struct {
	// Repository is a remote's location, or else a root of the user's.
	Repository string `json:"repository,omitempty"`
	Base       string `json:"base,omitempty"`
	Digest     string `json:"digest,omitempty"`
}

// SubjectOf takes a change digest.
func SubjectOf(repo remote.RepoID, digest string) Subject {
	return Subject{repo.Location, repo.Base, digest}
}

// Decision is about a subject, or else about a change or variant wherever it is made.
type Decision struct {
	Kind      Kind `json:"decision"`
	TakenBack bool `json:"takenBack,omitempty"`
	Subject
	Change changes.Key `json:"change,omitempty"`
	// Title tells people which change that is.
	Title string `json:"title,omitempty"`
	// List tells which repositories were shown for TurnedDownWithAll, and is "" for all.
	List string `json:"list,omitempty"`
	// At is zero for an approval that nobody has made in particular. Any other stands above it.
	At time.Time `json:"at,omitzero"`

	// Despite has the changes that were turned down, and in spite of which the subject is let through.
	Despite []changes.Key `json:"despite,omitempty"`
	// Seen has the start of the key of each of the subject's changes, to tell new ones later.
	Seen []string `json:"seen,omitempty"`
	// In has digests that are known to hold the change, for those who have no diff.
	In []string `json:"in,omitempty"`
}

// switchID is the same for decisions of which only one can stand.
type switchID struct {
	kind    Kind
	subject Subject
	change  changes.Key
	list    string
}

func (d *Decision) id() switchID { return switchID{d.Kind, d.Subject, d.Change, d.List} }

func (d *Decision) refusesSubject() bool {
	return !d.TakenBack && d.Change == "" && (d.Kind == TurnedDown || d.Kind == TurnedDownWithAll)
}

// Set is a review. It is not changed once it is made. The nil Set is no review.
type Set struct {
	switches map[switchID]*Decision
	// holders has the changes that are turned down, by the digests that are known to hold them.
	holders map[string][]*Decision
	refused map[changes.Sum]*Decision
	// isDown has the subjects that are turned down themselves.
	isDown map[Subject]bool
}

// With returns a review that has some more decisions.
func (s *Set) With(decisions ...Decision) *Set {
	joined := &Set{
		switches: map[switchID]*Decision{}, holders: map[string][]*Decision{},
		refused: map[changes.Sum]*Decision{}, isDown: map[Subject]bool{},
	}
	if s != nil {
		maps.Copy(joined.switches, s.switches)
	}
	for _, d := range decisions {
		if joined.lacks(d) {
			joined.switches[d.id()] = &d
		}
	}
	for _, d := range joined.switches {
		if d.refusesSubject() {
			joined.isDown[d.Subject] = true
		}
		if d.Change == "" || d.TakenBack {
			continue
		}
		joined.refused[d.Change.Sum()] = d
		for _, digest := range d.In {
			joined.holders[digest] = append(joined.holders[digest], d)
		}
	}
	return joined
}

// Join is With for another review, which may be nil.
func (s *Set) Join(other *Set) *Set {
	if s == nil || other == nil {
		return cmp.Or(s, other)
	}
	return s.With(other.All()...)
}

// lacks is false of a decision that the review has, or that a later one has answered.
func (s *Set) lacks(d Decision) bool {
	other := s.switches[d.id()]
	return other == nil || d.At.After(other.At) || d.At.Equal(other.At) && other.TakenBack && !d.TakenBack
}

// All returns the decisions, also those taken back, in an order that does not depend on their times.
func (s *Set) All() []Decision {
	all := []Decision{}
	if s == nil {
		return all
	}
	for _, d := range s.switches {
		all = append(all, *d)
	}
	slices.SortFunc(all, func(a, b Decision) int {
		return cmp.Or(cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.Base, b.Base), cmp.Compare(a.Digest, b.Digest),
			cmp.Compare(a.Change, b.Change), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.List, b.List))
	})
	return all
}

// standing returns nil unless there is such a decision, and nobody has taken it back.
func (s *Set) standing(kind Kind, subject Subject) *Decision {
	if s == nil {
		return nil
	}
	if d := s.switches[switchID{kind: kind, subject: subject}]; d != nil && !d.TakenBack {
		return d
	}
	return nil
}
