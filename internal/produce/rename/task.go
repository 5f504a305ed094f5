package rename

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"wvbatch/internal/fs/portable"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/lsp"
	"wvbatch/internal/produce/rename/langserver"
	"wvbatch/internal/ui/words"
)

// place is a byte of a file. A tree reads each file once, so places compare.
type place struct {
	file   *produce.File
	offset int
}

// word returns the word that starts at a place, or "".
func (p place) word() string {
	if p.file == nil {
		return ""
	}
	return string(p.file.Data[p.offset:wordEnd(p.file.Data, p.offset)])
}

// task is an entry that has been found in the tree.
type task struct {
	// label names the task in messages and in the plan.
	label string
	// The word that the second count looks for, and what it becomes.
	oldName, newName string

	at place // the symbol, if this is not a move

	from, to string
	files    []*produce.File // what moves, or the file of the symbol

	edits edits // sorted
	// rewriter makes the edits in place of the server. Its tasks share them.
	rewriter *pythonMoves
}

func (t *task) isMove() bool   { return t.from != "" }
func (t *task) isSymbol() bool { return t.from == "" }

// movesFile reports whether the task moves one file, and not a folder.
func (t *task) movesFile() bool { return t.files[0].Path == t.from }

func (t *task) destination(file *produce.File) string { return t.to + file.Path[len(t.from):] }

func (t *task) changesFolder() bool { return path.Dir(t.from) != path.Dir(t.to) }

// done is an entry whose result the tree already has.
type done struct{ error }

func newTask(tree *produce.Tree, entry Entry) (*task, error) {
	if err := entry.Check(); err != nil {
		return nil, err
	}
	if entry.From != "" {
		return newMove(tree, entry)
	}
	name, line, column, _ := entry.place()
	name, err := tree.Rel(name)
	if err != nil {
		return nil, err
	}
	file, err := tree.Read(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read %q below the root: %w", name, err)
	}
	if !file.IsUTF8() {
		return nil, fmt.Errorf("%q is not UTF-8, so a language server cannot read it", name)
	}
	text := file.Data
	lines := lsp.NewLines(text)
	wanted := langserver.Position{Line: uint32(line - 1), Character: uint32(column - 1)}
	offset, _ := lines.Offset(wanted, lsp.UTF32) // no character takes two of these units
	if r, _ := utf8.DecodeRune(text[offset:]); !isWordRune(r) || lines.Position(offset, lsp.UTF32) != wanted {
		return nil, errors.New("there is no name at that place; a column counts characters from 1, and a tab is one")
	}
	start := wordStart(text, offset)
	t := &task{
		oldName: string(text[start:wordEnd(text, offset)]), newName: entry.To,
		at: place{file, start}, files: []*produce.File{file},
	}
	if t.oldName == t.newName {
		return nil, done{fmt.Errorf("the name there is %q already", t.oldName)}
	}
	t.label = fmt.Sprintf("%s to %s at %s:%d:%d", t.oldName, t.newName, name, line, lines.Position(start, lsp.UTF32).Character+1)
	return t, nil
}

func newMove(tree *produce.Tree, entry Entry) (t *task, err error) {
	t = &task{}
	t.from, err = tree.Rel(entry.From)
	if err != nil {
		return nil, err
	}
	t.to, err = tree.Rel(entry.To)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(portable.CheckExtended(t.from), portable.CheckExtended(t.to)); err != nil {
		return nil, fmt.Errorf("a plan cannot name the path: %w", err)
	}
	if strings.HasPrefix(t.to+"/", t.from+"/") {
		return nil, errors.New("it cannot move to or into itself")
	}
	t.files, err = lsp.Files(tree, t.from)
	if err != nil {
		return nil, err
	}
	switch target, err := tree.Lstat(t.to); {
	case len(t.files) == 0 && err == nil:
		return nil, done{fmt.Errorf("it is gone, and %q exists already", t.to)}
	case len(t.files) == 0:
		return nil, fmt.Errorf("there is no file %q below the root, nor a folder of files", t.from)
	case err == nil && target.IsDir() && t.movesFile() && path.Ext(t.from) != "":
		return nil, fmt.Errorf("%q is a folder; give the file's new path, such as %q", t.to, path.Join(t.to, path.Base(t.from)))
	}
	t.label = t.from + " to " + t.to
	t.oldName = path.Base(t.from)
	t.newName = path.Base(t.to)
	if t.movesFile() {
		t.oldName, t.newName = moduleName(t.from), moduleName(t.to)
	}
	return t, nil
}

// clash returns why a task cannot be done beside earlier ones, or nil.
func (t *task) clash(earlier []*task) error {
	for _, other := range earlier {
		if t.at == other.at && t.from == other.from && t.label != other.label {
			return fmt.Errorf("another entry renames %s", other.label)
		}
	}
	return nil
}

// moduleName returns the word by which imports name a file.
func moduleName(file string) string {
	dir, name := portable.Split(file)
	stem := strings.TrimSuffix(name, path.Ext(name))
	switch {
	case stem == "":
		return name
	case dir != "" && (stem == "__init__" || stem == "index" || stem == "mod"):
		return path.Base(dir)
	}
	return stem
}

// moves returns the changes that carry a move's files.
func (t *task) moves() []produce.Change {
	if !t.isMove() {
		return nil
	}
	changes := make([]produce.Change, len(t.files))
	for i, file := range t.files {
		changes[i] = produce.Move(file, t.destination(file))
	}
	return changes
}

// editsAt returns the edits that overlap or touch a range of a file.
func (t *task) editsAt(at place, size int) []produce.Edit {
	edits := t.edits[at.file]
	first := sort.Search(len(edits), func(i int) bool { return edits[i].End >= at.offset })
	last := sort.Search(len(edits), func(i int) bool { return edits[i].Start > at.offset+size })
	return edits[first:last]
}

// covers reports whether the task's rewriter has seen to the word at a place.
func (t *task) covers(at place) bool {
	if t.rewriter == nil {
		return false
	}
	_, covered := t.rewriter.covered[at]
	return covered
}

// accountsFor reports whether the word at a place is the task's to change or keep.
func (t *task) accountsFor(at place) bool {
	if t.rewriter != nil {
		return t.covers(at) && at.word() == t.oldName
	}
	return len(t.editsAt(at, len(at.word()))) > 0
}

// rewrites reports whether the server's edits put the new name in place of an
// occurrence of the old one. It reads their result, so it holds however a server
// cuts its edits, and it notices edits whose positions are off.
func (t *task) rewrites(at place) (bool, error) {
	edits := t.editsAt(at, len(t.oldName))
	text := at.file.Data
	if t.rewriter != nil {
		return t.covers(at) && slices.ContainsFunc(edits, func(e produce.Edit) bool { return e.Start <= at.offset && at.offset < e.End }), nil
	}
	if len(edits) == 0 {
		return false, nil
	}
	start := min(at.offset, wordStart(text, edits[0].Start))
	end := wordEnd(text, max(at.offset+len(t.oldName), edits[len(edits)-1].End))
	after := slices.Clone(text[start:end])
	for _, edit := range slices.Backward(edits) {
		after = slices.Replace(after, edit.Start-start, edit.End-start, []byte(edit.Text)...)
	}
	hasNew := len(findWord(after, t.newName)) > 0
	switch {
	case len(findWord(after, t.oldName)) > 0:
		// A shorthand or an import may keep the old name beside the new one.
		return hasNew && len(findWord(text[start:end], t.oldName)) == 1, nil
	case !hasNew && !t.isMove():
		return false, fmt.Errorf("the server's edit turns %s into %s, so it counts positions differently or saw other contents",
			words.Quote(text[start:end]), words.Quote(after))
	}
	return true, nil
}
