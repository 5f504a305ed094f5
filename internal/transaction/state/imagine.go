package state

import (
	"errors"
	"maps"
	"slices"

	"wvbatch/internal/fs/overlay"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// imagineRecovery lays over the root what recovery would do to it.
func (s *Snapshot) imagineRecovery(changes *overlay.FS) error {
	var running bool
	err := errors.Join(
		s.inReference(func(dir vfs.Dir) (err error) { running, err = dir.Locked(lockName); return err }),
		s.in(Path, func(dir vfs.Dir) error { held, err := shieldHeld(dir); running = running || held; return err }),
	)
	if e, found := s.interrupted(); found && (running || err != nil) {
		return notSettled(e, s.Path)
	}
	if running {
		return nil // it is only tidying up
	}
	for _, e := range slices.Backward(s.Unfinished) {
		if e.Status == Active {
			s.drop(Entry{Status: Done, ID: e.ID, sequence: e.sequence})
		}
	}
	if changes.Recovered(s.Path) {
		return nil
	}
	for _, e := range slices.Backward(slices.Concat(s.superseded, s.Unfinished)) {
		if err := s.imagineRemoval(changes, e); err != nil {
			return stateFailed(err)
		}
	}
	if err := s.imagineNoShelter(changes); err != nil {
		return stateFailed(err)
	}
	changes.AddState(s.Path)
	return nil
}

// imagineNoShelter matters after a power loss, where a backup may be the file in the tree again.
func (s *Snapshot) imagineNoShelter(changes *overlay.FS) error {
	found, err := findShelter(changes.Host(), s.Path)
	if found == nil {
		return err
	}
	defer found.close()
	root, err := openRoot(found.gitDir, found.name)
	if err != nil {
		return err
	}
	defer root.Close()
	return imagineUnlinked(changes, root.View())
}

func imagineUnlinked(changes *overlay.FS, dir tree.View) error {
	return eachLinked(dir, func(_ string, info vfs.Info) error {
		changes.Unlink(info)
		return nil
	})
}

func (s *Snapshot) imagineRemoval(changes *overlay.FS, e Entry) error {
	dir, err := s.view.OpenView(e.Name())
	if err != nil {
		return err
	}
	work, err := tree.NewView(dir)
	if err != nil {
		return err
	}
	defer work.Close()
	if err := imagineUnlinked(changes, work); err != nil || e.Status != Active || slices.Contains(s.superseded, e) {
		return err
	}
	j, err := s.ReadJournal(e)
	if err != nil {
		return journalUnusable(e, err)
	}
	found := newSurvey(e, j, s.Root, work)
	defer found.close()
	back, outputs, err := found.imagineRollback(&changes.Store)
	if err != nil {
		return err
	}
	changes.Record(s.Path, back, outputs)
	for _, file := range back.Files {
		s.Restored = append(s.Restored, file.Path)
	}
	return nil
}

// imagineRollback returns the change that a rollback would make, with its outputs.
func (s *survey) imagineRollback(store *overlay.Store) (back *tree.Change, outputs []overlay.Contents, err error) {
	back = new(tree.Change)
	leaving := map[string]bool{}
	needed := map[string]bool{}
	for i, file := range s.journal.Files {
		found, _, err := s.judge(i)
		if err != nil {
			return nil, nil, err
		}
		if found == intact {
			continue
		}
		var contents overlay.Contents
		if file.Before == nil {
			leaving[file.Path] = true
		} else {
			tree.AddParents(needed, file.Path)
			contents, err = s.keepBackup(i, store)
			if err != nil {
				return nil, nil, err
			}
		}
		back.Files = append(back.Files, tree.Transition{Path: file.Path, After: file.Before})
		outputs = append(outputs, contents)
	}
	for _, path := range slices.Backward(s.journal.Made) {
		dir, err := s.files.Dir(path)
		if err != nil {
			continue // not made yet
		}
		names, err := dir.Names()
		if err != nil {
			return nil, nil, err
		}
		if !slices.ContainsFunc(names, func(name string) bool { return !leaving[path+"/"+name] }) {
			leaving[path] = true
			back.Emptied = append(back.Emptied, tree.Directory{Path: path})
		}
	}
	slices.Reverse(back.Emptied)
	for _, path := range slices.Sorted(maps.Keys(needed)) {
		if info, err := s.files.Stat(path); err != nil || !info.Mode.IsDir() {
			back.Made = append(back.Made, path)
		}
	}
	return back, outputs, nil
}

func (s *survey) keepBackup(i int, store *overlay.Store) (overlay.Contents, error) {
	path, err := s.needBackup(i)
	if err != nil {
		return nil, err
	}
	info, err := s.backups.Stat(path)
	if err != nil {
		return nil, err
	}
	dir, name, _ := s.backups.Parent(path) // still open from the Stat
	return store.Put(info.Size, copyOf(dir, name, info))
}
