package workspace

import (
	"bytes"
	"encoding/gob"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"wvbatch/internal/fs/tempdir"
	"wvbatch/internal/fs/tree"
	"wvbatch/internal/fs/vfs"
	"wvbatch/internal/git"
)

// stamp changes whenever anything is done to a file, since no program can set its
// ChangeTime. Only a write through mapped memory gets past it, on some filesystems.
// Git's index is not enough: it goes by whole seconds, and overlooks permissions and
// all that is inside a nested .git.
type stamp struct {
	Mode                fs.FileMode
	Size                int64
	Inode               uint64
	ModTime, ChangeTime int64
}

// stamps are those of a directory's entries at any depth, by path.
type stamps map[string]stamp

func stampOf(info vfs.Info) stamp {
	if info.Mode.IsDir() {
		return stamp{Mode: info.Mode}
	}
	return stamp{info.Mode, info.Size, info.Inode, info.ModTime, info.ChangeTime}
}

// walk calls visit for each entry below dir, and enters the directories for which
// it returns true.
func walk(dir string, visit func(name string, s stamp) (enter bool, err error)) error {
	top, err := vfs.OS.OpenRoot(dir)
	if err != nil {
		return err
	}
	return walkView(top, ".", visit)
}

func walkView(dir vfs.View, name string, visit func(string, stamp) (bool, error)) error {
	defer dir.Close()
	entries, err := dir.Names()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := dir.Stat(entry)
		if err != nil {
			return err
		}
		enter, err := visit(path.Join(name, entry), stampOf(info))
		if err != nil {
			return err
		}
		if !enter || !info.Mode.IsDir() {
			continue
		}
		below, err := dir.OpenView(entry)
		if err != nil {
			return err
		}
		if err := walkView(below, path.Join(name, entry), visit); err != nil {
			return err
		}
	}
	return nil
}

// part chooses entries of a checkout by their paths.
type part func(name string) bool

func gitPart(name string) bool  { return tree.Within(name, ".git") }
func filePart(name string) bool { return !gitPart(name) }

func takeStamps(dir string, isWanted part) (stamps, error) {
	found := stamps{}
	return found, walk(dir, func(name string, s stamp) (bool, error) {
		if isWanted(name) {
			found[name] = s
		}
		return isWanted(name), nil
	})
}

// sweep removes all in a part of dir that is not as the stamps have it.
func (known stamps) sweep(dir string, isWanted part) error {
	return walk(dir, func(name string, s stamp) (bool, error) {
		if !isWanted(name) || known[name] == s {
			return isWanted(name), nil
		}
		return false, tempdir.RemoveAll(filepath.Join(dir, name))
	})
}

// untouched returns the stamps that still hold in dir.
func (known stamps) untouched(dir string) (stamps, error) {
	same := stamps{}
	return same, walk(dir, func(name string, s stamp) (bool, error) {
		if known[name] == s {
			same[name] = s
		}
		return known[name] == s, nil
	})
}

func (known stamps) attributes() stamps {
	only := stamps{}
	for name, s := range known {
		if git.IsAttributesFile(name) {
			only[name] = s
		}
	}
	return only
}

// awaitTick returns once the filesystem's clock has moved on, so that no later
// write gets the times of an earlier one. It reads the clock from the saved stamps.
func awaitTick(dir string) error {
	view, err := vfs.OS.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer view.Close()
	const coarsest = 2 * time.Second // of FAT
	var first int64
	for pause := time.Duration(0); pause < coarsest; pause = 2*pause + 250*time.Microsecond {
		time.Sleep(pause)
		if err := os.Chtimes(filepath.Join(dir, checkedOutFile), time.Time{}, time.Now()); err != nil {
			return err
		}
		info, err := view.Stat(checkedOutFile)
		if err != nil {
			return err
		}
		if pause == 0 {
			first = info.ChangeTime
		} else if info.ChangeTime != first {
			break
		}
	}
	return nil
}

// checkedOut is what git last wrote into a folder. It only saves work: without it
// everything is written again.
type checkedOut struct {
	// Source stands for all but the tree that decides what the files hold.
	Source            string
	Stamps, GitStamps stamps
}

const checkedOutFile = "stamps.v1"

func loadCheckedOut(dir string) (c checkedOut) {
	data, err := os.ReadFile(filepath.Join(dir, checkedOutFile))
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&c) != nil {
		return checkedOut{}
	}
	return c
}

func (c checkedOut) save(dir string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(c); err != nil {
		return err
	}
	return writeWhole(filepath.Join(dir, checkedOutFile), data.Bytes())
}
