package replace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/portable"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/git"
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

func (l *listing) host(dir string) string { return filepath.Join(l.tree.Dir(), dir) }

func (l *listing) walk(ctx context.Context, dir string) error {
	if err := ctx.Err(); err != nil || dir != "" && l.exclude.match(dir) {
		return err
	}
	entries, err := os.ReadDir(l.host(dir))
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		l.doubts = append(l.doubts, produce.NotSearched(path.Clean(dir), pathErr.Err))
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ".git" }) && git.IsTop(l.host(dir)) {
		return l.ask(ctx, dir)
	}
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case portable.Reserved(entry.Name()):
		case entry.IsDir():
			if err := l.walk(ctx, name); err != nil {
				return err
			}
		case entry.Type().IsRegular() && l.wanted(name):
			l.paths = append(l.paths, name)
		}
	}
	return nil
}

func (l *listing) ask(ctx context.Context, dir string) error {
	entries, err := git.Runner{Dir: l.host(dir)}.List(ctx, "", "ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	absent := 0
	for _, entry := range entries {
		// Either "? path" or "tag mode object stage\tpath".
		tag, name := entry[0], entry[2:]
		nested := strings.HasSuffix(name, "/")
		if tag != '?' {
			nested = strings.HasPrefix(name, "160000 ")
			_, name, _ = strings.Cut(name, "\t")
		}
		switch name = path.Join(dir, name); {
		case produce.InReserved(name):
		case nested:
			if info, err := l.tree.Lstat(name); err == nil && info.IsDir() && name != path.Clean(dir) {
				if err := l.walk(ctx, name); err != nil {
					return err
				}
			}
		case !l.wanted(name):
		case tag == 'S' && !l.exists(name):
			absent++
		default:
			l.paths = append(l.paths, name)
		}
	}
	if absent > 0 {
		l.doubts = append(l.doubts, produce.NotSearched(path.Clean(dir), fmt.Errorf("the sparse checkout lacks %d of its files", absent)))
	}
	return nil
}

func (l *listing) exists(path string) bool {
	_, err := l.tree.Lstat(path)
	return err == nil
}
