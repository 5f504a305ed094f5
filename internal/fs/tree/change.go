package tree

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"

	"wvbatch/internal/digest"
	"wvbatch/internal/fs/portable"
	"wvbatch/internal/fs/vfs"
)

// Change is all that one plan does to a root.
type Change struct {
	Files   []Transition // in portable path order
	Made    []string     // parents first
	Emptied []Directory  // parents first
	// Respells says that paths which differ only in case or Unicode form are meant
	// as different names.
	Respells bool
}

// Transition is what happens to one path. A nil state is absence.
type Transition struct {
	Path          string
	Before, After *State
}

// State identifies a file or a symbolic link.
type State struct {
	SHA256 [digest.Size]byte
	Size   int64
	Mode   fs.FileMode // see [ModeOf]
}

// LinkMode is the mode of every symbolic link, whose permissions mean nothing.
const LinkMode = fs.ModeSymlink | 0o777

// ModeOf returns the mode that a [State] has for an entry.
func ModeOf(info vfs.Info) fs.FileMode {
	if info.Mode&fs.ModeSymlink != 0 {
		return LinkMode
	}
	return info.Mode.Type() | info.Permissions()
}

// IsLink reports whether the state is a symbolic link's. It may be nil.
func (s *State) IsLink() bool { return s != nil && s.Mode == LinkMode }

// IsExecutable reports whether the state is that of a file which its owner may run.
func (s *State) IsExecutable() bool { return s.Mode.IsRegular() && s.Mode&0o100 != 0 }

// Equal reports whether two states, which may be nil, are the same.
func (s *State) Equal(other *State) bool {
	return s == other || s != nil && other != nil && *s == *other
}

// Directory is one that a change removes, as it was.
type Directory struct {
	Path  string
	Mode  fs.FileMode // permissions only
	Owner vfs.Owner
	// Attributes are nil if it has none and would inherit none, or if they are not known.
	Attributes vfs.Attributes
}

// BackupBytes returns the size of the files that the change replaces or removes.
func (c *Change) BackupBytes() (total int64) {
	for _, file := range c.Files {
		if file.Before != nil {
			total += file.Before.Size
		}
	}
	return total
}

// Digests returns a digest of the touched paths before the change, and one after
// it. They cover what git would record, and so are equal between machines.
func (c *Change) Digests() (before, after string) {
	of := func(side func(Transition) *State) string {
		hash := digest.New()
		fmt.Fprint(hash, "wvbatch.paths.sha256.v1\x00")
		var line []byte
		for _, file := range c.Files {
			switch state := side(file); {
			case state == nil:
				line = append(line[:0], "absent"...)
			case state.IsLink():
				line = hex.AppendEncode(append(line[:0], "link "...), state.SHA256[:])
			case state.IsExecutable():
				line = hex.AppendEncode(append(line[:0], "executable "...), state.SHA256[:])
			default:
				line = hex.AppendEncode(append(line[:0], "file "...), state.SHA256[:])
			}
			line = append(append(append(line, ' '), file.Path...), 0)
			hash.Write(line)
		}
		return hex.EncodeToString(hash.Sum(nil))
	}
	return of(func(t Transition) *State { return t.Before }), of(func(t Transition) *State { return t.After })
}

// Twins returns the paths for [View.Twins].
func (c *Change) Twins() map[string]bool {
	if !c.Respells {
		return nil
	}
	paths := make([]string, len(c.Files))
	for i, file := range c.Files {
		paths[i] = file.Path
	}
	return Twins(paths)
}

// Twins returns those of the paths, and of the directories above them, that share
// their portable key with another.
func Twins(paths []string) map[string]bool {
	all := map[string]bool{}
	for _, path := range paths {
		AddParents(all, path)
	}
	for _, path := range paths {
		all[path] = true
	}
	twins := map[string]bool{}
	spellings := map[string]string{}
	for path := range all {
		key := portable.Key(path)
		if other, seen := spellings[key]; seen {
			twins[path], twins[other] = true, true
		}
		spellings[key] = path
	}
	return twins
}

// AddParents adds the directories above path to a set, the root left out.
func AddParents(set map[string]bool, path string) {
	for dir, _ := portable.Split(path); dir != "" && !set[dir]; dir, _ = portable.Split(dir) {
		set[dir] = true
	}
}

// FirstDifferent returns the first path that is not in its After state, or "".
func (v View) FirstDifferent(files []Transition) (string, error) {
	cursor := v.Cursor()
	defer cursor.Close()
	// Where a file was, there may be a directory now, and a link where its directory was.
	directories := map[string]bool{}
	links := map[string]bool{}
	for _, file := range files {
		if file.After != nil {
			AddParents(directories, file.Path)
		}
		if file.After.IsLink() {
			links[file.Path] = true
		}
	}
	for _, file := range files {
		info, err := cursor.Stat(file.Path)
		obstacle, blocked := errors.AsType[*Obstacle](err)
		same := file.After == nil && (Absent(err) || directories[file.Path] || blocked && links[obstacle.Path])
		if err == nil && file.After != nil {
			dir, name, _ := cursor.Parent(file.Path) // still open from the Stat
			same, err = Matches(dir, name, info, file.After)
		}
		if !blocked && IgnoreAbsence(err) != nil {
			return "", err
		}
		if !same {
			return file.Path, nil
		}
	}
	return "", nil
}
