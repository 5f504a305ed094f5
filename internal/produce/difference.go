package produce

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"wvbatch/internal/fs/portable"
)

// ReasonSubmodule is the refusal that checkouts, commands and diffs share.
const ReasonSubmodule = "a plan cannot change a submodule or a nested repository; make it a root of its own"

// ReasonToolState is why a change inside .git, .weavatrix and the like is refused.
const ReasonToolState = "a plan cannot change a tool's own state"

// AddPairs is [Draft.AddDifference] for what [Become] makes of each pair.
func (d *Draft) AddPairs(pairs []Pair) {
	changes := make([][]Change, len(pairs))
	Parallel(len(pairs), func(_, i int) { changes[i] = Become(pairs[i].Before, pairs[i].After) })
	d.AddDifference(slices.Concat(changes...))
}

// AddDifference adds changes that together turn one tree into another, with
// their edits in order. Each is required, and those that need each other stand
// or fall together, also with a refusal that was noted before. No file is
// deleted if a new file that is left out may be what it became.
func (d *Draft) AddDifference(changes []Change) {
	refused := map[string]bool{}
	var unmade []*File
	for _, note := range d.refusals {
		refused[note.Path] = true
		if d.tree != nil {
			if _, err := d.tree.Lstat(note.Path); errors.Is(err, fs.ErrNotExist) {
				unmade = append(unmade, &File{Path: note.Path})
			}
		}
	}
	var deletions []Change
	for _, group := range linked(changes, refused) {
		switch {
		case group.refused:
			for _, change := range group.changes {
				if !refused[change.path()] && !change.idle() {
					d.Refuse(Note{Path: change.path(), Reason: "it belongs with a change that was left out"})
				}
			}
		case len(group.changes) == 1 && group.changes[0].deletes():
			deletions = append(deletions, group.changes[0])
			continue
		case d.Add(Fix{Changes: untangle(group.changes), Required: true}) == nil:
			continue
		}
		for _, change := range group.changes {
			if change.creates() {
				unmade = append(unmade, change.result())
			}
		}
	}
	d.addDeletions(deletions, unmade)
}

// addDeletions holds back a deletion that has the name or the lines of a file
// which is not made, or that has no lines to go by.
func (d *Draft) addDeletions(deletions []Change, unmade []*File) {
	names := map[string]bool{}
	deleted := make([]*File, len(deletions))
	for _, file := range unmade {
		names[path.Base(file.Path)] = true
	}
	for i, change := range deletions {
		deleted[i] = change.source
	}
	for i, pair := range findMoves(deleted, unmade)[:len(deleted)] {
		file := pair.Before
		if len(unmade) > 0 && (pair.After != nil || names[path.Base(file.Path)] || file.Symlink || !file.IsUTF8() || isBinary(file.Data)) {
			d.Refuse(Note{Path: file.Path, Reason: "it is not deleted, since it may have moved to a new file that was left out"})
		} else {
			d.Add(Fix{Changes: deletions[i : i+1], Required: true})
		}
	}
}

// group is changes that need each other.
type group struct {
	changes []Change
	refused bool // whether they also need a change that was refused
}

// linked groups the changes that a move connects, and those whose paths are one
// file on some system, or lie one below the other.
func linked(changes []Change, refused map[string]bool) []group {
	var keys portable.Keys
	sets := unions{}
	for path := range refused {
		sets.join(keys.Of(path), keys.Of(path))
	}
	for _, change := range changes {
		for _, other := range []string{change.path(), change.target, change.partner} {
			if other != "" {
				sets.join(keys.Of(change.path()), keys.Of(other))
			}
		}
	}
	for key := range sets {
		for dir, _ := portable.Split(key); dir != ""; dir, _ = portable.Split(dir) {
			if _, named := sets[dir]; named {
				sets.join(key, dir)
			}
		}
	}

	var groups []group
	index := map[string]int{}
	for _, change := range changes {
		leader := sets.leader(keys.Of(change.path()))
		if _, ok := index[leader]; !ok {
			index[leader] = len(groups)
			groups = append(groups, group{})
		}
		groups[index[leader]].changes = append(groups[index[leader]].changes, change)
	}
	for path := range refused {
		if i, ok := index[sets.leader(keys.Of(path))]; ok {
			groups[i].refused = true
		}
	}
	return groups
}

// unions maps each member of a set toward its leader, which maps to itself.
type unions map[string]string

func (u unions) leader(member string) string {
	if _, known := u[member]; !known {
		u[member] = member
	}
	for u[member] != member {
		u[member] = u[u[member]]
		member = u[member]
	}
	return member
}

func (u unions) join(a, b string) {
	a, b = u.leader(a), u.leader(b)
	u[a] = b
}

// untangle rewrites a group in which a path is deleted and written again, or
// moved away and created again. The Weavatrix format has only modify for that.
func untangle(group []Change) (untangled []Change) {
	if len(group) == 1 {
		return group
	}
	readers := map[string]*Change{}
	writers := map[string]*Change{}
	var paths []string
	for i := range group {
		change := &group[i]
		if writers[change.target] != nil || !change.creates() && readers[change.path()] != nil {
			return group // a plain conflict, which Add reports
		}
		if !change.creates() {
			readers[change.path()] = change
			paths = append(paths, change.path())
		}
		if !change.deletes() {
			writers[change.target] = change
			paths = append(paths, change.target)
		}
	}
	tangled := func(path string) bool {
		reader, writer := readers[path], writers[path]
		return reader != nil && writer != nil && (reader.deletes() || writer.creates())
	}
	untidy := func(c Change) bool { return !c.creates() && c.tidyEdits() != nil }
	if !slices.ContainsFunc(paths, tangled) || slices.ContainsFunc(group, untidy) {
		return group
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		var before, after *File
		if reader := readers[path]; reader != nil {
			before = reader.source
		}
		if writer := writers[path]; writer != nil {
			after = writer.result()
		}
		untangled = append(untangled, Become(before, after)...)
	}
	return untangled
}
