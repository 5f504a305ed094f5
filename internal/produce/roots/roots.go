// Package roots expands --roots. It also runs a producer on each root, and
// writes the jobs so that a run that fails or is killed cannot pass for a
// finished one.
package roots

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wvbatch/internal/input"
	"wvbatch/internal/produce"
)

// Expand returns the sorted paths from base of the directories that the specs
// name, with one name for each directory. A spec is a glob, or @ and a file
// with a directory on each line. A listed directory need not exist.
func Expand(base string, specs []string) ([]string, error) {
	top, err := produce.Locate(base)
	if err != nil {
		return nil, err
	}
	var roots []string
	for _, spec := range specs {
		expand := glob
		if strings.HasPrefix(spec, "@") {
			expand = list
		}
		found, err := expand(top, spec)
		if err != nil {
			return nil, fmt.Errorf("--roots %s: %w", spec, err)
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("--roots %s names no directory in %s", spec, top.Dir())
		}
		roots = append(roots, found...)
	}
	slices.Sort(roots)
	seen := map[string]bool{}
	return slices.DeleteFunc(roots, func(root string) bool {
		place := placeOf(top, root)
		repeated := seen[place]
		seen[place] = true
		return repeated
	}), nil
}

// CheckApart refuses roots within roots, since apply may change the outer one
// while a producer reads the inner one.
func CheckApart(base string, roots []string) error {
	top, err := produce.Locate(base)
	if err != nil {
		return err
	}
	names := map[string]string{}
	places := make([]string, len(roots))
	for i, root := range roots {
		places[i] = placeOf(top, root)
		names[places[i]] = root
	}
	for _, place := range places {
		for above := place; above != path.Dir(above); {
			above = path.Dir(above)
			if names[above] != "" {
				return fmt.Errorf("the root %q lies within the root %q; plan them in separate runs", names[place], names[above])
			}
		}
	}
	return nil
}

// placeOf returns a root's path without links, if it has one below top.
func placeOf(top produce.Location, root string) string {
	if resolved, err := filepath.EvalSymlinks(filepath.Join(top.Dir(), root)); err == nil {
		if place, err := top.Rel(resolved); err == nil {
			return place
		}
	}
	return root
}

func glob(top produce.Location, pattern string) (roots []string, err error) {
	pattern, err = relative(top, pattern)
	if err != nil {
		return nil, err
	}
	matches, err := doublestar.Glob(hostDir(top.Dir()), pattern, doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	for _, match := range matches {
		if info, err := hostDir(top.Dir()).Stat(match); err == nil && info.IsDir() && !produce.InReserved(match) {
			roots = append(roots, match)
		}
	}
	return roots, err
}

// hostDir is like os.DirFS, which refuses names that are not UTF-8.
type hostDir string

func (d hostDir) path(name string) string               { return filepath.Join(string(d), name) }
func (d hostDir) Open(name string) (fs.File, error)     { return os.Open(d.path(name)) }
func (d hostDir) Stat(name string) (fs.FileInfo, error) { return os.Stat(d.path(name)) }

func list(top produce.Location, spec string) (roots []string, err error) {
	data, err := input.ReadFile(context.Background(), spec[1:])
	if err != nil {
		return nil, err
	}
	for _, line := range strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		root, err := relative(top, line)
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func relative(top produce.Location, name string) (string, error) {
	rel, err := top.Rel(name)
	if err != nil || name == "" {
		return "", fmt.Errorf("%q is not below %s; name a directory above every root with --root", name, top.Dir())
	}
	return rel, nil
}
