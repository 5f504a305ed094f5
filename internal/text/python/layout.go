package python

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// Layout is where the modules of a tree lie. A module is known by its path
// without an extension, and a package by its folder.
type Layout struct {
	// Roots are the folders that absolute imports may start from: for each file,
	// its outermost src or the parent of its outermost package.
	Roots []string

	modules  map[string]bool // also each folder that leads to one
	packages map[string]bool // the folders with an __init__
	folders  map[string]bool // of any file
}

// NewLayout reads a layout from the paths of a tree's files.
func NewLayout(paths []string) *Layout {
	l := &Layout{modules: map[string]bool{}, packages: map[string]bool{}, folders: map[string]bool{}}
	for _, file := range paths {
		for dir := path.Dir(file); !l.folders[dir]; dir = path.Dir(dir) {
			l.folders[dir] = true
		}
		if strings.HasPrefix(path.Base(file), "__init__.") {
			l.packages[path.Dir(file)] = true
		}
		if IsSource(file) {
			for module := Module(file); module != "."; module = path.Dir(module) {
				l.modules[module] = true
			}
		}
	}
	roots := map[string]bool{".": true}
	for _, file := range paths {
		root := "."
		for dir := path.Dir(file); dir != "." && IsSource(file); dir = path.Dir(dir) {
			if l.packages[dir] {
				root = path.Dir(dir)
			} else if path.Base(dir) == "src" {
				root = dir
			}
		}
		roots[root] = true
	}
	l.Roots = slices.Sorted(maps.Keys(roots))
	return l
}

// Module returns the module that a source file holds.
func Module(file string) string {
	module := strings.TrimSuffix(file, path.Ext(file))
	if path.Base(module) == "__init__" {
		return path.Dir(module)
	}
	return module
}

// Project returns the folder of the project that a root belongs to.
func Project(root string) string {
	if path.Base(root) == "src" {
		return path.Dir(root)
	}
	return root
}

// resolve returns the folder from which a file's absolute import starts, or ""
// if it leaves the tree. Two projects may hold packages of one name, so the
// file's own come first. A script also finds the modules beside it.
func (l *Layout) resolve(file string, words []string) (root string) {
	nearness := func(root string) int {
		if project := Project(root); below(file, project) {
			return len(project) + 1
		}
		return 0
	}
	candidates := slices.SortedStableFunc(slices.Values(l.Roots), func(a, b string) int { return cmp.Compare(nearness(b), nearness(a)) })
	if dir := path.Dir(file); !l.packages[dir] {
		candidates = append(candidates, dir)
	}
	most := 0
	for _, candidate := range candidates {
		found := 0
		for found < len(words) && l.modules[join(candidate, words[:found+1])] {
			found++
		}
		if found > most {
			root, most = candidate, found
		}
	}
	return root
}

// innermost returns the last root on the way to a module.
func innermost(roots []string, module string) string {
	found := "."
	for _, root := range roots {
		if below(module, root) && below(root, found) {
			found = root
		}
	}
	return found
}

// below reports whether a path lies inside a folder.
func below(name, dir string) bool {
	return dir == "." && name != "." || strings.HasPrefix(name, dir+"/")
}

func join(dir string, words []string) string { return path.Join(dir, path.Join(words...)) }

// nameFrom returns the dotted name of a module, as seen from a folder above it.
func nameFrom(dir, module string) string {
	if dir != "." {
		module = strings.TrimPrefix(module[len(dir):], "/")
	}
	return strings.ReplaceAll(module, "/", ".")
}
