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
	Title string    `json:"title,omitempty"`
	At    time.Time `json:"at,omitzero"`

	// Despite has the changes that were turned down, and that an approval lets through.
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
}

// Set is a review. It is not changed once it is made. The nil Set is no review.
type Set struct {
	switches map[switchID]*Decision
	// holders has the changes that are turned down, by the digests that are known to hold them.
	holders map[string][]*Decision
	refused map[changes.Sum]*Decision
}

// With returns a review that has some more decisions.
func (s *Set) With(decisions ...Decision) *Set {
	joined := &Set{switches: map[switchID]*Decision{}, holders: map[string][]*Decision{}, refused: map[changes.Sum]*Decision{}}
	if s != nil {
		maps.Copy(joined.switches, s.switches)
	}
	for _, d := range decisions {
		id := switchID{d.Kind, d.Subject, d.Change}
		if earlier := joined.switches[id]; earlier == nil || d.supersedes(earlier) {
			joined.switches[id] = &d
		}
	}
	for _, d := range joined.switches {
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

func (d *Decision) supersedes(other *Decision) bool {
	return d.At.After(other.At) || d.At.Equal(other.At) && other.TakenBack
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
			cmp.Compare(a.Change, b.Change), cmp.Compare(a.Kind, b.Kind))
	})
	return all
}

// standing returns nil unless there is such a decision, and nobody has taken it back.
func (s *Set) standing(kind Kind, subject Subject) *Decision {
	if d := s.switches[switchID{kind: kind, subject: subject}]; d != nil && !d.TakenBack {
		return d
	}
	return nil
}
