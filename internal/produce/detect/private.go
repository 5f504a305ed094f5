package detect

import (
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

// The modes that apply gives to what is new.
const (
	createdFile      = 0o644
	createdDirectory = 0o755
)

// refusePrivate notes what the commands have left less open than a plan would.
func (m *comparison) refusePrivate(pairs []produce.Pair) {
	if m.ClosedDirs == nil {
		return
	}
	files, dirs := map[string]fs.FileMode{}, map[string]bool{} // with the mode that each will have
	for i, name := range m.Listing.Files {
		if m.Modes[i].IsRegular() && m.Signatures[i] != 0 {
			files[name] = m.Modes[i]
		}
	}
	before := maps.Clone(files)
	for _, pair := range pairs {
		if pair.After == nil {
			continue
		}
		mode := fs.FileMode(createdFile)
		if pair.KeepsMode() {
			mode = before[m.fromTop(pair.Before.Path)]
		}
		files[m.fromTop(pair.After.Path)] = mode
	}
	for name, planned := range files {
		tree.AddParents(dirs, name)
		m.refuseIfLessOpen(name, 0, planned&ReadBits)
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		planned, wasClosed := m.ClosedDirs[dir]
		if !wasClosed {
			planned = createdDirectory
		}
		m.refuseIfLessOpen(dir, fs.ModeDir, planned&OpenBits)
	}
}

func (m *comparison) refuseIfLessOpen(name string, kind, planned fs.FileMode) {
	info, err := m.tree.Lstat(name)
	if err != nil || info.Mode().Type() != kind || planned&^m.tree.Openness(name, info) == 0 {
		return
	}
	m.draft.Refuse(produce.Note{Path: m.FromRoot(name), Reason: fmt.Sprintf(
		"the command made it private, as with the mode %04o, and a plan would leave it open to others; if that does no harm, add chmod go+rX to the command",
		m.tree.Openness(name, info).Perm())})
}
