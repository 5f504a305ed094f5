package rerun

import (
	"iter"
	"sort"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
)

// area is a set of paths. A file cannot be where another needs a directory, so
// paths above and below each other count as meeting.
type area struct {
	files map[string]bool
	below map[string][]string // the files under each directory
}

func newArea() area { return area{map[string]bool{}, map[string][]string{}} }

func (a area) add(paths iter.Seq[string]) {
	for path := range paths {
		if a.files[path] {
			continue
		}
		a.files[path] = true
		for dir, _ := portable.Split(path); dir != ""; dir, _ = portable.Split(dir) {
			a.below[dir] = append(a.below[dir], path)
		}
	}
}

// around yields the paths of the area that are at, above or below a path.
func (a area) around(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for above := path; above != ""; above, _ = portable.Split(above) {
			if a.files[above] && !yield(above) {
				return
			}
		}
		for _, below := range a.below[path] {
			if !yield(below) {
				return
			}
		}
	}
}

// use is what one transaction did to one path.
type use struct {
	by *transaction
	tree.Transition
}

// pathIndex finds the transactions from start to end by their paths.
type pathIndex struct {
	area
	start, end int
	uses       map[string][]use // oldest first
	passed     map[string]int   // the place of the last one that the series has passed
	made       map[string]bool  // the series has made one
}

func newPathIndex(start int) *pathIndex {
	return &pathIndex{newArea(), start, start, map[string][]use{}, map[string]int{}, map[string]bool{}}
}

func (x *pathIndex) add(t *transaction) {
	x.end++
	if t.journal == nil {
		return
	}
	x.area.add(t.paths)
	for _, file := range t.journal.Files {
		x.uses[file.Path] = append(x.uses[file.Path], use{t, file})
	}
	if t.passed {
		x.pass(t)
	}
}

func (x *pathIndex) pass(t *transaction) {
	for path := range t.paths {
		x.passed[path] = max(x.passed[path], t.at)
		x.made[path] = x.made[path] || t.made
	}
}

func (x *pathIndex) usesAfter(path string, at int) []use {
	uses := x.uses[path]
	return uses[sort.Search(len(uses), func(i int) bool { return uses[i].by.at > at }):]
}
