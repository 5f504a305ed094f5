package produce

import (
	"cmp"

	"wvbatch/internal/text/diff"
)

// Pair is a file before and after a change. Before is nil for a new file, and
// After for a deleted one.
type Pair struct{ Before, After *File }

// Path returns the name that the user knows the file by.
func (p Pair) Path() string { return cmp.Or(p.Before, p.After).Path }

// KeepsMode reports whether a plan gives the new file the mode of the old one.
func (p Pair) KeepsMode() bool {
	return p.Before != nil && p.After != nil && p.Before.Symlink == p.After.Symlink && !isPlainOnlyInHalves(p.Before, p.After)
}

// Carried returns the ranges of the old and of the new bytes that the pair's
// changes put into a plan.
func (p Pair) Carried() (old, now [][2]int) {
	for _, change := range Become(p.Before, p.After) {
		if change.creates() || !change.deletes() && change.rewritesBinary() {
			now = append(now, [2]int{0, len(p.After.Data)})
		}
		growth := 0
		for _, edit := range change.edits {
			old = append(old, [2]int{edit.Start, edit.End})
			now = append(now, [2]int{edit.Start + growth, edit.Start + growth + len(edit.Text)})
			growth += len(edit.Text) - (edit.End - edit.Start)
		}
	}
	return old, now
}

// Become returns the changes that turn one file or link into another, for
// [Draft.AddDifference]. Either may be nil.
func Become(before, after *File) []Change {
	switch {
	case before == nil && after == nil:
		return nil
	case before == nil:
		return []Change{create(after)}
	case after == nil:
		return []Change{Delete(before)}
	case !Pair{before, after}.KeepsMode():
		second := create(after)
		second.partner = before.Path
		return []Change{Delete(before), second}
	}
	return []Change{Move(before, after.Path, editsBetween(before, after)...).AsBytes().WithExecutable(after.Executable)}
}

func create(file *File) Change {
	return Change{target: file.Path, contents: string(file.Data), executable: file.Executable && !file.Symlink, symlink: file.Symlink}
}

// isPlainOnlyInHalves reports whether the Weavatrix format can hold a move as a
// delete and a create, but not as a rename, and nothing is lost that way.
func isPlainOnlyInHalves(before, after *File) bool {
	if before.isGuarded {
		return false
	}
	movesToPlainText := before.Path != after.Path && !after.Symlink && after.IsUTF8()
	return movesToPlainText && (before.Executable != after.Executable || !before.IsUTF8())
}

func editsBetween(before, after *File) []Edit {
	a, b := before.Data, after.Data
	if before.IsUTF8() && after.IsUTF8() || !isBinary(a) && !isBinary(b) {
		return editsAt(0, diff.EditsOfFile(a, b))
	}
	return editsAt(0, []diff.Edit{diff.OneEdit(a, b)})
}
