package checkout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wvbatch/internal/git"
	"wvbatch/internal/produce"
)

// The modes of what git does not store.
const (
	modeAbsent    = "000000"
	modeUntracked = "untracked"
)

// blob is a file as git stores it.
type blob struct{ mode, object string }

// entry is a path that may have changed.
type entry struct {
	path     string
	old, now blob // now has an object only where the disk has no file to read
	produce.Pair

	unmerged   bool
	overlooked bool    // whether git was told not to look at the file
	visible    lineSet // what git stores of the two files, if a filter hides the rest
}

// refusal returns why no plan can hold the change, or "".
func (e *entry) refusal() string {
	switch {
	case e.unmerged:
		return "it has a merge conflict; resolve it, then git add the file"
	case e.old.mode == git.ModeSubmodule || e.now.mode == git.ModeSubmodule:
		return produce.ReasonSubmodule
	case produce.InReserved(e.path):
		return produce.ReasonToolState
	}
	return ""
}

// readCurrent reads the file as it is now, with the mode that git would give it.
func (e *entry) readCurrent(tree *produce.Tree, trustsModes bool) error {
	if e.now.mode == modeAbsent || e.After != nil {
		return nil
	}
	file, err := tree.ReadEntry(e.path)
	if err != nil {
		return err
	}
	// Where the filesystem has no links, git keeps them as files.
	e.After = &produce.File{Path: e.path, Data: file.Data, Symlink: file.Symlink || e.now.mode == git.ModeLink}
	switch {
	case e.After.Symlink:
	case e.now.mode != modeUntracked:
		e.After.Executable = e.now.mode == git.ModeExecutable
	case trustsModes:
		e.After.Executable = file.Executable
	default:
		e.After.Executable = e.old.mode == git.ModeExecutable
	}
	return nil
}

func (e *entry) unchanged() bool { return e.Before != nil && e.After != nil && e.Before.Equal(e.After) }

// candidates returns the paths that differ from the base, in order, along with
// those that were only touched.
func (r *repository) candidates(ctx context.Context, tree *produce.Tree) ([]*entry, error) {
	fields, err := r.List(ctx, "", "diff-index", "-z", "--raw", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules=none", r.base, "--")
	if err != nil {
		return nil, err
	}
	entries := map[string]*entry{}
	for pair := range slices.Chunk(fields, 2) {
		// ":oldMode newMode oldObject newObject status", then the path.
		words := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		if len(words) != 5 || len(pair) != 2 {
			return nil, fmt.Errorf("git diff-index printed %q", pair)
		}
		if words[0] != modeAbsent || words[1] != modeAbsent {
			entries[pair[1]] = &entry{path: pair[1], old: blob{words[0], words[2]}, now: blob{mode: words[1]}}
		}
	}
	if err := r.addFlagged(ctx, tree, entries); err != nil {
		return nil, err
	}
	untracked, err := r.List(ctx, "", "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for _, name := range untracked {
		path, nested := strings.CutSuffix(name, "/")
		if produce.InReserved(path) {
			continue
		}
		if entries[path] == nil {
			entries[path] = &entry{path: path, old: blob{mode: modeAbsent}}
		}
		entries[path].now.mode = modeUntracked
		if nested {
			entries[path].now.mode = git.ModeSubmodule
		}
	}
	return slices.SortedFunc(maps.Values(entries), func(a, b *entry) int { return strings.Compare(a.path, b.path) }), nil
}

// addFlagged adds the files that have a merge conflict, and those that git was
// told not to look at, and so calls unchanged whatever they hold.
func (r *repository) addFlagged(ctx context.Context, tree *produce.Tree, entries map[string]*entry) error {
	tracked, err := r.List(ctx, "", "ls-files", "-z", "-v", "--stage")
	for _, line := range tracked {
		// "tag mode object stage", where M is unmerged, h assume-unchanged, S skip-worktree and s both.
		if !strings.ContainsAny(line[:1], "MhSs") {
			continue
		}
		head, path, _ := strings.Cut(line, "\t")
		words := strings.Fields(head)
		switch {
		case len(words) != 4:
			return fmt.Errorf("git ls-files printed %q", line)
		case words[0] == "M":
			entries[path] = &entry{path: path, unmerged: true}
			continue
		case words[1] == git.ModeSubmodule, produce.InReserved(path):
			continue
		}
		indexed := blob{words[1], words[2]}
		info, err := tree.Lstat(path)
		missing := err != nil || info.IsDir()
		sparse := missing && words[0] != "h"
		switch e := entries[path]; {
		case e != nil && sparse:
			e.now = indexed
		case e != nil, sparse:
		case missing:
			entries[path] = &entry{path: path, old: indexed, now: blob{mode: modeAbsent}, overlooked: true}
		default:
			entries[path] = &entry{path: path, old: indexed, now: blob{mode: indexed.mode}, overlooked: true}
		}
	}
	return err
}
