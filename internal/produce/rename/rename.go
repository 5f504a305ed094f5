// Package rename plans renames and moves with a language server, and checks the
// server's edits before they become a plan.
//
// # The second count
//
// A server that misses a reference gives no error. So the tree is searched for
// each old name as a whole word, and the places that the edits rewrite are
// subtracted. Each leftover must then be explained. It is
//
//   - a twin, if it resolves to another symbol, and is left alone;
//   - uncertain, in a comment, a string or a file of another language;
//   - unexplained otherwise, which stops the run.
//
// # The steps
//
// planner.plan checks the entries (newTask), searches the tree (takeCensus), gets
// the edits (session.ask, or pythonMoves), and explains the rest
// (count.leftovers). Then it looks at the result: touched files must still parse
// (checkSyntax), and a new name must not be taken (checkNames). What is known
// about one server is in its profile.
package rename

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/lsp"
	"wvbatch/internal/ui/words"
	"wvbatch/plan"
)

// Options say what to rename.
type Options struct {
	Entries []Entry
	// Strings rewrites the uncertain leftovers too.
	Strings bool
	// AllowPartial lists unexplained leftovers in the plan, instead of failing.
	AllowPartial bool
}

// Result is a plan, and how the count of each old name came out.
type Result struct {
	*produce.Result
	Tallies []Tally
}

// UnexplainedError lists the places in code that the edits may have missed.
type UnexplainedError struct {
	Places []produce.Note
}

func (e *UnexplainedError) Error() string {
	var list strings.Builder
	for _, note := range e.Places {
		fmt.Fprintf(&list, "\n  %s", note)
	}
	return fmt.Sprintf("no plan, because the edits leave %s unexplained; --allow-partial lists them in a PARTIAL plan:%s",
		english.Plural(len(e.Places), "place", ""), &list)
}

// planner makes one plan.
type planner struct {
	Options
	tree     *produce.Tree
	tasks    []*task
	language *language
	census   *census
	draft    *produce.Draft

	tallies     []Tally
	lexical     edits // those of Strings
	unexplained []produce.Note
}

func (p *planner) plan(ctx context.Context, server *Server) (result *Result, err error) {
	if err := p.tree.RequireSettled(); err != nil { // the server reads the disk
		return nil, err
	}
	if err := p.checkEntries(); err != nil {
		return nil, err
	}
	p.census, err = takeCensus(ctx, p.tree, p.tasks, p.language)
	if err != nil {
		return nil, err
	}
	if err := p.checkDestinations(); err != nil {
		return nil, err
	}
	moves, err := p.pythonMoves()
	if err != nil {
		return nil, err
	}
	s, err := server.session(ctx, p)
	if err != nil {
		return nil, err
	}
	p.draft.Origin.Backend, p.draft.Origin.BackendVersion = s.identity(server.command)
	if err := p.gatherEdits(ctx, s, moves); err != nil {
		return nil, err
	}
	if err := p.countLeftovers(ctx, s); err != nil {
		return nil, err
	}
	p.draft.Origin.SyntaxCheck, err = p.checkSyntax(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := p.checkNames(ctx, s); err != nil {
		return nil, err
	}
	return p.finish(ctx)
}

// checkEntries reports every entry that does not fit the tree or another entry,
// and starts the draft with the moves.
func (p *planner) checkEntries() error {
	if len(p.Entries) == 0 {
		return errors.New("there is no entry; " + entryForms)
	}
	var errs []error
	var paths, labels []string
	var moves []produce.Change
	for _, entry := range p.Entries {
		t, err := newTask(p.tree, entry)
		if err == nil {
			err = t.clash(p.tasks)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", words.Line(entry.At+entry.From), err))
			continue
		}
		p.tasks = append(p.tasks, t)
		labels = append(labels, t.label)
		moves = append(moves, t.moves()...)
		for _, file := range t.files {
			paths = append(paths, file.Path)
		}
	}
	if len(errs) > 0 {
		if len(p.tasks) == 0 && !slices.ContainsFunc(errs, func(err error) bool { return !errors.As(err, new(done)) }) {
			return fmt.Errorf("%w: %w", produce.ErrNothingToChange, errors.Join(errs...))
		}
		return errors.Join(errs...)
	}
	p.language = languageOf(paths)
	for _, t := range p.tasks {
		if !t.isMove() && !p.language.has(t.at.file.Path) {
			return fmt.Errorf("%s: one server serves a run, and this one is for %s; make a plan for each language", t.label, p.language.name)
		}
	}
	p.draft = produce.NewDraft(p.tree, produce.Origin{
		Operation:  "rename_symbol",
		Provenance: plan.ExactLSP,
		Scope: plan.Scope{
			Kind:      "TEXT_SEARCH",
			Value:     "the old names as whole words, in every text file that git does not ignore, for: " + strings.Join(labels, "; "),
			Languages: []string{p.language.name},
		},
	})
	// As one fix, so that a move may take the place that another leaves.
	if setAside := p.draft.Add(produce.Fix{Changes: moves}); setAside != nil {
		return errors.New(setAside.String())
	}
	return nil
}

// involved returns the source files that may need an edit, or hold a new name.
func (p *planner) involved() []*produce.File {
	files := map[*produce.File]bool{}
	for _, file := range p.census.files {
		files[file] = true
	}
	for _, t := range p.tasks {
		for _, file := range t.files {
			files[file] = true
		}
	}
	return slices.DeleteFunc(lsp.ByPath(files), func(file *produce.File) bool { return !p.language.has(file.Path) || file.Symlink })
}

// gatherEdits drafts the edits of every task.
func (p *planner) gatherEdits(ctx context.Context, s *session, moves *pythonMoves) error {
	if err := s.lacks(p.tasks); err != nil {
		return err
	}
	if err := s.prepare(ctx, p.tasks, p.involved()); err != nil {
		return err
	}
	for _, t := range p.tasks {
		if t.rewriter != nil {
			continue
		}
		net, err := s.ask(ctx, t)
		if err != nil {
			return fmt.Errorf("%s: %w", t.label, err)
		}
		net.AddTo(p.draft)
		if t.isMove() && t.changesFolder() {
			p.draft.Doubt(produce.Note{Path: t.from, Kind: "RELATIVE_IMPORTS", Reason: "it changes folder, and the count does not cover its own relative imports"})
		}
	}
	if moves == nil {
		return nil
	}
	return moves.rewrite(ctx, s, p)
}

func (p *planner) finish(ctx context.Context) (*Result, error) {
	for _, note := range p.census.unsearched {
		if p.language.has(note.Path) {
			p.unexplained = append(p.unexplained, note)
		}
		p.draft.Doubt(note)
	}
	if len(p.unexplained) > 0 && !p.AllowPartial {
		return nil, &UnexplainedError{p.unexplained}
	}
	if err := p.draft.RefuseSecrets(ctx, p.tree); err != nil {
		return nil, err
	}
	result, err := p.draft.Finish(p.AllowPartial)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(p.tasks, func(t *task) bool { return t.rewriter != nil }); i >= 0 {
		err = result.Relabel(plan.Resolved, p.tasks[i].edits.starts())
	}
	return &Result{result, p.tallies}, errors.Join(err, result.Relabel(plan.LexicalExact, p.lexical.starts()))
}
