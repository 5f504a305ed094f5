// Package diff finds where two texts differ.
//
// There is one algorithm, patience diff over lines. [CompareFile] gives its result
// as hunks for people to read, and [Edits] as the byte ranges that a plan holds.
package diff

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Change says that the old lines from Start up to End become the new lines from
// NewStart up to NewEnd. Lines count from 0.
type Change struct{ Start, End, NewStart, NewEnd int }

// Split returns the lines of a text, each with its line feed.
func Split(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// Lines returns the ranges of lines that differ, in order. Lines found on one
// side alone are set aside first, which keeps the result small also where no
// line is unique.
func Lines(before, after []string) []Change {
	a, b := number(before, after)
	placeA := a.keepShared(b)
	placeB := b.keepShared(a)

	var changes []Change
	var settled pair // the lines before these are accounted for
	reach := func(match pair) {
		if match != settled {
			changes = append(changes, Change{settled.a, match.a, settled.b, match.b})
		}
		settled = pair{match.a + 1, match.b + 1}
	}
	var at pair // in the shared lines
	for _, change := range append(patience(a, b), Change{Start: len(a.ids)}) {
		for ; at.a < change.Start; at = (pair{at.a + 1, at.b + 1}) {
			reach(pair{placeA[at.a], placeB[at.b]})
		}
		at = pair{change.End, change.NewEnd}
	}
	reach(pair{len(before), len(after)})
	return changes
}

// patience cuts the sides at lines that are sure to match, and compares the
// stretches between them. Package lcs alone would give up after a hundred
// differences and call the rest one change, and a codemod often makes thousands.
func patience(a, b *side) (changes []Change) {
	var from pair
	for _, to := range append(anchors(a, b), pair{len(a.ids), len(b.ids)}) {
		if x, y := a.ids[from.a:to.a], b.ids[from.b:to.b]; !slices.Equal(x, y) {
			for _, d := range lcs.DiffRunes(x, y) {
				changes = append(changes, Change{from.a + d.Start, from.a + d.End, from.b + d.ReplStart, from.b + d.ReplEnd})
			}
		}
		from = pair{to.a + 1, to.b + 1}
	}
	return changes
}

// pair is a position on each side.
type pair struct{ a, b int }

// side is one version of a file, with a number for each distinct line.
type side struct {
	ids    []rune
	counts []int32 // by id
}

func number(before, after []string) (a, b *side) {
	ids := make(map[string]rune, len(before))
	numbered := func(lines []string) *side {
		s := &side{ids: make([]rune, len(lines))}
		for i, line := range lines {
			id, ok := ids[line]
			if !ok {
				id = rune(len(ids))
				ids[line] = id
			}
			s.ids[i] = id
		}
		return s
	}
	a, b = numbered(before), numbered(after)
	for _, s := range []*side{a, b} {
		s.counts = make([]int32, len(ids))
		for _, id := range s.ids {
			s.counts[id]++
		}
	}
	return a, b
}

// keepShared drops the lines that the other side lacks, and returns the place in
// the file of each that is left.
func (s *side) keepShared(other *side) []int {
	shared := s.ids[:0]
	places := make([]int, 0, len(s.ids))
	for line, id := range s.ids {
		if other.counts[id] > 0 {
			shared = append(shared, id)
			places = append(places, line)
		}
	}
	s.ids = shared
	return places
}

// anchors returns the longest series of lines that occur once on each side and
// in the same order on both.
func anchors(a, b *side) []pair {
	placeInB := make([]int, len(b.counts))
	for i, id := range b.ids {
		placeInB[id] = i
	}
	type link struct {
		pair
		previous int
	}
	var links []link
	var ends []int // ends[n] is the link that ends the best series of n+1 lines
	for i, id := range a.ids {
		if a.counts[id] != 1 || b.counts[id] != 1 {
			continue
		}
		next := link{pair{i, placeInB[id]}, -1}
		n := sort.Search(len(ends), func(n int) bool { return links[ends[n]].b > next.b })
		if n > 0 {
			next.previous = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, 0)
		}
		ends[n] = len(links)
		links = append(links, next)
	}
	series := make([]pair, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		series[n] = links[ends[n]].pair
		if n > 0 {
			ends[n-1] = links[ends[n]].previous
		}
	}
	return series
}
