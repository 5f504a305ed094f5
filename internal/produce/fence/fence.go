// Package fence keeps commands from writing through the symbolic links that lead
// out of a directory. While it stands, each such link leads to a private copy of
// its target, so that reading through it still works.
package fence

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/git"
)

// Place is a directory in which commands run.
type Place struct {
	// Top is the directory, and Original the one that it is a copy of, or Top again.
	// Both are absolute and without links.
	Top, Original string
	// Links are its symbolic links, by their paths from Top. Some may be gone.
	Links []string
}

// Findings name links by their paths from the top.
type Findings struct {
	// WrittenThrough are those behind which something has changed.
	WrittenThrough []string
	// Cut are those that led nowhere, since their targets are too large to copy.
	Cut []string
}

// turn is a link that the fence has given another target.
type turn struct{ link, to string }

type fence struct {
	Place
	outside  mirror
	turns    []turn
	original map[string]string // the links' own targets, by the new ones
}

// Around calls run with the fence in place. Afterwards the links have their own
// targets again, also those that were moved.
func (p Place) Around(ctx context.Context, run func() error) (found Findings, err error) {
	f := &fence{Place: p, outside: mirror{Place: p}, original: map[string]string{}}
	defer f.outside.close()
	if found.Cut, err = f.raise(ctx); err != nil {
		return found, errors.Join(fmt.Errorf("cannot copy what the links lead to: %w", err), f.lower(ctx))
	}
	if len(f.turns) == 0 {
		return found, run()
	}
	before := f.outside.contents()
	if err := run(); err != nil {
		_ = f.lower(ctx) // the commands' failure is the one to report
		return found, err
	}
	for _, changed := range before.differences(f.outside.contents()) {
		leadsThere := func(t turn) bool { _, inside := within(changed, t.to); return inside }
		link := f.turns[max(0, slices.IndexFunc(f.turns, leadsThere))].link
		if !slices.Contains(found.WrittenThrough, link) {
			found.WrittenThrough = append(found.WrittenThrough, link)
		}
	}
	return found, f.lower(ctx)
}

func (f *fence) raise(ctx context.Context) (cut []string, err error) {
	for _, link := range f.Links {
		name := filepath.Join(f.Top, link)
		from, err := os.Readlink(name)
		if err != nil || staysInside(link, from) || !hasNoLinkAbove(name) {
			continue
		}
		to, isCut, err := f.outside.standIn(ctx, filepath.Join(f.Original, link), from)
		if err != nil {
			return nil, err
		}
		if isCut {
			cut = append(cut, link)
		}
		if to == from {
			continue
		}
		// A link that is moved is known only by its target, so that must tell the old one.
		for f.original[to] != "" && f.original[to] != from {
			dir, base := filepath.Split(to)
			to = dir + "." + string(filepath.Separator) + base
		}
		f.original[to] = from
		f.turns = append(f.turns, turn{link, to})
		if err := retarget(name, to); err != nil {
			return nil, err
		}
	}
	f.markInIndex(ctx, "--skip-worktree")
	return cut, nil
}

// staysInside judges by the text alone. Any link that the way passes is judged by itself.
func staysInside(link, target string) bool {
	descent := filepath.ToSlash(target)
	for strings.HasPrefix(descent, "../") || strings.HasPrefix(descent, "./") {
		_, descent, _ = strings.Cut(descent, "/")
	}
	climbsLater := descent != ".." && slices.Contains(strings.Split(descent, "/"), "..")
	isRooted := filepath.IsAbs(target) || strings.HasPrefix(filepath.ToSlash(target), "/")
	return !isRooted && !climbsLater && filepath.IsLocal(filepath.Join(filepath.Dir(link), target))
}

// hasNoLinkAbove guards against a directory that an earlier command has made a link.
func hasNoLinkAbove(name string) bool {
	dir, err := vfs.OS.RealPath(filepath.Dir(name))
	return err == nil && dir == filepath.Dir(name)
}

func retarget(name, target string) error {
	if err := os.Remove(name); err != nil {
		return err
	}
	return os.Symlink(target, name)
}

func (f *fence) lower(ctx context.Context) error {
	if len(f.turns) == 0 {
		return nil
	}
	defer f.markInIndex(ctx, "--no-skip-worktree")
	return filepath.WalkDir(f.Top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink == 0 {
			return nil //nolint:nilerr // Whoever needs what cannot be read says so.
		}
		if target, _ := os.Readlink(name); f.original[target] != "" {
			return retarget(name, f.original[target])
		}
		return nil
	})
}

// markInIndex keeps a command's git from seeing the turned links as changed, and
// from writing the real ones again. Without a usable git there is no such danger.
func (f *fence) markInIndex(ctx context.Context, flag string) {
	byCheckout := map[string][]string{}
	for _, t := range f.turns {
		name := filepath.Join(f.Top, t.link)
		top := git.Top(filepath.Dir(name))
		if _, isOurs := within(top, f.Top); isOurs {
			rel, _ := within(name, top)
			byCheckout[top] = append(byCheckout[top], filepath.ToSlash(rel))
		}
	}
	for top, links := range byCheckout {
		_ = git.Runner{Dir: top}.MarkTracked(ctx, flag, links)
	}
}

// within returns the way from a directory to a path, and whether that stays inside.
func within(path, dir string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}
