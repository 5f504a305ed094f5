package rename

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/lsp"
	"wvbatch/internal/produce/rename/langserver"
	"wvbatch/internal/text/python"
)

// session is a server at work on a tree. It speaks in places.
type session struct {
	*langserver.Client
	tree     *produce.Tree
	language *language
	profile  profile

	// shown holds the open files, with true where the server sees another text.
	shown  map[*produce.File]bool
	lines  map[*produce.File]*lsp.Lines
	parsed map[*produce.File]*python.File
}

func newSession(client *langserver.Client, tree *produce.Tree, language *language, profile profile) *session {
	return &session{client, tree, language, profile, map[*produce.File]bool{}, map[*produce.File]*lsp.Lines{}, map[*produce.File]*python.File{}}
}

// open hands the server the contents that the plan's hashes will guard, unless
// the file is open already.
func (s *session) open(ctx context.Context, file *produce.File) error {
	if _, open := s.shown[file]; open {
		return nil
	}
	return s.show(ctx, file, file.Data)
}

// show has the server take a text for a file's contents. It goes without a byte
// order mark, as from an editor, since servers differ in whether they count one.
func (s *session) show(ctx context.Context, file *produce.File, text []byte) error {
	if !s.language.has(file.Path) || !file.IsUTF8() || file.Symlink {
		return nil
	}
	s.shown[file] = !bytes.Equal(text, file.Data)
	return s.Show(ctx, s.hostPath(file.Path), s.language.id(file.Path), bytes.TrimPrefix(text, []byte(lsp.Mark)))
}

// showOnly has the server see some revisions, and every other file as it is.
func (s *session) showOnly(ctx context.Context, revisions map[*produce.File]*revision) error {
	texts := map[*produce.File][]byte{}
	for file, differs := range s.shown {
		if differs {
			texts[file] = file.Data
		}
	}
	for file, r := range revisions {
		texts[file] = r.text
	}
	for _, file := range lsp.ByPath(texts) {
		if err := s.show(ctx, file, texts[file]); err != nil {
			return err
		}
	}
	return nil
}

// prepare opens files, and waits until answers can be trusted. A server that
// read a byte order mark itself might count it, so such files are opened too.
func (s *session) prepare(ctx context.Context, tasks []*task, involved []*produce.File) error {
	var awaited []string
	for _, t := range tasks {
		for _, file := range t.files {
			if err := s.open(ctx, file); err != nil {
				return err
			}
			if _, open := s.shown[file]; open {
				awaited = append(awaited, s.hostPath(file.Path))
				break
			}
		}
	}
	for _, file := range involved {
		if s.language.opensAll || hasMark(file.Data) {
			if err := s.open(ctx, file); err != nil {
				return err
			}
		}
	}
	return s.profile.settle(ctx, s.Client, awaited)
}

// lacks returns why the server cannot do the tasks, or nil.
func (s *session) lacks(tasks []*task) error {
	for _, t := range tasks {
		switch {
		case t.isMove() && t.rewriter == nil && !s.CanMove:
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
	if t.isMove() {
		answer, err := s.WillMove(ctx, langserver.Move{From: s.hostPath(t.from), To: s.hostPath(t.to)})
		net, err = s.convert(ctx, answer, err)
		if err == nil {
			t.edits = net.Edits
		}
		return net, err
	}
	net, err = s.rename(ctx, t.at, t.newName)
	if err != nil {
		return nil, err
	}
	t.edits = net.Edits
	if len(t.editsAt(t.at, len(t.oldName))) == 0 {
		return nil, errors.New("the server renames nothing at that place; point at the name in code that belongs to this tree, and check that the new name is not reserved")
	}
	return net, s.profile.complete(ctx, s, t, t.edits)
}

func (s *session) rename(ctx context.Context, at place, newName string) (*lsp.Net, error) {
	if err := s.open(ctx, at.file); err != nil {
		return nil, err
	}
	answer, err := s.Rename(ctx, s.location(at), newName)
	return s.convert(ctx, answer, err)
}

// convert takes the outcome of a request for edits.
func (s *session) convert(ctx context.Context, answer json.RawMessage, err error) (*lsp.Net, error) {
	if refusal, ok := errors.AsType[*langserver.Refusal](err); ok {
		return nil, fmt.Errorf("the server refuses: %w", refusal)
	}
	if err != nil {
		return nil, err
	}
	net, err := lsp.Convert(ctx, s.tree, answer, lsp.Options{Encoding: lsp.UTF16, BOM: lsp.BOMIgnored})
	if err != nil {
		return nil, fmt.Errorf("the server's edits cannot be used: %w", err)
	}
	for file := range net.Edits {
		// A file that git ignores was not searched, and so was not opened.
		if _, open := s.shown[file]; !open && hasMark(file.Data) && s.language.has(file.Path) && len(net.Edits[file]) > 0 &&
			s.linesOf(file).Position(net.Edits[file][0].Start, lsp.UTF16).Line == 0 {
			return nil, fmt.Errorf("the server edits the first line of %q, and may have counted its byte order mark; remove the mark, or stop ignoring the file", file.Path)
		}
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
