package staging

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
)

// made returns the directories that the new files need, parents first.
func (r *run) made() []string {
	made := map[string]bool{}
	for i, slot := range r.plan.Slots {
		if slot.Reader >= 0 {
			continue
		}
		for dir, _ := portable.Split(slot.Path); len(dir) > r.slots[i].existing && !made[dir]; dir, _ = portable.Split(dir) {
			made[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(made))
}

// emptied returns the directories that hold nothing once files have gone,
// parents first.
func emptied(root tree.View, files []tree.Transition) ([]tree.Directory, error) {
	leaving := map[string]int{} // entries, by directory
	candidates := map[string]bool{}
	kept := map[string]bool{}
	for _, file := range files {
		if file.After != nil {
			tree.AddParents(kept, file.Path)
			continue
		}
		tree.AddParents(candidates, file.Path)
		dir, _ := portable.Split(file.Path)
		leaving[dir]++
	}
	cursor := root.Cursor()
	defer cursor.Close()
	var result []tree.Directory
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(candidates))) {
		if kept[path] || leaving[path] == 0 {
			continue
		}
		dir, err := removable(cursor, path, leaving[path])
		if err != nil {
			problem := unreadable(path, err)
			problem.Path = path
			return nil, problem
		}
		if dir != nil {
			result = append(result, *dir)
			parent, _ := portable.Split(path)
			leaving[parent]++
		}
	}
	slices.Reverse(result)
	return result, nil
}

// removable describes a directory that has only the entries that leave. One
// that this process may not remove stays, as with git apply.
func removable(cursor *tree.ViewCursor, path string, leaving int) (*tree.Directory, error) {
	dir, err := cursor.Dir(path)
	if err != nil {
		return nil, err
	}
	if names, err := dir.Names(); err != nil || len(names) > leaving {
		return nil, err
	}
	parent, name, err := cursor.Parent(path)
	if err != nil {
		return nil, err
	}
	if err := parent.Writable(); errors.Is(err, fs.ErrPermission) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	info, err := parent.Stat(name)
	if err != nil || Removable(path, info, cursor.Info()) != nil {
		return nil, err
	}
	attributes, err := attributesToRestore(parent, name)
	return &tree.Directory{Path: path, Mode: info.Permissions(), Owner: info.Owner, Attributes: attributes}, err
}

// attributesToRestore returns nil for a directory that would be the same if it were made again.
func attributesToRestore(parent vfs.View, name string) (vfs.Attributes, error) {
	own, err := parent.Attributes(name)
	if len(own) > 0 || err != nil {
		return own, err
	}
	above, err := parent.Attributes(".")
	if above.Inherited() == nil {
		return nil, err
	}
	return vfs.Attributes{}, err
}
