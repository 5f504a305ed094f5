package review

// The pieces of a page's data. script/types.d.ts of package page has their types.

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"wvbatch/internal/review/changes"
	"wvbatch/internal/review/decision"
	"wvbatch/internal/secret"
)

// pageSize is how many groups, or variants, come in one piece.
const pageSize = 20

// View is a catalog as it stands beside a review.
type View struct {
	*Catalog
	memory   *decision.Memory
	novelty  []decision.Novelty // by repository
	hasNovel bool
	// order starts with novelGroups groups, which are in some repository that is new or different.
	order       []*group
	novelGroups int
}

// View takes the review as it is when a page is opened, which may be nil.
func (c *Catalog) View(decisions *decision.Set) *View {
	v := &View{Catalog: c, memory: decisions.Memory(), novelty: make([]decision.Novelty, len(c.subjects))}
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
	v.order, v.novelGroups = slices.Concat(unseen, seenElsewhere, reviewed), len(unseen)+len(seenElsewhere)
	return v
}

func (v *View) isInNovel(g *group) bool {
	return v.hasNovel && slices.ContainsFunc(g.members, func(m member) bool { return v.novelty[m.repo] != decision.Reviewed })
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
	return Group{g.key, v.isUnseen(g), g.isLayout, repos, g.places, len(g.sortedVariants()), g.describe(shown)}
}

func pageOf[Item any](items []Item, page int) []Item {
	start := min(min(page, len(items))*pageSize, len(items))
	return items[start:min(start+pageSize, len(items))]
}

func (v *View) groupsOn(page int) []Group {
	described := []Group{}
	for _, g := range pageOf(v.order, page) {
		described = append(described, v.describeGroup(g, g.sortedVariants()[:1]))
	}
	return described
}

// variantsOn leaves out the first, which comes with its group.
func (g *group) variantsOn(page int) []Variant {
	return g.describe(pageOf(g.sortedVariants()[1:], page))
}

// ErrNoPiece says that a page has asked for something that there is not.
var ErrNoPiece = errors.New("the review has no such data")

// Piece returns a value for JSON. Its name is one of these, with indexes from 0:
//
//	groups/PAGE  variants/GROUP/PAGE  file/REPOSITORY/FILE
func (v *View) Piece(name string) (any, error) {
	parts := strings.Split(name, "/")
	last, err := strconv.Atoi(parts[len(parts)-1])
	if err != nil || last < 0 {
		return nil, ErrNoPiece
	}
	switch kind := fmt.Sprint(parts[0], len(parts)); {
	case kind == "groups2":
		return v.groupsOn(last), nil
	case kind == "variants3" && v.byKey[changes.Key(parts[1])] != nil:
		return v.byKey[changes.Key(parts[1])].variantsOn(last), nil
	case kind == "file3" && v.indexed(parts[1]) != nil:
		return v.indexed(parts[1]).file(last)
	}
	return nil, ErrNoPiece
}

// indexed returns nil unless a repository of that number has a diff.
func (v *View) indexed(number string) *Repository {
	i, err := strconv.Atoi(number)
	if err != nil || i < 0 || i >= len(v.run.Repositories) || v.run.Repositories[i].Index == nil {
		return nil
	}
	return v.run.Repositories[i]
}

func (r *Repository) file(index int) (*changes.File, error) {
	if index >= len(r.Index.Files) {
		return nil, ErrNoPiece
	}
	diff, err := r.Diff()
	if err != nil {
		return nil, err
	}
	return r.Index.File(diff, index), nil
}

// DiffPieces gives each repository its index, and yields the pieces of its diff. One diff is in memory at a time.
func (r *Run) DiffPieces(yield func(name string, piece any)) error {
	for i, repo := range r.Repositories {
		if repo.Diff == nil {
			continue
		}
		diff, err := repo.Diff()
		if err != nil {
			return err
		}
		files := changes.Parse(secret.MaskValues(diff), repo.root())
		repo.Index = changes.IndexOf(files, repo.root())
		for n, file := range files {
			yield(fmt.Sprintf("file/%d/%d", i, n), file)
		}
	}
	return nil
}

// GroupPieces yields all the pieces that [Run.DiffPieces] does not.
func (v *View) GroupPieces() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for page := 0; page*pageSize < len(v.order); page++ {
			if !yield(fmt.Sprint("groups/", page), v.groupsOn(page)) {
				return
			}
		}
		for _, g := range v.order {
			for page := 0; page*pageSize < len(g.sortedVariants())-1; page++ {
				if !yield(fmt.Sprintf("variants/%s/%d", g.key, page), g.variantsOn(page)) {
					return
				}
			}
		}
	}
}
