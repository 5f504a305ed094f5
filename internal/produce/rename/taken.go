package rename

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/lsp"
	"wvbatch/internal/produce/rename/langserver"
)

// checkNames fails if a new name is taken. Few servers check that, but each can
// say what a name refers to. So the server is shown the result, and a name must
// not refer to anything there that it did not refer to before.
//
// A member may also hide one that its type inherits, which no use reveals. For
// that the server is shown the uses renamed and the declarations not: if one of
// them resolves, the name was there already.
func (p *planner) checkNames(ctx context.Context, s *session) error {
	sets := editsOf(p.tasks, (*task).isSymbol)
	members := edits{}
	for _, set := range sets {
		for file, list := range set {
			for _, edit := range list {
				if start := wordStart(file.Data, edit.Start); start > 0 && file.Data[start-1] == '.' {
					members[file] = append(members[file], edit)
				}
			}
		}
	}
	var suspects []suspect
	for _, trial := range []*trial{{planner: p, session: s, sets: sets, whole: true}, {planner: p, session: s, sets: []edits{members}}} {
		found, err := trial.run(ctx)
		if err != nil {
			return err
		}
		suspects = append(suspects, found...)
	}
	notes, err := s.confirm(ctx, suspects)
	if err != nil {
		return err
	}
	more, err := s.profile.clashes(ctx, s, p)
	notes = append(notes, more...)
	if err != nil || len(notes) == 0 {
		return err
	}
	return errTaken(notes)
}

func errTaken(notes []produce.Note) error {
	return errors.New("no plan, because a new name is taken; choose another, or rename what has it first:" + produce.List(notes))
}

// suspect is a name that may change its meaning. Its places are in the tree as
// it is.
type suspect struct {
	name       string
	use        place
	meaning    definition
	overridden bool // meaning is not what use refers to, but what overrides it
}

// trial shows the server some edits, and asks about the new names.
type trial struct {
	*planner
	session *session
	sets    []edits
	whole   bool // whether sets are all the edits

	revisions map[*produce.File]*revision
	lines     map[*produce.File]*lsp.Lines // of the revisions
}

func (t *trial) run(ctx context.Context) (suspects []suspect, err error) {
	t.revisions, _ = revise(t.sets...)
	t.lines = map[*produce.File]*lsp.Lines{}
	names := t.contested()
	if len(names) == 0 || len(t.revisions) == 0 {
		return nil, nil
	}
	if err := t.session.showOnly(ctx, t.revisions); err != nil {
		return nil, err
	}
	files := lsp.ByPath(t.revisions)
	if t.whole {
		files = t.involved()
	}
	for _, file := range files {
		text := t.text(file)
		var prose []span
		if t.language.prose != nil {
			prose = t.language.prose(text)
		}
		for _, name := range names {
			for _, offset := range findWord(text, name) {
				if regionAt(prose, offset) != inCode || !t.language.has(file.Path) || !file.IsUTF8() {
					continue
				}
				found, err := t.examine(ctx, name, file, offset)
				if err != nil {
					return nil, err
				}
				suspects = append(suspects, found...)
			}
		}
	}
	return suspects, nil
}

// contested returns the new names that the trial could find taken.
func (t *trial) contested() (names []string) {
	claimed := map[string]string{}
	involved := t.involved()
	for _, task := range t.tasks {
		if task.isMove() || slices.Contains(names, task.newName) {
			continue
		}
		exists := func(file *produce.File) bool { return len(findWord(file.Data, task.newName)) > 0 }
		if other, twice := claimed[task.newName]; !t.whole || twice && other != task.oldName || slices.ContainsFunc(involved, exists) {
			names = append(names, task.newName)
		}
		claimed[task.newName] = task.oldName
	}
	return names
}

// examine returns the meanings of a name in the trial that had another name than
// it before.
func (t *trial) examine(ctx context.Context, name string, file *produce.File, offset int) (suspects []suspect, err error) {
	use, written := t.origin(file, offset)
	if !written && !t.whole {
		return nil, nil
	}
	if !written && t.revisions[file] == nil {
		if err := t.session.open(ctx, file); err != nil {
			return nil, err
		}
	}
	at := langserver.Location{Path: t.session.hostPath(file.Path), Position: t.linesOf(file).Position(offset, lsp.UTF16)}
	locations, err := t.session.Definitions(ctx, at)
	if isFatal(err) {
		return nil, err
	}
	for _, location := range locations {
		meaning, renamed := t.definition(location)
		// In a trial of the uses alone, a declaration that loses the name still has it.
		leaves := !t.whole && slices.ContainsFunc(t.tasks, func(task *task) bool { return task.isSymbol() && len(task.editsAt(meaning.place, 1)) > 0 })
		if (written || renamed) && !leaves && meaning.word() != use.word() {
			suspects = append(suspects, suspect{name: name, use: use, meaning: meaning})
		}
	}
	if !t.whole || t.language == golang || !slices.Contains(locations, at) {
		return suspects, nil // in Go, nothing is overridden
	}
	locations, err = t.session.Implementations(ctx, at)
	if isFatal(err) {
		return nil, err
	}
	for _, location := range locations {
		meaning, renamed := t.definition(location)
		if written && !renamed && meaning.word() == name || renamed && meaning.word() != use.word() && t.renamesTo(meaning.word(), name) {
			suspects = append(suspects, suspect{name, use, meaning, true})
		}
	}
	return suspects, nil
}

func (t *trial) renamesTo(old, name string) bool {
	return slices.ContainsFunc(t.tasks, func(task *task) bool { return task.oldName == old && task.newName == name })
}

func (t *trial) text(file *produce.File) []byte {
	if r := t.revisions[file]; r != nil {
		return r.text
	}
	return file.Data
}

func (t *trial) linesOf(file *produce.File) *lsp.Lines {
	if t.revisions[file] == nil {
		return t.session.linesOf(file)
	}
	if t.lines[file] == nil {
		t.lines[file] = lsp.NewLines(t.text(file))
	}
	return t.lines[file]
}

func (t *trial) origin(file *produce.File, offset int) (at place, written bool) {
	if r := t.revisions[file]; r != nil {
		return r.origin(offset)
	}
	return place{file, offset}, false
}

// definition traces a location in the trial back to the tree as it is.
func (t *trial) definition(location langserver.Location) (def definition, written bool) {
	def = definition{location, t.session.place(location)}
	if t.revisions[def.file] != nil {
		offset, _ := t.linesOf(def.file).Offset(location.Position, lsp.UTF16)
		def.place, written = t.origin(def.file, offset)
		def.Location = t.session.location(def.place)
	}
	return def, written
}

// confirm keeps the suspects that did not have their meaning before.
func (s *session) confirm(ctx context.Context, suspects []suspect) (notes []produce.Note, err error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	if err := s.showOnly(ctx, nil); err != nil {
		return nil, err
	}
	noted := map[place]bool{}
	for _, suspect := range suspects {
		ask, verb := s.Definitions, "refer to"
		if suspect.overridden {
			ask, verb = s.Implementations, "be overridden by"
		}
		before, err := ask(ctx, s.location(suspect.use))
		if isFatal(err) {
			return nil, err
		}
		if len(before) == 0 && !suspect.overridden || slices.Contains(before, suspect.meaning.Location) {
			continue
		}
		what := "a definition in " + path.Base(langserver.URI(suspect.meaning.Path))
		if suspect.meaning.file != nil {
			what = "what is defined at " + s.spell(suspect.meaning.place)
		}
		// One reason for each place is enough.
		if !noted[suspect.use] {
			noted[suspect.use] = true
			notes = append(notes, s.note(suspect.use, "", fmt.Sprintf("%s would %s %s", suspect.name, verb, what)))
		}
	}
	return notes, nil
}
