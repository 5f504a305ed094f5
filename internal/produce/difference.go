package produce

import "slices"

// Reasons for refusals that checkouts and diffs share.
const (
	ReasonModeChange = "a plan cannot change a file's mode"
	ReasonSymlink    = "a plan cannot add, change or remove a symbolic link"
)

// AddDifference adds changes that together turn one tree into another, with
// their edits in order. Each is required, and those that share a path stand or
// fall together, also with a refusal that was noted before.
func (d *Draft) AddDifference(changes []Change) {
	refused := map[string]bool{}
	for _, note := range d.refusals {
		refused[note.Path] = true
	}
	for _, group := range linked(changes) {
		touchesRefused := func(c Change) bool { return refused[c.path()] || c.moves() && refused[c.target] }
		reason := "it belongs with a change that was left out"
		if !slices.ContainsFunc(group, touchesRefused) {
			if untangled, ok := untangle(group); ok {
				d.Add(Fix{Changes: untangled, Required: true})
				continue
			}
			reason = ReasonModeChange
		}
		for _, change := range group {
			if !refused[change.path()] {
				d.Refuse(Note{Path: change.path(), Reason: reason})
			}
		}
	}
}

// linked groups the changes that moves connect, or that have one path.
func linked(changes []Change) [][]Change {
	parent := map[string]string{}
	leader := func(path string) string {
		top := path
		for parent[top] != "" {
			top = parent[top]
		}
		for path != top {
			path, parent[path] = parent[path], top
		}
		return top
	}
	for _, change := range changes {
		if change.moves() {
			if from, to := leader(change.path()), leader(change.target); from != to {
				parent[from] = to
			}
		}
	}
	var groups [][]Change
	index := map[string]int{}
	for _, change := range changes {
		top := leader(change.path())
		if _, ok := index[top]; !ok {
			index[top], groups = len(groups), append(groups, nil)
		}
		groups[index[top]] = append(groups[index[top]], change)
	}
	return groups
}

// untangle rewrites a group in which a path is deleted and written again, or
// moved away and created again. The format has only modify for that, which
// fails if the mode would have to change.
func untangle(group []Change) (untangled []Change, ok bool) {
	if len(group) == 1 || !slices.ContainsFunc(group, func(c Change) bool { return c.creates() || c.deletes() }) {
		return group, true
	}
	sources, results := map[string]*File{}, map[string]Change{}
	var paths []string
	for _, change := range group {
		_, written := results[change.target]
		if written || !change.creates() && sources[change.path()] != nil {
			return group, true // a plain conflict, which Add reports
		}
		if !change.creates() {
			sources[change.path()] = change.source
		}
		if change.creates() {
			results[change.target] = change
		} else if !change.deletes() {
			results[change.target] = Create(change.target, Edited(change.source.Data, change.edits), change.source.Executable)
		}
		paths = append(paths, change.path(), change.target)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		source := sources[path]
		switch result, written := results[path]; {
		case source != nil && written && source.Executable != result.executable:
			return nil, false
		case source != nil && written:
			untangled = append(untangled, Modify(source, Compare(0, string(source.Data), result.contents)...))
		case source != nil:
			untangled = append(untangled, Delete(source))
		case written:
			untangled = append(untangled, result)
		}
	}
	return untangled, true
}
