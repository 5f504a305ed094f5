package produce

import (
	"bytes"
	"cmp"
	"path"
	"slices"
)

// JoinMoves returns the pairs with each deleted file joined to the new one that
// it became. A wrong guess is harmless: the pair still gives the right contents.
func JoinMoves(pairs []Pair) (joined []Pair) {
	var deleted, created []*File
	for _, pair := range pairs {
		switch {
		case pair.After == nil:
			deleted = append(deleted, pair.Before)
		case pair.Before == nil:
			created = append(created, pair.After)
		default:
			joined = append(joined, pair)
		}
	}
	return append(joined, findMoves(deleted, created)...)
}

// findMoves returns a pair for each deleted file, in order, and then one for
// each created file that none of them became.
func findMoves(deleted, created []*File) []Pair {
	m := matcher{deleted: deleted, created: created, targets: make([]*File, len(deleted)), taken: make([]bool, len(created))}
	if len(deleted) > 0 && len(created) > 0 {
		// The moves that a plain rename with edits can hold are chosen first.
		m.matchEqual(true)
		m.matchSimilar(true)
		m.matchEqual(false)
		m.matchSimilar(false)
	}
	pairs := make([]Pair, len(deleted), len(deleted)+len(created))
	for from, file := range deleted {
		pairs[from] = Pair{file, m.targets[from]}
	}
	for to, file := range created {
		if !m.taken[to] {
			pairs = append(pairs, Pair{After: file})
		}
	}
	return pairs
}

type matcher struct {
	deleted, created []*File
	targets          []*File // of each deleted file
	taken            []bool  // for each created file
}

func (m *matcher) join(from, to int, plain bool) bool {
	before, after := m.deleted[from], m.created[to]
	if m.targets[from] != nil || m.taken[to] || before.Symlink != after.Symlink || plain && before.Executable != after.Executable {
		return false
	}
	m.targets[from], m.taken[to] = after, true
	return true
}

// matchEqual joins files with the same contents, and first of all those that
// kept their name.
func (m *matcher) matchEqual(plain bool) {
	for _, name := range []func(string) string{path.Base, func(string) string { return "" }} {
		key := func(file *File) string { return file.hash() + name(file.Path) }
		sources := map[string][]int{}
		for from, file := range m.deleted {
			if m.targets[from] == nil {
				k := key(file)
				sources[k] = append(sources[k], from)
			}
		}
		for to, file := range m.created {
			if !m.taken[to] && len(sources) > 0 {
				k := key(file)
				if slices.IndexFunc(sources[k], func(from int) bool { return m.join(from, to, plain) }) == 0 {
					sources[k] = sources[k][1:]
				}
			}
		}
	}
}

// matchSimilar joins files that have at least half of their bytes in common, by
// whole lines, best first.
func (m *matcher) matchSimilar(plain bool) {
	eligible := func(file *File) bool { return !file.Symlink && (!plain || file.IsUTF8()) }
	type holder struct{ from, weight int }
	holders := map[string][]holder{}
	for from, file := range m.deleted {
		if m.targets[from] == nil && eligible(file) {
			for line, weight := range weighLines(file.Data) {
				holders[line] = append(holders[line], holder{from, weight})
			}
		}
	}
	// A line that many files hold points to none of them, and following it would
	// take quadratic time. It counts for neither side.
	const common = 50
	sizes := make([]int, len(m.deleted))
	for _, list := range holders {
		if len(list) <= common {
			for _, h := range list {
				sizes[h.from] += h.weight
			}
		}
	}

	type match struct {
		from, to int
		share    float64
	}
	var matches []match
	for to, file := range m.created {
		if m.taken[to] || len(holders) == 0 || !eligible(file) {
			continue
		}
		size := 0
		shared := map[int]int{}
		for line, weight := range weighLines(file.Data) {
			if list := holders[line]; len(list) <= common {
				size += weight
				for _, h := range list {
					shared[h.from] += min(weight, h.weight)
				}
			}
		}
		for from, weight := range shared {
			if share := float64(weight) / float64(max(size, sizes[from])); share >= 0.5 {
				matches = append(matches, match{from, to, share})
			}
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
	for _, match := range matches {
		m.join(match.from, match.to, plain)
	}
}

// weighLines returns how many bytes each distinct line accounts for.
func weighLines(data []byte) map[string]int {
	weights := map[string]int{}
	for line := range bytes.Lines(data) {
		line = bytes.TrimSpace(line)
		weights[string(line)] += len(line) + 1
	}
	return weights
}
