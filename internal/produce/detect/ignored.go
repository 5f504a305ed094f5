package detect

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/produce"
)

// followIntoIgnored completes the pairs whose file has moved to a path that git
// ignores. It also names the other ignored files that the commands have made.
func (m *comparison) followIntoIgnored(ctx context.Context, pairs []produce.Pair) (_ []produce.Pair, keptOut []string, err error) {
	if m.now == m.Listing { // there is no other file
		return pairs, nil, nil
	}
	ignored, err := m.now.ignored(ctx)
	if err != nil {
		return nil, nil, err
	}
	var made []string
	for _, name := range ignored {
		if m.signatureBefore(name) == 0 && !IsOutside(m.FromRoot(name)) {
			made = append(made, m.FromRoot(name))
		}
	}
	if len(made) == 0 {
		return pairs, nil, nil
	}
	root, err := produce.Open(filepath.Join(m.Top, m.Root), m.Options)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	pairs = m.draft.FollowIntoIgnored(pairs, root, made)
	written := map[string]bool{}
	for _, pair := range pairs {
		if pair.After != nil {
			written[pair.After.Path] = true
		}
	}
	return pairs, byTopFolder(slices.DeleteFunc(made, func(name string) bool { return written[name] })), nil
}

// byTopFolder gives one name for each entry at the top: that of its only file, or
// else of the deepest folder that holds all of them, with a slash.
func byTopFolder(sorted []string) (names []string) {
	for len(sorted) > 0 {
		top, _, _ := strings.Cut(sorted[0], "/")
		shared, count := sorted[0], 1
		for ; count < len(sorted) && strings.HasPrefix(sorted[count], top+"/"); count++ {
			for !tree.Within(sorted[count], shared) {
				shared = path.Dir(shared)
			}
		}
		if count > 1 {
			shared += "/"
		}
		names = append(names, shared)
		sorted = sorted[count:]
	}
	return names
}
