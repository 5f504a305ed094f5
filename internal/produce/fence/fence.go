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
	// Mirror, unless it is empty, is a private directory in which Top lies at
	// [PlaceIn]. Most relative links then find their copies with the targets that they have.
	Mirror string
	// Links are its symbolic links, by their paths from Top. Some may be gone.
	Links []string
}

// Findings name links by their paths from the top.
type Findings struct {
	// WrittenThrough are those behind which something has changed.
	WrittenThrough []string
	// Cut are those that led nowhere, since their targets are too large to copy.
	Cut []string
	// Telltale is a part of the copies' path, or empty. A change that holds it has
	// taken a link's new target for its own.
	Telltale string
}

// lead is where a link leads while the fence stands.
type lead struct{ link, to string }

type fence struct {
	Place
	outside  mirror
	leads    []lead
	turned   []string          // the links that have another target
	original map[string]string // the links' own targets, by the new ones
	reveals  []func(context.Context)
}

// Around calls run with the fence in place. Afterwards the links have their own
// targets again, also those that were moved.
func (p Place) Around(ctx context.Context, run func() error) (found Findings, err error) {
	f := &fence{Place: p, outside: mirror{Place: p, isCut: map[string]bool{}}, original: map[string]string{}}
	defer f.outside.close()
	found.Cut, err = f.raise(ctx)
	if err != nil {
		return found, errors.Join(fmt.Errorf("cannot copy what the links lead to: %w", err), f.lower(ctx))
	}
	if len(f.leads) == 0 {
		return found, run()
	}
	if f.outside.Mirror != "" {
		found.Telltale = filepath.Base(f.outside.Mirror)
	}
	before := f.outside.contents()
	if err := run(); err != nil {
		_ = f.lower(ctx) // the commands' failure is the one to report
		return found, err
	}
	for _, changed := range before.differences(f.outside.contents()) {
		leadsThere := func(l lead) bool { _, inside := within(changed, l.to); return inside }
		link := f.leads[max(0, slices.IndexFunc(f.leads, leadsThere))].link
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
		f.leads = append(f.leads, lead{link, to})
		if isPlainlyRelative(from) && filepath.Join(filepath.Dir(name), from) == to {
			continue
		}
		// A link that is moved is known only by its target, so that must tell the old one.
		for f.original[to] != "" && f.original[to] != from {
			dir, base := filepath.Split(to)
			to = dir + "." + string(filepath.Separator) + base
		}
		f.original[to] = from
		f.turned = append(f.turned, link)
		if err := retarget(name, to); err != nil {
			return nil, err
		}
	}
	f.hideFromGit(ctx)
	return cut, nil
}

// staysInside judges by the text alone. Any link that the way passes is judged by itself.
func staysInside(link, target string) bool {
	return isPlainlyRelative(target) && filepath.IsLocal(filepath.Join(filepath.Dir(link), target))
}

// isPlainlyRelative reports whether a target climbs only at its start.
func isPlainlyRelative(target string) bool {
	descent := filepath.ToSlash(target)
	for strings.HasPrefix(descent, "../") || strings.HasPrefix(descent, "./") {
		_, descent, _ = strings.Cut(descent, "/")
	}
	climbsLater := descent != ".." && slices.Contains(strings.Split(descent, "/"), "..")
	isRooted := filepath.IsAbs(target) || strings.HasPrefix(filepath.ToSlash(target), "/")
	return !isRooted && !climbsLater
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
	if len(f.turned) == 0 {
		return nil
	}
	for _, reveal := range f.reveals {
		reveal(ctx)
	}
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

// hideFromGit keeps a command's git from seeing the turned links as changed, and
// from writing the real ones again. Without a usable git there is no such danger.
func (f *fence) hideFromGit(ctx context.Context) {
	byCheckout := map[string][]git.StandIn{}
	for _, link := range f.turned {
		name := filepath.Join(f.Top, link)
		top := git.Top(filepath.Dir(name))
		if _, isOurs := within(top, f.Top); isOurs {
			path, _ := within(name, top)
			to, _ := os.Readlink(name) // it was made a moment ago
			byCheckout[top] = append(byCheckout[top], git.StandIn{Path: filepath.ToSlash(path), Stored: f.original[to], Shown: to})
		}
	}
	for top, standIns := range byCheckout {
		f.reveals = append(f.reveals, git.Runner{Dir: top}.Substitute(ctx, standIns))
	}
}

// within returns the way from a directory to a path, and whether that stays inside.
func within(path, dir string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}
