package detect

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wvbatch/internal/fs/tree"
	"wvbatch/internal/produce"
)

// refuseRepositories notes the submodules that came, went or got another commit.
// One that the commands have only checked out is no change, and nor are its files.
func (m *comparison) refuseRepositories(ctx context.Context) error {
	old, now := m.Listing, m.now
	dirs := slices.Concat(slices.Collect(maps.Keys(old.submodules)), slices.Collect(maps.Keys(now.submodules)), slices.Collect(maps.Keys(now.Repositories)))
	slices.Sort(dirs)
	var wereEmpty []string
	for _, dir := range slices.Compact(dirs) {
		before := old.Repositories[dir]
		after := now.Repositories[dir]
		_, isSubmodule := old.submodules[dir]
		changed := old.submodules[dir] != now.submodules[dir]
		switch {
		case dir == "." || dir == m.Root:
			continue
		case before != nil && !isSubmodule: // git add --all in the checkout around it changes nothing here
			continue
		case slices.ContainsFunc(wereEmpty, func(outer string) bool { return tree.Within(dir, outer) }):
			continue
		case before != nil:
			changed = changed || after == nil || before.Head != after.Head
		case !isSubmodule:
			changed = true
		default:
			written, err := m.changedEmptySubmodule(ctx, dir)
			if err != nil {
				return err
			}
			changed = changed || written
			wereEmpty = append(wereEmpty, dir)
		}
		if changed {
			m.draft.Refuse(produce.Note{Path: m.FromRoot(dir), Reason: produce.ReasonSubmodule})
		}
	}
	for _, dir := range wereEmpty {
		now.Files = slices.DeleteFunc(now.Files, func(name string) bool { return strings.HasPrefix(name, dir+"/") })
	}
	return nil
}

// changedEmptySubmodule reports whether a submodule that was not checked out has lost
// its directory, or now holds anything but its commit.
func (m *comparison) changedEmptySubmodule(ctx context.Context, dir string) (bool, error) {
	repo := m.now.Repositories[dir]
	if repo == nil {
		if slices.Contains(m.Listing.Dirs, dir) && !slices.Contains(m.now.Dirs, dir) {
			return true, nil
		}
		isNewInside := func(name string) bool { return strings.HasPrefix(name, dir+"/") && m.signatureBefore(name) == 0 }
		return slices.ContainsFunc(m.now.Files, isNewInside), nil
	}
	if commit, _, _ := strings.Cut(m.Listing.submodules[dir], " "); repo.Head != commit {
		return true, nil
	}
	status, err := repo.List(ctx, "", "status", "--porcelain", "-z", "--untracked-files=normal")
	return len(status) > 0, err
}

// refuseToolState notes what the commands wrote where a plan cannot: in the
// directories of wvbatch and of version control.
func (m *comparison) refuseToolState() {
	written := slices.Clone(m.now.untrackedInStores)
	for _, name := range m.Listing.reserved {
		if m.reservedSignature(name) != m.reserved[name] {
			written = append(written, name)
		}
	}
	for _, name := range written {
		m.draft.Refuse(produce.Note{Path: m.FromRoot(name), Reason: produce.ReasonToolState})
	}
}

// doubtUnseen notes the root's files that the commands never got to see.
func (m *comparison) doubtUnseen() {
	absent := 0
	for i, name := range m.Listing.Files {
		if m.Listing.index[name].sparse && m.Signatures[i] == 0 && !IsOutside(m.FromRoot(name)) {
			absent++
		}
	}
	if absent > 0 {
		m.draft.Doubt(produce.NotSearched(".", fmt.Errorf("the sparse checkout lacks %d of its files", absent)))
	}
	for _, name := range m.Listing.lfsPointers {
		if !IsOutside(m.FromRoot(name)) {
			m.draft.Doubt(produce.NotSearched(m.FromRoot(name), produce.ErrLFSPointer))
		}
	}
}

// refuse notes a change that the root must not get, and reports whether it did.
func (m *comparison) refuse(pair produce.Pair) bool {
	note := produce.Note{Path: pair.Path()}
	endsOutside := pair.After != nil && IsOutside(pair.After.Path)
	switch {
	case IsOutside(pair.Path()) || endsOutside:
		note.Reason = "the command changes files outside the root; name a directory above them with --root"
	case m.hasTelltale(pair.After) && !m.hasTelltale(pair.Before):
		note.Reason = "the command wrote the path of the directory that it ran in, or of the copy that a link led to, into it; have it write a relative path"
	case pair.After != nil && m.wasLFSPointer(pair.Before):
		note.Reason = produce.ErrLFSPointer.Error()
	default:
		return false
	}
	m.draft.Refuse(note)
	return true
}

func (m *comparison) hasTelltale(file *produce.File) bool {
	isHeld := func(telltale string) bool { return bytes.Contains(file.Data, []byte(telltale)) }
	return file != nil && slices.ContainsFunc(m.Telltales, isHeld)
}

func (m *comparison) wasLFSPointer(file *produce.File) bool {
	if file == nil {
		return false
	}
	_, found := slices.BinarySearch(m.Listing.lfsPointers, m.fromTop(file.Path))
	return found
}
