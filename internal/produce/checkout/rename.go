package checkout

import (
	"bytes"
	"cmp"
	"path"
	"slices"

	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// pairRenames gives deleted entries the created file that they became. Git can
// find renames only among files in an index, which takes writing objects. A
// wrong pair is harmless: its edits still give the right contents.
func pairRenames(deleted, created []*entry, trustsModes bool) {
	pair := func(from, to *entry) bool {
		if from.after != nil || to.moved || trustsModes && from.before.Executable != to.after.Executable {
			return false
		}
		from.after, to.moved = to.after, true
		return true
	}
	if len(deleted) == 0 || len(created) == 0 {
		return
	}

	// Equal files first, and of those the ones that kept their name.
	for _, name := range []func(string) string{path.Base, func(string) string { return "" }} {
		key := func(file *produce.File) string { return plan.Hash(file.Data) + name(file.Path) }
		sources := map[string][]*entry{}
		for _, from := range deleted {
			if from.after == nil {
				k := key(from.before)
				sources[k] = append(sources[k], from)
			}
		}
		for _, to := range created {
			if !to.moved {
				k := key(to.after)
				if i := slices.IndexFunc(sources[k], func(from *entry) bool { return pair(from, to) }); i == 0 {
					sources[k] = sources[k][1:]
				}
			}
		}
	}
	for _, match := range similar(deleted, created) {
		pair(deleted[match.from], created[match.to])
	}
}

type match struct {
	from, to int
	share    float64
}

// similar returns the unpaired text files that have at least half of their
// bytes in common, by whole lines, best first.
func similar(deleted, created []*entry) []match {
	type holder struct{ from, weight int }
	holders := map[string][]holder{}
	for from, e := range deleted {
		if e.after == nil && e.before.IsUTF8() {
			for line, weight := range weighLines(e.before.Data) {
				holders[line] = append(holders[line], holder{from, weight})
			}
		}
	}
	// A line that many files hold points to none of them, and following it would
	// take quadratic time. It counts for neither side.
	const common = 50
	sizes := make([]int, len(deleted))
	for _, list := range holders {
		if len(list) <= common {
			for _, h := range list {
				sizes[h.from] += h.weight
			}
		}
	}

	var matches []match
	for to, e := range created {
		if e.moved || !e.after.IsUTF8() {
			continue
		}
		size, shared := 0, map[int]int{}
		for line, weight := range weighLines(e.after.Data) {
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
	return matches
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
