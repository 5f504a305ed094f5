package staging

import (
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/planformat/decode"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// checkSystem refuses what this operating system cannot hold. Windows has no
// executable bit, and makes links only with a privilege and for a known target.
func (r *run) checkSystem(slot decode.Slot) error {
	const elsewhere = "apply the plan on Linux or macOS"
	if err := portable.CheckHere(slot.Path); err != nil {
		return refuse(plan.ErrUnsafePath, "this system cannot hold the path %q: %v; %s", slot.Path, err, elsewhere)
	}
	for _, index := range []int{slot.Reader, slot.Writer} {
		switch {
		case runtime.GOOS != "windows" || index < 0:
		case r.plan.Operations[index].Symlink:
			return refuse(plan.ErrSymlinkNotAllowed, "%q is a symbolic link in the plan, and wvbatch changes no links on Windows; %s", slot.Path, elsewhere)
		case r.plan.Operations[index].SetsMode:
			return refuse(plan.ErrStageFailed, "the mode of %q cannot be changed, because Windows has no executable bit; %s", slot.Path, elsewhere)
		}
	}
	return nil
}

// checkSource finds the entry that an operation reads, and fills in info.
func (w *worker) checkSource(op *decode.Operation, info *vfs.Info) (dir vfs.View, name string, err error) {
	*info, err = w.cursor.Stat(op.From)
	if err != nil {
		return nil, "", unreachable(op.From, plan.ErrPathMissing, err)
	}
	switch isLink := info.Mode&fs.ModeSymlink != 0; {
	case isLink && !op.Symlink:
		return nil, "", symlink(op.From)
	case op.Symlink && !isLink:
		return nil, "", refuse(plan.ErrSourceHashMismatch, "%q is %s, expected a symbolic link; %s", op.From, describe(*info), remake)
	case !isLink && !info.Mode.IsRegular():
		return nil, "", refuse(plan.ErrNotRegularFile, "%q is %s, expected a regular file; a plan names each file by itself", op.From, describe(*info))
	}
	if err := Replaceable(op.From, *info); err != nil {
		return nil, "", err
	}
	if info.Size > w.Limits.Get(plan.MaxFileSourceBytes) {
		return nil, "", refuse(plan.ErrSourceTooLarge, "%q has %d bytes; %s", op.From, info.Size, words.Limit(w.Limits, plan.MaxFileSourceBytes))
	}
	dir, name, _ = w.cursor.Parent(op.From) // still open from the Stat
	parent, _ := portable.Split(op.From)
	if err := w.checkWritable(dir, parent, op.From); err != nil {
		return nil, "", err
	}
	return dir, name, Removable(op.From, *info, w.directories[parent])
}

// Replaceable returns why no transaction may replace or remove a file, or nil.
func Replaceable(path string, file vfs.Info) error {
	switch {
	case file.MountPoint:
		return refuse(plan.ErrCrossFilesystem, "%q is a mount point, so it cannot be replaced; unmount it, or leave it out of the plan", path)
	case file.Links > 1:
		return refuse(plan.ErrHardlinkNotAllowed, "%q has %d hard links, and replacing it would separate them; replace it with a copy of itself first", path, file.Links)
	case file.Mode&0o222 == 0:
		return refuse(plan.ErrReadOnlyFile, "%q is read-only (mode %04o); run chmod u+w on it if it may change", path, file.Mode.Perm())
	}
	return nil
}

// Removable returns why this process may not take an entry out of a directory
// that it may write, or nil.
func Removable(path string, entry, dir vfs.Info) error {
	switch {
	case entry.Immutable || dir.Immutable:
		return refuse(plan.ErrReadOnlyFile, "%q or its directory is immutable or append-only; clear that attribute, with chattr -ia or chflags, if it may change", path)
	case dir.Mode&fs.ModeSticky != 0 && !vfs.Owns(entry) && !vfs.Owns(dir):
		return refuse(plan.ErrReadOnlyFile, "%q belongs to another user, and its directory is sticky; run as the owner of either", path)
	}
	return nil
}

func (w *worker) checkWritable(dir vfs.View, dirPath, path string) error {
	if _, known := w.directories[dirPath]; known {
		return nil
	}
	if err := dir.Writable(); err != nil {
		return unwritable(path, dirPath, err)
	}
	w.directories[dirPath] = w.cursor.Info()
	return nil
}

// checkVacant finds the place of a new file free, or notes what has to leave it.
func (w *worker) checkVacant(i int) error {
	path, slot := w.plan.Slots[i].Path, &w.slots[i]
	parent, _ := portable.Split(path)
	dir, reached, err := w.cursor.Deepest(parent)
	slot.existing = len(reached)
	rest := strings.TrimPrefix(path[len(reached):], "/")
	name, _, _ := strings.Cut(rest, "/")
	first := path[:len(path)-len(rest)+len(name)] // the first part of the path that is new

	if obstacle, ok := errors.AsType[*tree.Obstacle](err); ok && !obstacle.Mode.IsDir() && w.leaving[first] {
		err = fs.ErrNotExist
	} else if err == nil || errors.Is(err, fs.ErrNotExist) && w.root.Twins[first] {
		var info vfs.Info
		info, err = dir.Stat(name)
		if err == nil {
			if _, spelled := w.cursor.Stat(first); w.plan.Portable || spelled == nil && !info.Mode.IsDir() {
				return occupied(path, info)
			}
			slot.inTheWay, err = first, fs.ErrNotExist
		}
	}
	if errors.Is(err, fs.ErrNotExist) && first != path {
		err = checkNewNames(dir, rest)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return unreachable(path, plan.ErrPathExists, err)
	}
	return w.checkWritable(dir, reached, path)
}

// checkNewNames asks dir about the names that will be made below it, so that
// one which is too long for the filesystem is refused before any change.
func checkNewNames(dir vfs.View, rest string) error {
	for name := range strings.SplitSeq(rest, "/") {
		const alwaysFits = 128
		if len(name) > alwaysFits {
			if _, err := dir.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return fs.ErrNotExist
}

// checkWayIsCleared makes sure that the change removes whatever stands in the way
// of a new file: a directory, or another spelling on a filesystem that folds names.
func (r *run) checkWayIsCleared(change *tree.Change) error {
	if r.plan.Portable {
		return nil
	}
	gone := map[string]bool{}
	for path := range r.leaving {
		gone[path], gone[portable.Key(path)+"/"] = true, true
	}
	for _, dir := range change.Emptied {
		gone[dir.Path] = true
		gone[portable.Key(dir.Path)+"/"] = true
	}
	cursor := r.root.Cursor()
	defer cursor.Close()
	for i, slot := range r.slots {
		if slot.inTheWay == "" || gone[slot.inTheWay] {
			continue
		}
		if info, err := cursor.Stat(slot.inTheWay); err == nil {
			return r.at(i, occupied(slot.inTheWay, info))
		}
		if !gone[portable.Key(slot.inTheWay)+"/"] {
			return r.at(i, folded(slot.inTheWay))
		}
	}
	return r.checkNewTwins(change)
}

// checkNewTwins refuses two new names that the filesystem would take for one.
func (r *run) checkNewTwins(change *tree.Change) error {
	if !change.Respells {
		return nil
	}
	fresh := slices.Clone(change.Made)
	for _, file := range change.Files {
		if file.Before == nil {
			fresh = append(fresh, file.Path)
		}
	}
	seen := map[string]bool{}
	for _, path := range fresh {
		key := portable.Key(path)
		if seen[key] && foldsCase(r.root) {
			problem := folded(path)
			problem.Path = path
			return problem
		}
		seen[key] = true
	}
	return nil
}

// foldsCase looks for one of a directory's entries in another case. If none has a
// letter, a clash is found only when the second name is made, and rolled back.
func foldsCase(dir vfs.View) bool {
	names, _ := dir.Names()
	for _, name := range names {
		for _, other := range []string{strings.ToUpper(name), strings.ToLower(name)} {
			if other != name {
				_, err := dir.Stat(other)
				return err == nil && !slices.Contains(names, other)
			}
		}
	}
	return false
}
