package rename

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/lsp"
	"wvbatch/internal/produce/rename/langserver"
	"wvbatch/internal/text/python"
)

// pythonMoves rewrites imports for the moves of a run in which a Python module
// changes folder. Servers change only the last name in an import, so here the
// server only says what a word refers to, and the count checks the edits as it
// would check the server's.
type pythonMoves struct {
	*python.Mover
	// covered holds the words that are right after the edits, with true for
	// those that were taken to name a module that moves.
	covered map[place]bool
}

// pythonMoves refuses the moves after which imports would not work. It returns
// nil if the server can make the edits.
func (p *planner) pythonMoves() (*pythonMoves, error) {
	if p.language != pythonLanguage {
		return nil, nil
	}
	var moves []python.Move
	var tasks []*task
	for _, t := range p.tasks {
		if t.isMove() && (!t.movesFile() || python.IsSource(t.from)) {
			if err := p.checkPythonMove(t); err != nil {
				return nil, fmt.Errorf("%s: %w", t.label, err)
			}
			moves = append(moves, python.Move{From: t.from, To: t.to, Folder: !t.movesFile()})
			tasks = append(tasks, t)
		}
	}
	if len(moves) == 0 {
		return nil, nil
	}
	mover, err := python.NewMover(python.NewLayout(p.census.paths), moves)
	switch inPlace := !slices.ContainsFunc(tasks, (*task).changesFolder); {
	case inPlace && err != nil:
		return nil, nil // a file that stops being a module captures nothing
	case inPlace:
		return nil, p.checkCaptures(mover)
	case err != nil:
		return nil, err
	}
	m := &pythonMoves{mover, map[place]bool{}}
	shared := edits{}
	for _, t := range tasks {
		t.rewriter, t.edits = m, shared
	}
	return m, nil
}

// checkCaptures fails if a module would hide one that is imported from elsewhere,
// such as the standard library.
func (p *planner) checkCaptures(mover *python.Mover) error {
	for _, file := range p.involved() {
		if obstacle := mover.Captured(file.Path, file.Data); obstacle != nil {
			line := lsp.NewLines(file.Data).Position(obstacle.Offset, lsp.UTF32).Line
			return errTaken([]produce.Note{{Path: file.Path, Line: int(line) + 1, Reason: obstacle.Reason}})
		}
	}
	return nil
}

func (p *planner) checkPythonMove(t *task) error {
	if wordEnd([]byte(t.newName), 0) < len(t.newName) && len(p.census.places[t.oldName]) > 0 && !t.changesFolder() {
		return fmt.Errorf("an import cannot name %q", t.newName)
	}
	if t.movesFile() && python.Module(t.from) == path.Dir(t.from) {
		return errors.New("it holds its package together; move the folder")
	}
	_, hasStub := slices.BinarySearch(p.census.paths, t.from+"i")
	if hasStub && t.movesFile() && !slices.ContainsFunc(p.tasks, func(other *task) bool { return other.from == t.from+"i" }) {
		return fmt.Errorf("its stub would stay behind; add an entry for %si", t.from)
	}
	return nil
}

// rewrite drafts the edits and the new packages.
func (m *pythonMoves) rewrite(ctx context.Context, s *session, p *planner) error {
	shared := p.tasks[slices.IndexFunc(p.tasks, func(t *task) bool { return t.rewriter != nil })].edits
	var changes []produce.Change
	for _, file := range p.involved() {
		var lost error
		done, err := m.Rewrite(file.Path, file.Data, func(offset int) (is bool) {
			if lost == nil {
				is, lost = s.mayBeModule(ctx, place{file, offset})
			}
			return is
		})
		if obstacle, ok := errors.AsType[*python.Obstacle](err); ok && lost == nil {
			return errors.New("no plan, because an import cannot follow the move:" + produce.List([]produce.Note{s.note(place{file, obstacle.Offset}, "", obstacle.Reason)}))
		}
		if err := errors.Join(lost, context.Cause(ctx)); err != nil {
			return err
		}
		for offset, moved := range done.Covered {
			m.covered[place{file, offset}] = moved
		}
		for _, edit := range done.Edits {
			shared[file] = append(shared[file], produce.Edit{Start: edit.Start, End: edit.End, Text: edit.Text})
		}
		changes = append(changes, produce.Modify(file, shared[file]...))
	}
	for _, file := range m.Inits {
		changes = append(changes, produce.Create(file, "", false))
	}
	for i := range changes {
		p.draft.Add(produce.Fix{Changes: changes[i : i+1], Required: true})
	}
	for _, t := range p.tasks {
		if t.rewriter != nil && t.changesFolder() {
			noteSelfReferences(s, p.draft, t)
		}
	}
	return nil
}

// noteSelfReferences doubts the places where moved code asks where it is.
func noteSelfReferences(s *session, draft *produce.Draft, t *task) {
	for _, file := range t.files {
		for _, name := range []string{"__file__", "__package__"} {
			for _, offset := range findWord(file.Data, name) {
				if python.IsSource(file.Path) {
					draft.Doubt(s.note(place{file, offset}, "OWN_LOCATION", name+" changes with the move"))
				}
			}
		}
	}
}

// mayBeModule reports false if the server knows a word as something else. A
// module is defined at the start of its file.
func (s *session) mayBeModule(ctx context.Context, at place) (bool, error) {
	if err := s.open(ctx, at.file); err != nil {
		return false, err
	}
	found, err := s.Definitions(ctx, s.location(at))
	if isFatal(err) {
		return false, err
	}
	return !slices.ContainsFunc(found, func(l langserver.Location) bool { return l.Position != langserver.Position{} }), nil
}

// respell rewrites a module's full name or path in text. Its last word alone
// says too little, so there the edit changes nothing.
func (m *pythonMoves) respell(t *task, at place) produce.Edit {
	from, to := t.modules()
	now, then := m.Names(from)
	slashed := func(name string) string { return strings.ReplaceAll(name, ".", "/") }
	end := at.offset + len(t.oldName)
	for _, form := range [][2]string{{from, to}, {now, then}, {slashed(now), slashed(then)}} {
		before, found := bytes.CutSuffix(at.file.Data[:end], []byte(form[0]))
		if found && form[0] != t.oldName && opensWord(before) && !bytes.HasSuffix(before, []byte(".")) {
			return produce.Edit{Start: len(before), End: end, Text: form[1]}
		}
	}
	return produce.Edit{Start: end, End: end}
}

// modules returns the Python module that a task moves, and what it becomes.
func (t *task) modules() (from, to string) {
	if t.movesFile() {
		return python.Module(t.from), python.Module(t.to)
	}
	return t.from, t.to
}

// pythonClashes finds the name of a new module or folder in the package that
// receives it, and a module's in the files where it becomes a local name.
func pythonClashes(s *session, p *planner) (notes []produce.Note) {
	involved := p.involved()
	for _, t := range p.tasks {
		if !t.isMove() {
			continue
		}
		_, to := t.modules()
		for module := to; module != "." && (module == to || !p.census.hasFolder(module)); module = path.Dir(module) {
			name := path.Base(module)
			for _, file := range involved {
				if len(findWord(file.Data, name)) == 0 {
					continue
				}
				parsed := python.Parse(file.Data)
				var names map[string]int
				if t.rewriter == nil && slices.ContainsFunc(t.edits[file], func(e produce.Edit) bool { return parsed.Binds(wordStart(file.Data, e.Start)) }) {
					names = parsed.Names()
				} else if python.Module(file.Path) == path.Dir(module) {
					names = parsed.Globals()
				}
				offset, taken := names[name]
				at := place{file, offset}
				if taken && !slices.ContainsFunc(p.tasks, func(other *task) bool { return other.accountsFor(at) }) {
					notes = append(notes, s.note(at, "", name+" would also be the name of the module "+module))
				}
			}
		}
	}
	return notes
}
