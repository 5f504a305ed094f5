package replace

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/git"
	"wvbatch/internal/produce"
)

// listed is a path that git knows of, from the root.
type listed struct {
	path string
	// sparse says that the checkout need not have it.
	sparse bool
	// A submodule is nested too.
	nested, submodule bool
}

// ask adds the files of the checkout that a directory lies in.
func (l *listing) ask(ctx context.Context, dir string) error {
	entries, err := l.listCheckout(ctx, dir)
	if err == nil {
		entries, err = l.restore(ctx, dir, entries)
	}
	if err != nil {
		return err
	}
	stores := map[string]bool{}
	for _, e := range entries {
		if parent, name := portable.Split(e.path); isStoreMark(name) && l.isStore(parent) {
			stores[parent] = true
		}
	}
	absent := 0
	for _, e := range entries {
		switch {
		case inStore(e.path, stores):
		case e.nested:
			if err := l.enter(ctx, dir, e); err != nil {
				return err
			}
		case !l.wanted(e.path):
		case e.sparse && !l.exists(e.path):
			absent++
		default:
			l.paths = append(l.paths, e.path)
		}
	}
	if absent > 0 {
		l.doubts = append(l.doubts, produce.NotSearched(path.Clean(dir), fmt.Errorf("the sparse checkout lacks %d of its files", absent)))
	}
	return nil
}

func (l *listing) listCheckout(ctx context.Context, dir string) ([]listed, error) {
	files, err := git.Runner{Dir: l.host(dir)}.Files(ctx, "--others", "--exclude-standard")
	entries := make([]listed, len(files))
	for i, file := range files {
		entries[i] = listed{path.Join(dir, file.Path), file.Sparse, file.Nested(), file.Submodule()}
	}
	return entries, err
}

func inStore(name string, stores map[string]bool) bool {
	dir, base := portable.Split(name)
	if portable.Reserved(base) {
		return true
	}
	for dir != "" && !stores[dir] {
		dir, base = portable.Split(dir)
		if produce.IsStore(base) {
			return true
		}
	}
	return dir != ""
}

var errNoSubmodule = errors.New("the submodule is not checked out; run git submodule update --init, or leave it out with --exclude")

// enter adds the files of a repository inside the checkout at dir.
func (l *listing) enter(ctx context.Context, dir string, e listed) error {
	self := e.path == path.Clean(dir)
	if !self && !l.mayWant(e.path) || e.submodule && l.skipSubmodules {
		return nil
	}
	if e.submodule && !git.IsTop(l.host(e.path)) {
		l.doubts = append(l.doubts, produce.NotSearched(e.path, errNoSubmodule))
	}
	if info, err := l.tree.Lstat(e.path); err != nil || !info.IsDir() || self {
		return nil
	}
	return l.walk(ctx, e.path)
}

// restore corrects git's list for an interrupted transaction. git reads the disk
// as it lies, so it lists files that recovery will remove, and misses untracked
// ones that recovery will bring back.
func (l *listing) restore(ctx context.Context, dir string, entries []listed) ([]listed, error) {
	if len(l.tree.Restored()) == 0 {
		return entries, nil
	}
	restored := map[string]bool{}
	known := map[string]bool{}
	nested := map[string]bool{}
	for _, e := range entries {
		known[e.path], nested[e.path] = true, e.nested
	}
	prefix := strings.TrimPrefix(dir+"/", "/")
	var missed []string
	for _, name := range l.tree.Restored() {
		restored[name] = true
		switch rel, below := strings.CutPrefix(name, prefix); {
		case !below, inStore(name, nested):
		case path.Base(name) == ".gitignore":
			return nil, l.tree.RequireSettled() // git would go by the wrong rules
		case !known[name] && l.exists(name):
			missed = append(missed, "./"+rel) // so that a leading colon is no magic
		}
	}
	entries = slices.DeleteFunc(entries, func(e listed) bool { return restored[e.path] && !l.exists(e.path) })
	if len(missed) == 0 {
		return entries, nil
	}
	ignored, err := git.Runner{Dir: l.host(dir)}.List(ctx, strings.Join(missed, "\x00"), "check-ignore", "-z", "--stdin")
	if err != nil && !git.Declined(err) {
		return nil, errors.Join(l.tree.RequireSettled(), err)
	}
	slices.Sort(ignored)
	for _, rel := range missed {
		if _, found := slices.BinarySearch(ignored, rel); !found {
			entries = append(entries, listed{path: path.Join(dir, rel)})
		}
	}
	return entries, nil
}
