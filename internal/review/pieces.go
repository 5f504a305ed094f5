package review

// The pieces of a page's data, by their names. script/types.d.ts of package page has their types.

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"wvbatch/internal/review/changes"
	"wvbatch/internal/secret"
)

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
	switch kind := parts[0]; {
	case kind == "groups" && len(parts) == 2:
		return v.groupsOn(last), nil
	case kind == "variants" && len(parts) == 3:
		if g := v.byKey[changes.Key(parts[1])]; g != nil {
			return v.variantsOn(g, last), nil
		}
	case kind == "file" && len(parts) == 3:
		if repo := v.indexed(parts[1]); repo != nil {
			return repo.file(last)
		}
	}
	return nil, ErrNoPiece
}

// indexed returns nil unless a repository of that number has a diff.
func (v *View) indexed(number string) *Repository {
	i, err := strconv.Atoi(number)
	exists := err == nil && i >= 0 && i < len(v.run.Repositories)
	if !exists || v.run.Repositories[i].Index == nil {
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
				if !yield(fmt.Sprintf("variants/%s/%d", g.key, page), v.variantsOn(g, page)) {
					return
				}
			}
		}
	}
}
