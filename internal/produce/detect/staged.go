package detect

import (
	"context"
	"io/fs"
	"path"

	"wvbatch/internal/git"
	"wvbatch/internal/produce"
)

// refuseOnlyStaged notes what the commands changed in git's index and not in
// the files, as git update-index --chmod, add --renormalize and rm --cached do.
func (m *comparison) refuseOnlyStaged(ctx context.Context, pairs []produce.Pair) error {
	changed := map[string]bool{}
	for _, pair := range pairs {
		changed[pair.Path()] = true
	}
	restaged := map[string][]string{} // by checkout
	for _, name := range m.files {
		old, now := m.Listing.index[name], m.now.index[name]
		isUnstaged := now.mode == ""
		wentWithRepository := isUnstaged && m.now.Repositories[old.dir] == nil
		if old == now || wentWithRepository {
			continue
		}
		info, err := m.tree.Lstat(name)
		if spelled, _ := m.isSpelled(name); !spelled || err != nil || info.IsDir() {
			isRestaged := old.mode != now.mode || old.object != now.object
			if now.sparse && isRestaged {
				m.refuseStaged(name)
			}
			continue
		}
		executable := now.mode == git.ModeExecutable
		setsMode := !isUnstaged && info.Mode()&fs.ModeSymlink == 0 && executable != (old.mode == git.ModeExecutable)
		isOnlyInIndex := isUnstaged || !changed[m.FromRoot(name)]
		switch {
		case setsMode && executable != (info.Mode()&0o100 != 0):
			m.refuseStaged(name)
		case old.mode != "" && old.object != now.object && isOnlyInIndex:
			restaged[old.dir] = append(restaged[old.dir], name)
		}
	}
	// Staging or unstaging what was dirty before is no change of the commands'.
	for dir, names := range restaged {
		statuses, err := m.Originals.Uncommitted(ctx, dir, names)
		if err != nil {
			return err
		}
		for _, name := range names {
			isUnstaged := m.now.index[name].mode == ""
			removesCommitted := isUnstaged && statuses[name] != "A"
			if statuses[name] == "" || removesCommitted {
				m.refuseStaged(name)
			}
		}
	}
	return nil
}

func (m *comparison) refuseStaged(name string) {
	m.draft.Refuse(produce.Note{Path: m.FromRoot(name), Reason: reasonOnlyStaged})
}

const reasonOnlyStaged = "the command changed it only in git's index; have it change the file itself, as chmod and rm do"

func (b *Baseline) fromTop(rel string) string { return path.Join(b.Root, rel) }
