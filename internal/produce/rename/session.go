package rename

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"wvbatch/internal/langserver"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/lsp"
)

// session is a server at work on a tree. It speaks in places.
type session struct {
	*langserver.Client
	tree     *produce.Tree
	language *language
	profile  profile

	opened map[*produce.File]bool
	lines  map[*produce.File]*lsp.Lines
}

// open hands the server the contents that the plan's hashes will guard.
func (s *session) open(ctx context.Context, file *produce.File) error {
	if s.opened[file] || !s.language.has(file.Path) || !file.IsUTF8() {
		return nil
	}
	s.opened[file] = true
	return s.Open(ctx, s.hostPath(file.Path), s.language.id(file.Path), file.Data)
}

// prepare opens a file for each task, and waits until answers can be trusted.
func (s *session) prepare(ctx context.Context, tasks []*task) error {
	var opened []string
	for _, t := range tasks {
		for _, file := range t.files {
			if err := s.open(ctx, file); err != nil {
				return err
			} else if s.opened[file] {
				opened = append(opened, s.hostPath(file.Path))
				break
			}
		}
	}
	return s.profile.settle(ctx, s.Client, opened)
}

// lacks returns why the server cannot do the tasks, or nil.
func (s *session) lacks(tasks []*task) error {
	for _, t := range tasks {
		switch {
		case t.isMove() && !s.CanMove:
			return fmt.Errorf("%s: the server does not offer workspace/willRenameFiles, so imports would not follow; "+
				"move the file yourself, edit its imports, and use plan git", t.label)
		case !t.isMove() && !s.CanRename:
			return fmt.Errorf("%s: the server does not offer textDocument/rename", t.label)
		}
	}
	if !s.CanDefine {
		return errors.New("the server does not offer textDocument/definition, so its edits cannot be checked")
	}
	return nil
}

// ask gets the edits of a task.
func (s *session) ask(ctx context.Context, t *task) (net *lsp.Net, err error) {
	var edit json.RawMessage
	if t.isMove() {
		edit, err = s.WillMove(ctx, langserver.Move{From: s.hostPath(t.from), To: s.hostPath(t.to)})
	} else {
		edit, err = s.Rename(ctx, s.location(t.at), t.newName)
	}
	if refusal, ok := errors.AsType[*langserver.Refusal](err); ok {
		return nil, fmt.Errorf("the server refuses: %w", refusal)
	} else if err != nil {
		return nil, err
	}
	if net, err = lsp.Convert(s.tree, edit, lsp.Options{Encoding: lsp.UTF16, BOM: lsp.BOMCounted}); err != nil {
		return nil, fmt.Errorf("the server's edits cannot be used: %w", err)
	}
	t.edits = net.Edits
	if !t.isMove() && len(t.editsAt(t.at, len(t.oldName))) == 0 {
		return nil, errors.New("the server renames nothing at that place; point at the name in code that belongs to this tree")
	}
	return net, nil
}

func (s *session) hostPath(path string) string { return filepath.Join(s.tree.Dir(), path) }

func (s *session) linesOf(file *produce.File) *lsp.Lines {
	if s.lines[file] == nil {
		s.lines[file] = lsp.NewLines(file.Data)
	}
	return s.lines[file]
}

func (s *session) location(at place) langserver.Location {
	return langserver.Location{Path: s.hostPath(at.file.Path), Position: s.linesOf(at.file).Position(at.offset, lsp.UTF16)}
}

// place finds a location in the tree. It has no file if it lies elsewhere.
func (s *session) place(location langserver.Location) place {
	path, err := s.tree.Rel(location.Path)
	if err != nil {
		return place{}
	}
	file, err := s.tree.Read(path)
	if err != nil {
		return place{}
	}
	offset, _ := s.linesOf(file).Offset(location.Position, lsp.UTF16)
	return place{file, offset}
}

// note names a place as --at does.
func (s *session) note(at place, kind, reason string) produce.Note {
	position := s.linesOf(at.file).Position(at.offset, lsp.UTF32)
	if position.Line == 0 && at.offset > 0 && strings.HasPrefix(string(at.file.Data[:at.offset]), lsp.Mark) {
		position.Character--
	}
	// What a server says must not tie the fingerprint to the checkout's location.
	root := s.tree.Dir()
	reason = strings.NewReplacer(langserver.URI(root)+"/", "", root+string(filepath.Separator), "").Replace(reason)
	return produce.Note{Path: at.file.Path, Line: int(position.Line) + 1, Column: int(position.Character) + 1, Kind: kind, Reason: reason}
}

func (s *session) spell(at place) string {
	note := s.note(at, "", "")
	return fmt.Sprintf("%s:%d:%d", note.Path, note.Line, note.Column)
}

// identity returns the name and version of the server, for the proof.
func (s *session) identity(command []string) (name, version string) {
	return cmp.Or(s.Name, filepath.Base(command[0])), s.profile.version(s.Version)
}
