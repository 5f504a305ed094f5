package detect

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/produce"
)

// ReadBits let other users read a file, and OpenBits list and enter a directory.
const (
	ReadBits = 0o044
	OpenBits = 0o055
)

// refusePrivate notes what the commands have left less open than a plan would.
func (m *comparison) refusePrivate(ctx context.Context, pairs []produce.Pair) error {
	if m.ClosedDirs == nil {
		return nil
	}
	planned := m.plannedOpenness(pairs)
	names := slices.Sorted(maps.Keys(planned))
	closed := make([]*produce.Note, len(names))
	err := produce.Each(ctx, len(names), func(i int) error {
		wanted := planned[names[i]]
		now, err := m.tree.Openness(names[i])
		if isStillThere := err == nil && now.Type() == wanted.Type(); isStillThere && wanted&^now != 0 {
			closed[i] = &produce.Note{Path: m.FromRoot(names[i]), Reason: fmt.Sprintf(reasonPrivate, now.Perm())}
		}
		return nil
	})
	for _, note := range closed {
		if note != nil {
			m.draft.Refuse(*note)
		}
	}
	return err
}

const reasonPrivate = "the command made it private, as with the mode %04o, and a plan would leave it open to others; " +
	"if that does no harm, add chmod go+rX to the command"

// plannedOpenness returns the type of each file and directory, and what others may do
// with it once a plan of the pairs is applied.
func (m *comparison) plannedOpenness(pairs []produce.Pair) map[string]fs.FileMode {
	before := map[string]fs.FileMode{}
	for i, name := range m.Listing.Files {
		if m.Modes[i].IsRegular() && m.Signatures[i] != 0 {
			before[name] = m.Modes[i] & ReadBits
		}
	}
	planned := maps.Clone(before)
	for _, pair := range pairs {
		if pair.Before != nil {
			delete(planned, m.fromTop(pair.Before.Path))
		}
	}
	for _, pair := range pairs {
		if pair.KeepsMode() {
			planned[m.fromTop(pair.After.Path)] = before[m.fromTop(pair.Before.Path)]
		} else if pair.After != nil {
			planned[m.fromTop(pair.After.Path)] = ReadBits
		}
	}
	dirs := map[string]bool{}
	for name := range planned {
		tree.AddParents(dirs, name)
	}
	for dir := range dirs {
		planned[dir] = fs.ModeDir | OpenBits
		if mode, wasClosed := m.ClosedDirs[dir]; wasClosed {
			planned[dir] = fs.ModeDir | mode&OpenBits
		}
	}
	return planned
}
