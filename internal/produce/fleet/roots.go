// Package fleet runs a producer on many roots, and writes their jobs so that a
// run that fails or is killed cannot pass for a finished one.
package fleet

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"wvbatch/internal/portable"
	"wvbatch/internal/produce"
)

// Roots returns the sorted paths from base of the directories that the specs
// name. A spec is a glob, or @ and a file with a directory on each line.
func Roots(base *produce.Tree, specs []string) ([]string, error) {
	var roots []string
	for _, spec := range specs {
		expand := glob
		if strings.HasPrefix(spec, "@") {
			expand = list
		}
		found, err := expand(base, spec)
		if err != nil {
			return nil, fmt.Errorf("--roots %s: %w", spec, err)
		} else if len(found) == 0 {
			return nil, fmt.Errorf("--roots %s names no directory in %s", spec, base.Dir())
		}
		roots = append(roots, found...)
	}
	slices.Sort(roots)
	return distinct(base, slices.Compact(roots))
}

func glob(base *produce.Tree, pattern string) (roots []string, err error) {
	if pattern, err = relative(base, pattern); err != nil {
		return nil, err
	}
	matches, err := doublestar.Glob(os.DirFS(base.Dir()), pattern, doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	for _, match := range matches {
		if info, err := os.Stat(filepath.Join(base.Dir(), match)); err == nil && info.IsDir() && !produce.InReserved(match) {
			roots = append(roots, match)
		}
	}
	return roots, err
}

func list(base *produce.Tree, spec string) (roots []string, err error) {
	data, err := os.ReadFile(spec[1:])
	if err == nil {
		data, err = produce.Unwrap(data)
	}
	if err != nil {
		return nil, err
	}
	for _, line := range strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		root, err := relative(base, line)
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func relative(base *produce.Tree, name string) (string, error) {
	rel, err := base.Rel(name)
	if err != nil || name == "" {
		return "", fmt.Errorf("%q is not below %s; name a directory above every root with --root", name, base.Dir())
	}
	return rel, nil
}

// distinct keeps one name for each directory. It refuses roots within roots,
// since apply may change the outer one while the inner one is being read.
func distinct(base *produce.Tree, roots []string) ([]string, error) {
	names := map[string]string{} // by the path without links
	var kept, places []string
	for _, root := range roots {
		if !utf8.ValidString(root) {
			return nil, fmt.Errorf("a job cannot name the root %q, which is not UTF-8", root)
		}
		place := root
		if tree, err := open(base, root); err == nil {
			place, _ = base.Rel(tree.Dir())
		}
		if names[place] == "" {
			names[place], kept, places = root, append(kept, root), append(places, place)
		}
	}
	for _, place := range places {
		for above := place; above != "."; {
			above, _ = portable.Split(above)
			if above = path.Clean(above); names[above] != "" {
				return nil, fmt.Errorf("the root %q lies within the root %q; plan them in separate runs", names[place], names[above])
			}
		}
	}
	return kept, nil
}

// open holds a root to the rules that apply has for a job's.
func open(base *produce.Tree, root string) (*produce.Tree, error) {
	tree, err := produce.OpenTree(filepath.Join(base.Dir(), root))
	if err != nil {
		return nil, err
	}
	if place, err := base.Rel(tree.Dir()); err != nil || produce.InReserved(place) {
		return nil, fmt.Errorf("the root %q leads out of --root, or into .git or .weavatrix", root)
	}
	return tree, nil
}
