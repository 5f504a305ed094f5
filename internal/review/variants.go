package review

// Counting a group's variants. There may be millions, so they hold no text, and are
// counted only when their group is shown.

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"wvbatch/internal/review/changes"
)

// variant has its occurrences as a list in the group's chain.
type variant struct {
	key           changes.Sum
	repos, places int32
	first, last   int32
}

type link struct {
	location
	next int32 // zero after the last
}

// location is the indexes of a repository and a file, and the number of places there.
type location [3]int32

func (g *group) sortedVariants() []variant {
	g.count.Do(func() {
		first := g.firstAlike()
		variantOf := make([]int32, len(first)) // only for an occurrence that is the first
		g.variants = make([]variant, 0, len(first))
		g.chain = make([]link, 0, len(first))
		for repo, occurrence := range g.occurrences() {
			index := len(g.chain)
			if int(first[index]) == index {
				variantOf[index] = int32(len(g.variants))
				g.variants = append(g.variants, variant{key: occurrence.Variant})
			}
			g.extend(&g.variants[variantOf[first[index]]], location{repo, occurrence.File, occurrence.Places})
		}
		slices.SortFunc(g.variants, func(a, b variant) int {
			return int(cmp.Or(a.repos-b.repos, a.places-b.places, a.first-b.first))
		})
	})
	return g.variants
}

// occurrences yields each with its repository.
func (g *group) occurrences() iter.Seq2[int32, changes.Occurrence] {
	return func(yield func(int32, changes.Occurrence) bool) {
		for _, m := range g.members {
			for _, occurrence := range m.occurrences {
				if !yield(m.repo, occurrence) {
					return
				}
			}
		}
	}
}

// firstAlike returns for each occurrence the index of the first that has its variant.
// It deals them into heaps first, since one map of millions misses the cache at every step.
func (g *group) firstAlike() []int32 {
	const heapSize = 4096
	type entry struct {
		key   changes.Sum
		index int32
	}
	total := 0
	for _, m := range g.members {
		total += len(m.occurrences)
	}
	heaps := make([][]entry, total/heapSize+1)
	for i := range heaps {
		heaps[i] = make([]entry, 0, min(total, heapSize+heapSize/8))
	}
	first := make([]int32, 0, total)
	for _, occurrence := range g.occurrences() {
		heap := &heaps[int(binary.LittleEndian.Uint16(occurrence.Variant[:]))%len(heaps)]
		index := int32(len(first))
		*heap = append(*heap, entry{occurrence.Variant, index})
		first = append(first, index)
	}
	known := map[changes.Sum]int32{}
	for _, heap := range heaps {
		clear(known)
		for _, e := range heap {
			if earlier, isKnown := known[e.key]; isKnown {
				first[e.index] = earlier
			} else {
				known[e.key] = e.index
			}
		}
	}
	return first
}

// extend takes the repositories in order.
func (g *group) extend(v *variant, at location) {
	next := int32(len(g.chain))
	g.chain = append(g.chain, link{location: at})
	if v.places == 0 {
		v.first, v.repos = next, 1
	} else {
		last := &g.chain[v.last]
		last.next = next
		if last.location[0] != at[0] {
			v.repos++
		}
	}
	v.last, v.places = next, v.places+at[2]
}

func (g *group) locations(v variant) iter.Seq[location] {
	return func(yield func(location) bool) {
		at := g.chain[v.first]
		for yield(at.location) && at.next != 0 {
			at = g.chain[at.next]
		}
	}
}
