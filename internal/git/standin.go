package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// StandIn is a file or link that holds something else on the disk than git has stored.
type StandIn struct{ Path, Stored, Shown string }

// Substitute has git take some stand-ins for unchanged, and write what they show
// wherever it would write what is stored. It does what it can, and returns the way back.
func (r Runner) Substitute(ctx context.Context, standIns []StandIn) (undo func(context.Context)) {
	tracked, _ := r.List(ctx, "", "ls-files", "-z")
	var paths []string
	var set, unset strings.Builder
	seen := map[string]bool{}
	for _, s := range standIns {
		if _, isTracked := slices.BinarySearch(tracked, s.Path); isTracked {
			paths = append(paths, s.Path)
		}
		if seen[s.Stored] {
			continue
		}
		seen[s.Stored] = true
		stored, _ := r.line(ctx, s.Stored, "hash-object", "--stdin")
		shown, _ := r.line(ctx, s.Shown, "hash-object", "-w", "--stdin")
		fmt.Fprintf(&set, "update refs/replace/%s %s\n", stored, shown)
		fmt.Fprintf(&unset, "delete refs/replace/%s\n", stored)
	}
	apply := func(ctx context.Context, refs, flag string) {
		_, _ = r.Run(ctx, refs, "update-ref", "--stdin")
		for _, path := range paths { // one that is no longer tracked would stop the rest
			_ = r.feed(ctx, []string{path}, "update-index", flag, "-z", "--stdin")
		}
	}
	apply(ctx, set.String(), "--assume-unchanged")
	return func(ctx context.Context) { apply(ctx, unset.String(), "--no-assume-unchanged") }
}
