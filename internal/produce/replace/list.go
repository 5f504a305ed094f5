package replace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/git"
	"wvbatch/internal/produce"
)

// Files returns, in order, the paths that a search of the whole tree reads, and
// notes on the places that it cannot list.
func Files(ctx context.Context, tree *produce.Tree) ([]string, []produce.Note, error) {
	files := listing{Search: &Search{}, tree: tree}
	err := files.all(ctx)
	return files.paths, files.doubts, err
}

// listing finds the files to search: by asking git in a checkout, nested ones
// included, and by walking elsewhere.
type listing struct {
	*Search
	tree   *produce.Tree
	paths  []string
	doubts []produce.Note
}

func (l *listing) all(ctx context.Context) error {
	if err := checkNotAbsolute(l.tree, l.patterns); err != nil {
		return err
	}
	if l.isStore("") {
		return errors.New("the root is a bare repository, or another directory that version control keeps for itself; name a checkout with --root")
	}
	managed, err := git.Manages(ctx, l.tree.Dir())
	if err != nil {
		return err
	}
	if managed {
		err = l.ask(ctx, "")
	} else {
		err = l.walk(ctx, "")
	}
	// Git lists a file with a merge conflict once for each side.
	slices.Sort(l.paths)
	l.paths = slices.Compact(l.paths)
	return err
}

func (l *listing) wanted(path string) bool {
	return (len(l.include) == 0 || l.include.match(path)) && !l.exclude.match(path)
}

// mayWant reports whether a file below a directory could be wanted.
func (l *listing) mayWant(dir string) bool {
	return (len(l.include) == 0 || l.include.mayMatchBelow(dir)) && !l.exclude.match(dir)
}

func (l *listing) host(dir string) string { return filepath.Join(l.tree.Dir(), dir) }

func (l *listing) exists(path string) bool {
	_, err := l.tree.Lstat(path)
	return err == nil
}

// isStoreMark reports whether a file of that name makes [listing.isStore] worth asking.
func isStoreMark(name string) bool { return name == "HEAD" || name == "Entries" }

// isStore knows the directories of version control that no name gives away: a
// bare repository, and that of CVS.
func (l *listing) isStore(dir string) bool {
	has := func(name string) bool { return l.exists(path.Join(dir, name)) }
	return has("HEAD") && has("objects") && (has("refs") || has("packed-refs")) ||
		path.Base(dir) == "CVS" && has("Entries") && has("Repository")
}

// walk lists the directories of each level in parallel.
func (l *listing) walk(ctx context.Context, top string) error {
	for level := []string{top}; len(level) > 0; {
		entries := make([][]fs.DirEntry, len(level))
		errs := make([]error, len(level))
		produce.Parallel(len(level), func(_, i int) {
			errs[i] = ctx.Err()
			if errs[i] == nil {
				entries[i], errs[i] = l.readDir(level[i])
			}
		})
		if err := ctx.Err(); err != nil {
			return err
		}
		var next []string
		for i, dir := range level {
			has := func(is func(string) bool) bool {
				return slices.ContainsFunc(entries[i], func(entry fs.DirEntry) bool { return is(entry.Name()) })
			}
			switch {
			case errs[i] != nil:
				l.doubts = append(l.doubts, produce.NotSearched(path.Clean(dir), errs[i]))
			case has(func(name string) bool { return name == ".git" }) && git.IsTop(l.host(dir)):
				if err := l.ask(ctx, dir); err != nil {
					return err
				}
			case !has(isStoreMark) || !l.isStore(dir):
				next = append(next, l.take(dir, entries[i])...)
			}
		}
		level = next
	}
	return nil
}

// readDir asks the disk itself where the tree is sure to show the same, since
// the disk gives the types of entries without a system call for each.
func (l *listing) readDir(dir string) ([]fs.DirEntry, error) {
	if len(l.tree.Restored()) == 0 {
		entries, err := os.ReadDir(l.host(dir))
		mayHaveCrashed := dir != "" && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return portable.Reserved(entry.Name()) })
		if err == nil && !mayHaveCrashed {
			return entries, nil
		}
	}
	return l.tree.ReadDir(dir)
}

// take adds the files of a directory, and returns the directories to enter.
func (l *listing) take(dir string, entries []fs.DirEntry) (dirs []string) {
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case entry.IsDir():
			if !produce.IsStore(entry.Name()) && l.mayWant(name) {
				dirs = append(dirs, name)
			}
		case entry.Type().IsRegular() && !portable.Reserved(entry.Name()) && l.wanted(name):
			l.paths = append(l.paths, name)
		}
	}
	return dirs
}
