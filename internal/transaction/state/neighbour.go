package state

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/plan"
)

// neighbours finds unfinished transactions of roots that lie around or inside one.
// Their files prove nothing, and changing them would make recovery impossible.
type neighbours struct {
	host vfs.FS
	path string // absolute, without links
	// recovered, if set, tells of a root that a preview has already recovered.
	recovered func(root string) bool
}

func (n neighbours) checkAround() error {
	for below, above := n.path, filepath.Dir(n.path); above != below; below, above = above, filepath.Dir(above) {
		dir, err := n.host.OpenRoot(filepath.Join(above, ToolsPath, ownName))
		if err != nil {
			continue // there is no state, or it is none of this user's business
		}
		inner, _ := filepath.Rel(above, n.path)
		err = n.check(dir, above, filepath.ToSlash(inner))
		dir.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// checkInside is a [tree.View.Guard].
func (n neighbours) checkInside(dir vfs.View, path string) error {
	own, err := openState(dir)
	if own == nil {
		// Whatever else has that name is no root's state.
		if errors.Is(err, vfs.ErrNotDir) || errors.Is(err, fs.ErrPermission) {
			return nil
		}
		return err
	}
	defer own.Close()
	return n.check(own, filepath.Join(n.path, path), "")
}

// checkAllInside looks in every directory. One that cannot be read has no files
// that another program could read either.
func (n neighbours) checkAllInside(root tree.View) error {
	root.Guard = n.checkInside
	return root.Walk(func(path string, _ vfs.Info) error {
		if _, name := portable.Split(path); portable.Reserved(name) {
			return fs.SkipDir
		}
		return nil
	})
}

// check passes a transaction whose journal names no path at or below inner.
func (n neighbours) check(state vfs.View, root, inner string) error {
	names, err := state.Names()
	if err != nil || n.recovered != nil && n.recovered(root) {
		return stateFailed(err)
	}
	for _, name := range names {
		e, ok := ParseEntry(name)
		if !ok || e.Status != Staging && e.Status != Active {
			continue
		}
		overlaps := func(file tree.Transition) bool {
			return tree.Within(portable.Key(file.Path), portable.Key(inner)) || tree.Within(inner, file.Path)
		}
		if j, err := (&Listing{view: state}).ReadJournal(e); err != nil || slices.ContainsFunc(j.Files, overlaps) {
			return notSettled(e, root)
		}
	}
	return nil
}

// openState returns nil if a root has no state directory.
func openState(root vfs.View) (vfs.View, error) {
	tools, err := root.OpenView(ToolsPath)
	if err != nil {
		return nil, tree.IgnoreAbsence(err)
	}
	defer tools.Close()
	own, err := tools.OpenView(ownName)
	if err != nil {
		return nil, tree.IgnoreAbsence(err)
	}
	return own, nil
}

func notSettled(e Entry, root string) error {
	return unsettled(e, failf(plan.ErrRecoveryRequired, plan.PhaseLock, nil,
		"the transaction %s in %q is still running or was interrupted, so the files there may be half changed; wait for it, or run: wvbatch recover %s", e.ID, root, shellWord(root)))
}

func shellWord(word string) string {
	if plain, _ := regexp.MatchString(`^[\w/.:@+-]+$`, word); plain {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// View returns the root for reading. It fails if a root around it is in the middle
// of a transaction, and the view refuses to enter such a root inside it.
func (d *Dir) View() (tree.View, error) {
	n := neighbours{host: d.opener.Host, path: d.path}
	view := d.Root.View()
	view.Guard = n.checkInside
	return view, n.checkAround()
}
