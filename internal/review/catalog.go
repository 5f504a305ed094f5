package review

// Finding where each change is made.

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"wvbatch/internal/digest"
	"wvbatch/internal/review/changes"
	"wvbatch/internal/review/decision"
)

// Catalog is the groups of a run. It is safe for concurrent use.
type Catalog struct {
	run *Run
	// subjects has one for each repository, which is zero if there is nothing to decide.
	subjects []decision.Subject
	// repoOf has the index of each subject that is not zero.
	repoOf map[decision.Subject]int
	groups []*group // in the order in which they are shown
	byKey  map[changes.Key]*group
}

// group is one change, wherever it is made.
type group struct {
	key      changes.Key
	isLayout bool
	members  []member // one for each repository
	places   int

	count    sync.Once
	variants []variant // the rare first
	chain    []link
}

type member struct {
	repo        int32
	occurrences []changes.Occurrence
}

// NewCatalog needs the index of each repository that has a diff.
func NewCatalog(run *Run) *Catalog {
	c := &Catalog{run: run, repoOf: map[decision.Subject]int{}, byKey: map[changes.Key]*group{}}
	for i, repo := range run.Repositories {
		c.subjects = append(c.subjects, repo.subject())
		// The changes of a repository that failed go nowhere, so they are in no group.
		if c.isDecidable(i) {
			c.repoOf[c.subjects[i]] = i
			c.add(int32(i), repo.Index)
		}
	}
	slices.SortStableFunc(c.groups, func(a, b *group) int {
		return cmp.Or(falseFirst(a.isLayout, b.isLayout), len(a.members)-len(b.members), a.places-b.places)
	})
	return c
}

func (c *Catalog) isDecidable(repo int) bool { return c.subjects[repo] != decision.Subject{} }

func (c *Catalog) add(repo int32, index *changes.Index) {
	for _, found := range index.Groups {
		g := c.byKey[found.Key]
		if g == nil {
			g = &group{key: found.Key, isLayout: found.IsLayout}
			c.byKey[found.Key] = g
			c.groups = append(c.groups, g)
		}
		g.members = append(g.members, member{repo, found.Occurrences})
		for _, occurrence := range found.Occurrences {
			g.places += int(occurrence.Places)
		}
	}
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// ID is the same for runs that have the same repositories with the same changes.
func (c *Catalog) ID() string {
	hash := digest.New()
	for i, subject := range c.subjects {
		fmt.Fprintf(hash, "%q %q\n", nameOf(c.run.Repositories[i].Results[0]), subject)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
