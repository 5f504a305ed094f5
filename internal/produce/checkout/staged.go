package checkout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/git"
	"wvbatch/internal/produce"
)

// noteOnlyStaged notes what git commit would record and the files do not show,
// as after git update-index --chmod or git add --renormalize. An edit may have
// been taken back on the disk, and a file that has left the index counts as an
// untracked one.
func (r *repository) noteOnlyStaged(ctx context.Context, draft *produce.Draft, changed []*entry) error {
	fields, err := r.List(ctx, "", "diff-index", "--cached", "-z", "--raw", "--no-renames", "--relative", "--ignore-submodules=all", "--diff-filter=ADMT", r.base, "--")
	var edited []string // since they were staged
	if err == nil && len(fields) > 0 {
		edited, err = r.List(ctx, "", "ls-files", "-z", "--modified")
		slices.Sort(edited)
	}
	for pair := range slices.Chunk(fields, 2) {
		words := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		if len(words) != 5 || len(pair) != 2 {
			return fmt.Errorf("git diff-index printed %q", pair)
		}
		path := pair[1]
		old := words[0]
		staged := words[1]
		e := find(changed, path)
		executable := staged == git.ModeExecutable
		lostContents := e == nil && old != modeAbsent
		setsMode := staged != modeAbsent && executable != (old == git.ModeExecutable)
		lostMode := setsMode && (lostContents || e != nil && e.After != nil && executable != e.After.Executable)
		_, takenBack := slices.BinarySearch(edited, path)
		switch {
		case !lostContents && !lostMode:
		case lostMode, staged != modeAbsent && !takenBack:
			draft.Omit(produce.Note{Path: path, Reason: "git's index has a change that the file lacks; make it in the file too, or unstage it"})
		}
	}
	return err
}

// find returns the entry of a path, or nil. The entries are in order.
func find(entries []*entry, path string) *entry {
	if i, found := slices.BinarySearchFunc(entries, path, func(e *entry, path string) int { return strings.Compare(e.path, path) }); found {
		return entries[i]
	}
	return nil
}
