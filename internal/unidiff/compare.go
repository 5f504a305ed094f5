package unidiff

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// compare returns the ranges of lines that differ, in order.
//
// Package lcs gives up after a hundred differences and calls the rest one
// change, and a codemod often makes thousands. So it sees only small problems:
// lines found on one side alone are set aside, and the rest is cut at lines
// that occur once on each side, as in patience diff.
func compare(before, after []string) []lcs.Diff {
	ids := make(map[string]rune, len(before))
	a, b := intern(ids, before), intern(ids, after)
	a.count(len(ids))
	b.count(len(ids))
	a.keepShared(b)
	b.keepShared(a)

	var changes []lcs.Diff
	var settled pair // the lines before these are accounted for
	reach := func(match pair) {
		if match != settled {
			changes = append(changes, lcs.Diff{Start: settled.a, End: match.a, ReplStart: settled.b, ReplEnd: match.b})
		}
		settled = pair{match.a + 1, match.b + 1}
	}
	var at pair // in the shared lines
	matchUpTo := func(end int) {
		for ; at.a < end; at = (pair{at.a + 1, at.b + 1}) {
			reach(pair{a.lines[at.a], b.lines[at.b]})
		}
	}
	for _, anchor := range append(anchors(a, b), pair{len(a.ids), len(b.ids)}) {
		from := at
		if x, y := a.ids[from.a:anchor.a], b.ids[from.b:anchor.b]; !slices.Equal(x, y) {
			for _, d := range lcs.DiffRunes(x, y) {
				matchUpTo(from.a + d.Start)
				at = pair{from.a + d.End, from.b + d.ReplEnd}
			}
		}
		matchUpTo(min(anchor.a+1, len(a.ids)))
	}
	reach(pair{len(before), len(after)})
	return changes
}

// pair is a position on each side.
type pair struct{ a, b int }

// side is one version of a file, with a number for each distinct line.
type side struct {
	ids    []rune
	lines  []int   // the place in the file of each of ids, after keepShared
	counts []int32 // by id
}

func intern(ids map[string]rune, lines []string) *side {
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

func (s *side) count(distinct int) {
	s.counts = make([]int32, distinct)
	for _, id := range s.ids {
		s.counts[id]++
	}
}

func (s *side) keepShared(other *side) {
	shared := s.ids[:0]
	for line, id := range s.ids {
		if other.counts[id] > 0 {
			shared, s.lines = append(shared, id), append(s.lines, line)
		}
	}
	s.ids = shared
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
		ends[n], links = len(links), append(links, next)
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
