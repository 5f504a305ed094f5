package review

// Putting first what is new since the review.

import (
	"slices"
	"sync"

	"wvbatch/internal/review/changes"
	"wvbatch/internal/review/decision"
)

// pageSize is how many groups, or variants, come in one piece.
const pageSize = 20

// View is a catalog as it stands beside a review.
type View struct {
	*Catalog
	// AsOpened is the review that the page has started from, and may be nil.
	AsOpened *decision.Set
	memory   *decision.Memory
	novelty  []decision.Novelty // by repository
	hasNovel bool
	// order starts with novelGroups groups, which are in some repository that is new or different.
	order       []*group
	novelGroups int
	// reordered has a []variant for each *group that has been shown, and is in such a repository.
	reordered sync.Map
}

// View takes the review as it is when a page is opened, which may be nil.
func (c *Catalog) View(decisions *decision.Set) *View {
	v := &View{Catalog: c, AsOpened: decisions, memory: decisions.Memory(), novelty: make([]decision.Novelty, len(c.subjects))}
	for i, subject := range c.subjects {
		if c.isDecidable(i) {
			v.novelty[i] = v.memory.NoveltyOf(subject)
			v.hasNovel = v.hasNovel || v.novelty[i] != decision.Reviewed
		}
	}
	var unseen, seenElsewhere, reviewed []*group
	for _, g := range c.groups {
		switch {
		case v.isUnseen(g) && !g.isLayout:
			unseen = append(unseen, g)
		case v.isInNovel(g):
			seenElsewhere = append(seenElsewhere, g)
		default:
			reviewed = append(reviewed, g)
		}
	}
	v.order = slices.Concat(unseen, seenElsewhere, reviewed)
	v.novelGroups = len(unseen) + len(seenElsewhere)
	return v
}

func (v *View) isInNovel(g *group) bool {
	return v.hasNovel && slices.ContainsFunc(g.members, func(m member) bool { return v.isNovel(m.repo) })
}

func (v *View) isNovel(repo int32) bool { return v.novelty[repo] != decision.Reviewed }

// variantsOf starts with those that only new or different repositories have, and ends with those that none has.
func (v *View) variantsOf(g *group) []variant {
	if !v.isInNovel(g) {
		return g.sortedVariants()
	}
	if known, isKnown := v.reordered.Load(g); isKnown {
		return known.([]variant)
	}
	ordered := make([]variant, 0, len(g.sortedVariants()))
	for _, wanted := range []holders{{novel: true}, {novel: true, reviewed: true}, {reviewed: true}} {
		for _, each := range g.sortedVariants() {
			if v.holdersOf(g, each) == wanted {
				ordered = append(ordered, each)
			}
		}
	}
	v.reordered.Store(g, ordered)
	return ordered
}

// holders tells which kinds of repository have a variant.
type holders struct{ novel, reviewed bool }

func (v *View) holdersOf(g *group, of variant) (h holders) {
	for at := range g.locations(of) {
		h.novel = h.novel || v.isNovel(at[0])
		h.reviewed = h.reviewed || !v.isNovel(at[0])
	}
	return h
}

// Variant is the places at which a group's change gives exactly the same lines.
type Variant struct {
	Key changes.Key `json:"key"`
	// Files starts with those of new or different repositories.
	Files []location `json:"files"`
}

func (v *View) describeVariants(g *group, variants []variant) []Variant {
	described := make([]Variant, len(variants))
	for i, each := range variants {
		files := slices.SortedStableFunc(g.locations(each), func(a, b location) int { return falseFirst(!v.isNovel(a[0]), !v.isNovel(b[0])) })
		described[i] = Variant{each.key.Key(), files}
	}
	return described
}

func (v *View) isUnseen(g *group) bool { return v.isInNovel(g) && !v.memory.HasSeen(g.key) }

// Group is a change with the first of its variants.
type Group struct {
	Key      changes.Key `json:"key"`
	IsNew    bool        `json:"isNew,omitempty"`
	IsLayout bool        `json:"isLayout,omitempty"`
	Repos    []int32     `json:"repos"`
	Places   int         `json:"places"`

	VariantCount int       `json:"variantCount"`
	Variants     []Variant `json:"variants"`
}

func (v *View) describeGroup(g *group, shown []variant) Group {
	repos := make([]int32, len(g.members))
	for i, m := range g.members {
		repos[i] = m.repo
	}
	return Group{g.key, v.isUnseen(g), g.isLayout, repos, g.places, len(g.sortedVariants()), v.describeVariants(g, shown)}
}

func pageOf[Item any](items []Item, page int) []Item {
	start := min(min(page, len(items))*pageSize, len(items))
	return items[start:min(start+pageSize, len(items))]
}

func (v *View) groupsOn(page int) []Group {
	described := []Group{}
	for _, g := range pageOf(v.order, page) {
		described = append(described, v.describeGroup(g, v.variantsOf(g)[:1]))
	}
	return described
}

// variantsOn leaves out the first, which comes with its group.
func (v *View) variantsOn(g *group, page int) []Variant {
	return v.describeVariants(g, pageOf(v.variantsOf(g)[1:], page))
}
