package patch

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"wvbatch/internal/portable"
	"wvbatch/internal/produce"
)

// unquote undoes the C quoting that git and diff give unusual names.
func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// parseName reads the rest of a --- or +++ line. The name is empty for
// /dev/null. diff -N dates a missing file to the epoch, and go fix adds a label.
func parseName(text, label string) (name string, atEpoch bool) {
	name, stamp, dated := strings.Cut(text, "\t")
	if !dated {
		name = strings.TrimSuffix(name, label)
	}
	if name = unquote(name); name == "/dev/null" {
		return "", false
	}
	for _, layout := range []string{"2006-01-02 15:04:05 -0700", time.DateTime} {
		if when, err := time.Parse(layout, stamp); err == nil {
			return name, when.Equal(time.Unix(0, 0))
		}
	}
	return name, false
}

// splitNames reads the rest of a "diff --git" line. Names may hold spaces, so
// it looks for the split at which they agree. Those of a rename do not, but
// they have lines of their own.
func splitNames(text string) (oldName, newName string) {
	for _, depth := range []int{0, 1, -1} {
		for i := range len(text) {
			if text[i] != ' ' {
				continue
			}
			oldName, newName = unquote(text[:i]), unquote(text[i+1:])
			if found, ok := commonDepth(oldName, newName); ok && (found == depth || depth < 0) {
				return oldName, newName
			}
		}
	}
	return "", ""
}

// commonDepth returns how many leading directories must go for two names to
// agree.
func commonDepth(a, b string) (depth int, ok bool) {
	for ; a != b; depth++ {
		var moreA, moreB bool
		_, a, moreA = strings.Cut(a, "/")
		_, b, moreB = strings.Cut(b, "/")
		if !moreA || !moreB {
			return 0, false
		}
	}
	return depth, a != ""
}

var slashes = regexp.MustCompile(`/+`)

// treeDepth is like commonDepth for the old name of a file in two directories,
// which may lie at different depths, as in diff -ruN . ../new.
func (e *entry) treeDepth() (depth int, ok bool) {
	if !e.ofTrees || e.old == "" || e.new == "" {
		return 0, false
	}
	oldParts, newParts := slashes.Split(e.old, -1), slashes.Split(e.new, -1)
	depth = len(oldParts)
	for i := len(newParts); depth > 0 && i > 0 && oldParts[depth-1] == newParts[i-1]; i-- {
		depth--
	}
	return depth, depth < len(oldParts)
}

// guessDepth takes the prefixes from the entries that name a file twice. The
// deepest counts, since git diff --no-index names a new file by one side only.
func guessDepth(entries []*entry) int {
	deepest := -1
	for _, e := range entries {
		if depth, ok := e.treeDepth(); ok {
			deepest = max(deepest, depth)
		} else if depth, ok := commonDepth(e.old, e.new); ok && e.from == "" {
			deepest = max(deepest, depth)
		}
	}
	if deepest >= 0 {
		return deepest
	}
	for _, e := range entries {
		if e.from == "" && (e.old != "" && !strings.HasPrefix(e.old, "a/") || e.new != "" && !strings.HasPrefix(e.new, "b/")) {
			return 0
		}
	}
	return 1
}

// namer turns a diff's names into a plan's paths.
type namer struct {
	tree  *produce.Tree
	depth int
}

func (n namer) path(name string, depth int) (string, error) {
	if name == "" {
		return "", errors.New("the entry names no file")
	}
	rest := name
	for range depth {
		_, after, ok := strings.Cut(rest, "/")
		if rest = strings.TrimLeft(after, "/"); !ok {
			return "", fmt.Errorf("%q has too few directories for -p %d", name, n.depth)
		}
	}
	return n.tree.Rel(filepath.FromSlash(rest))
}

// checkGuess refuses a depth that may be too small, where no old file would show
// that. diff -ruN x/app y/app gives the same names as diff -ruN x y.
func (n namer) checkGuess(entries []*entry) error {
	if len(entries) == 0 || slices.ContainsFunc(entries, func(e *entry) bool { return !e.ofTrees || !e.created }) {
		return nil
	}
	_, path, _ := n.paths(entries[0]) // an error is reported with its entry
	for dir, _ := portable.Split(path); dir != ""; dir, _ = portable.Split(dir) {
		if strings.HasSuffix(filepath.ToSlash(n.tree.Dir()), "/"+dir) {
			return fmt.Errorf("%q may be the root or a directory in it; give -p %d for the root, or else -p %d", dir, n.depth+1+strings.Count(dir, "/"), n.depth)
		}
	}
	return nil
}

// paths returns where an entry's file is, and where it goes.
func (n namer) paths(e *entry) (from, to string, err error) {
	if e.from != "" {
		if from, err = n.path(e.from, max(n.depth-1, 0)); err == nil {
			to, err = n.path(e.to, max(n.depth-1, 0))
		}
		return from, to, err
	}
	if from, err = n.path(cmp.Or(e.old, e.new), n.depth); err != nil {
		return "", "", err
	}
	if _, ok := e.treeDepth(); ok {
		return from, from, nil
	}
	// Outside git, two names are a file and its copy, as in x.orig and x. The new
	// side may lie anywhere, or be a pipe.
	_, missing := n.tree.Lstat(from)
	to, err = n.path(cmp.Or(e.new, e.old), n.depth)
	if missing != nil || e.created || err == nil && strings.HasPrefix(from, to) {
		return to, to, err
	}
	return from, from, nil
}
