package produce

import (
	"fmt"
	"path"
	"slices"
)

// FollowIntoIgnored finds the deleted files of pairs that a command has moved to
// a path that git ignores, so that no move becomes a deletion. ignored lists such
// paths of the tree, all of which the command has made.
//
// Build output and installed packages hold copies of sources too. So a match
// counts as a move only in a directory that holds nothing else that is ignored.
// A deletion that may be a move is refused, and taken out of the pairs.
func (d *Draft) FollowIntoIgnored(pairs []Pair, tree *Tree, ignored []string) []Pair {
	var deleted []*File
	var kept []Pair
	for _, pair := range pairs {
		if pair.After == nil {
			deleted = append(deleted, pair.Before)
		} else {
			kept = append(kept, pair)
		}
	}
	if len(deleted) == 0 {
		return pairs
	}
	moves := findMoves(deleted, mayBeMoved(deleted, tree, ignored))[:len(deleted)]
	others, byName := map[string]int{}, map[string]string{} // by directory, and by last part
	taken := map[string]bool{}
	for _, move := range moves {
		if move.After != nil {
			taken[move.After.Path] = true
		}
	}
	for _, name := range slices.DeleteFunc(slices.Clone(ignored), func(name string) bool { return taken[name] }) {
		others[path.Dir(name)]++
		byName[path.Base(name)] = name
	}
	for _, move := range moves {
		// A file that was moved and then rewritten has only its name left.
		namesake := byName[path.Base(move.Before.Path)]
		switch {
		case move.After != nil && others[path.Dir(move.After.Path)] > 0:
			d.refuseDeletion(move.Before, move.After.Path)
		case move.After == nil && namesake != "" && len(ignored) <= fewIgnored:
			d.refuseDeletion(move.Before, namesake)
		default:
			kept = append(kept, move)
		}
	}
	return kept
}

// fewIgnored tells what a command has put somewhere from what it has installed or
// built, where most names occur by chance.
const fewIgnored = 100

// mayBeMoved returns the ignored files that have much in common with the deleted
// ones. It keeps no others in memory, since there may be a whole node_modules.
func mayBeMoved(deleted []*File, tree *Tree, ignored []string) (candidates []*File) {
	names := map[string]bool{}
	lines := map[string]bool{}
	largest := int64(0)
	for _, file := range deleted {
		names[path.Base(file.Path)] = true
		largest = max(largest, int64(len(file.Data)))
		for line := range weighLines(file.Data) {
			lines[line] = true
		}
	}
	for _, name := range ignored {
		info, err := tree.Lstat(name)
		if err != nil || info.Size() > 2*largest {
			continue
		}
		file, err := tree.read(nil, name, anyEntry)
		if err != nil {
			continue
		}
		size, shared := 0, 0
		for line, weight := range weighLines(file.Data) {
			size += weight
			if lines[line] {
				shared += weight
			}
		}
		isHalfShared := size > 0 && 2*shared >= size
		if isHalfShared || names[path.Base(name)] {
			candidates = append(candidates, file)
		}
	}
	return candidates
}

func (d *Draft) refuseDeletion(file *File, candidate string) {
	d.Refuse(Note{Path: file.Path, Reason: fmt.Sprintf(
		"it may have moved to %q, which git ignores; if so, have the command run git add --force on that, and if not, remove it", candidate)})
}
