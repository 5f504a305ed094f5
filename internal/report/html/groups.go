package html

import (
	"cmp"
	"slices"

	"wvbatch/internal/input/spool"
)

// grouping finds where each change is made. There may be millions of variants, so
// they are small, and hold no text.
type grouping struct {
	variants []*variant // by block
	byKey    map[key]*group
	used     []*group // in the order of their first places

	swaps spool.Buffer // the JSON of each group's
	out   jsonWriter   // to swaps
}

// group is one change, wherever it is made.
type group struct {
	variants []*variant
	spread

	swapsOffset, swapsSize int64
}

// variant is the places at which a group's change gives exactly the same lines.
type variant struct {
	Block blockIndex `json:"block"`
	// First is the indexes of a repository, file, hunk and part.
	First [4]int32 `json:"first"`
	spread

	group *group
}

// spread says how common something is.
type spread struct {
	Repos  []int32 `json:"repos"`
	Places int     `json:"places"`
}

// add takes the repositories in order.
func (s *spread) add(repo int32) {
	s.Places++
	if len(s.Repos) == 0 || s.Repos[len(s.Repos)-1] != repo {
		s.Repos = append(s.Repos, repo)
	}
}

// compare puts the rare first, because that is where a codemod goes wrong.
func (s *spread) compare(other *spread) int {
	return cmp.Or(len(s.Repos)-len(other.Repos), s.Places-other.Places)
}

func newGrouping() *grouping {
	g := &grouping{byKey: map[key]*group{}}
	g.out.w = &g.swaps
	return g
}

func (g *grouping) close() { g.swaps.Close() }

// add takes the next block, which is at no place yet.
func (g *grouping) add(b *block) {
	home := g.byKey[b.group]
	if home == nil {
		home = &group{swapsOffset: g.swaps.Size()}
		if len(b.swaps) > 0 {
			g.out.value(b.swaps)
		}
		home.swapsSize = g.swaps.Size() - home.swapsOffset
		g.byKey[b.group] = home
	}
	g.variants = append(g.variants, &variant{Block: blockIndex(len(g.variants)), group: home})
}

// count adds the places in a file, which has that index in its repository.
func (g *grouping) count(f *file, repo, index int32) {
	for h, hunk := range f.Hunks {
		for p, part := range hunk.Parts {
			if block, isBlock := part.(blockIndex); isBlock {
				g.addPlace(g.variants[block], [4]int32{repo, index, int32(h), int32(p)})
			}
		}
	}
}

func (g *grouping) addPlace(v *variant, place [4]int32) {
	if v.group.Places == 0 {
		g.used = append(g.used, v.group)
	}
	if v.Places == 0 {
		v.First = place
		v.group.variants = append(v.group.variants, v)
	}
	v.add(place[0])
	v.group.add(place[0])
}

// write writes the groups that have a place, as the elements of an array.
func (g *grouping) write(out *jsonWriter) {
	out.fail(g.out.err)
	slices.SortStableFunc(g.used, func(a, b *group) int { return a.compare(&b.spread) })
	for i, group := range g.used {
		out.comma(i)
		out.text("{")
		if group.swapsSize > 0 {
			out.text(`"swaps":`)
			out.copy(g.swaps.Section(group.swapsOffset, group.swapsSize))
			out.text(",")
		}
		group.writeVariants(out)
		out.lastMembers(group.spread)
	}
}

func (g *group) writeVariants(out *jsonWriter) {
	slices.SortStableFunc(g.variants, func(a, b *variant) int { return a.compare(&b.spread) })
	out.text(`"variants":[`)
	for i, v := range g.variants {
		out.comma(i)
		out.value(v)
	}
	out.text("],")
}
