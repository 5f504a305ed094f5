package detect

import (
	"context"
	"fmt"
	"path"
	"slices"

	"wvbatch/internal/produce"
)

// Findings are what a comparison shows besides the changes.
type Findings struct {
	// Ignored names the new files that git ignores, and that are therefore no part
	// of the change. Several in one top folder are named by the folder that they share.
	Ignored []string
	// LeavesNoFile says that the root was a whole checkout, and has no file left.
	LeavesNoFile bool
}

// comparison is the directory as the commands have left it.
type comparison struct {
	*Baseline
	draft *produce.Draft
	tree  *produce.Tree
	now   *Listing
	files []string                   // listed before or after the commands
	names map[string]map[string]bool // in each directory
	// isUntouched is true only of files that need not be read.
	isUntouched func(name string) bool
}

// AddChanges adds to a draft all that has changed since the baseline.
func (b *Baseline) AddChanges(ctx context.Context, draft *produce.Draft) (found Findings, err error) {
	m := comparison{Baseline: b, draft: draft, names: map[string]map[string]bool{}}
	m.tree, err = produce.Open(b.Top, b.Options)
	if err != nil {
		return found, fmt.Errorf("the command has removed the directory that it ran in: %w", err)
	}
	defer m.tree.Close()
	m.now, err = m.listAgain(ctx)
	if err != nil {
		return found, fmt.Errorf("cannot list the files that the command left: %w", err)
	}
	if err := m.refuseRepositories(ctx); err != nil {
		return found, err
	}
	m.files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(b.Listing.Files, m.now.Files))))
	pairs, remaining, err := m.pairs(ctx)
	if err != nil {
		return found, err
	}
	if err := m.refuseOnlyStaged(ctx, pairs); err != nil {
		return found, err
	}
	m.refuseToolState()
	m.doubtUnseen()
	pairs = produce.JoinMoves(pairs)
	pairs, found.Ignored, err = m.followIntoIgnored(ctx, pairs)
	if err != nil {
		return found, err
	}
	if err := m.refusePrivate(ctx, pairs); err != nil {
		return found, err
	}
	isWholeCheckout := b.Root == "." && b.Listing.Repositories["."] != nil
	onlyDeletes := len(pairs) > 0 && !slices.ContainsFunc(pairs, func(pair produce.Pair) bool { return pair.After != nil })
	found.LeavesNoFile = isWholeCheckout && onlyDeletes && remaining == 0
	draft.AddPairs(slices.DeleteFunc(pairs, m.refuse))
	return found, nil
}

// listAgain returns the baseline's own listing where git would give the same.
func (m *comparison) listAgain(ctx context.Context) (*Listing, error) {
	hasNothingNew := false
	m.isUntouched = func(string) bool { return false }
	if m.witness != nil {
		m.isUntouched, hasNothingNew = m.witness.Survey()
	}
	old := m.Listing
	if hasOnlyTrackedFiles := len(old.index) == len(old.Files) && len(old.submodules) == 0; hasNothingNew && hasOnlyTrackedFiles {
		return old, nil
	}
	runner := m.Git
	runner.Config = append(slices.Clip(runner.Config), "core.ignoreCase=false") // a name may have changed its case
	return list(ctx, m.tree, ".", runner)
}

// pairs returns the files that differ, with their paths from the root, and how
// many files there are now.
func (m *comparison) pairs(ctx context.Context) (pairs []produce.Pair, remaining int, err error) {
	now, err := m.signatures(ctx)
	if err != nil {
		return nil, 0, err
	}
	var sources []string
	var sourceOf []int // the pair of each
	for i, name := range m.files {
		before := m.signatureBefore(name)
		isOnlyHidden := now[i] == 0 && m.now.index[name].sparse // by a sparse checkout, also one that the commands made
		if now[i] != 0 || isOnlyHidden {
			remaining++
		}
		if now[i] == before || isOnlyHidden {
			continue
		}
		var pair produce.Pair
		if now[i] != 0 {
			pair.After, err = m.tree.ReadEntry(name)
			if err != nil {
				return nil, 0, m.unreadable(name, err)
			}
			pair.After = m.inRoot(pair.After, name)
		}
		switch {
		case before == 0:
		case IsOutside(m.FromRoot(name)):
			pair.Before = &produce.File{Path: m.FromRoot(name)}
		default:
			sources = append(sources, name)
			sourceOf = append(sourceOf, len(pairs))
		}
		pairs = append(pairs, pair)
	}
	originals, err := m.Originals.Read(ctx, sources)
	for i, original := range originals {
		pairs[sourceOf[i]].Before = original
	}
	return pairs, remaining, err
}

func (m *comparison) inRoot(file *produce.File, name string) *produce.File {
	return &produce.File{Path: m.FromRoot(name), Data: file.Data, Executable: file.Executable, Symlink: file.Symlink}
}

func (m *comparison) signatureBefore(name string) Signature {
	if i, listed := slices.BinarySearch(m.Listing.Files, name); listed {
		return m.Signatures[i]
	}
	return 0
}

// signatures returns the present signature of each of the files.
func (m *comparison) signatures(ctx context.Context) (_ []Signature, err error) {
	signatures := make([]Signature, len(m.files))
	toRead := make([]bool, len(m.files))
	for i, name := range m.files {
		if before := m.signatureBefore(name); before != 0 && m.isUntouched(name) {
			signatures[i] = before
			continue
		}
		toRead[i], err = m.isSpelled(name)
		if err != nil {
			return nil, m.unreadable(name, err)
		}
	}
	return signatures, produce.Each(ctx, len(m.files), func(i int) (err error) {
		if !toRead[i] {
			return nil
		}
		signatures[i], err = m.signatureNow(m.tree, m.files[i])
		if err != nil {
			return m.unreadable(m.files[i], err)
		}
		return nil
	})
}

func (m *comparison) unreadable(name string, err error) error {
	return fmt.Errorf("cannot read %q after the command: %w", m.FromRoot(name), err)
}

// isSpelled reports whether there is an entry of exactly this name, also where the
// filesystem ignores case.
func (m *comparison) isSpelled(name string) (bool, error) {
	if name == "." {
		return true, nil
	}
	dir := path.Dir(name)
	if m.names[dir] == nil {
		m.names[dir] = map[string]bool{}
		if spelled, err := m.isSpelled(dir); !spelled {
			return false, err
		}
		names, err := m.tree.Names(dir)
		if err != nil && !IsAbsent(err) {
			return false, err
		}
		for _, name := range names {
			m.names[dir][name] = true
		}
	}
	return m.names[dir][path.Base(name)], nil
}
