// Package rename plans renames and moves with a language server, and checks the
// server's edits against a count of its own.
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
// [Plan] checks the entries (newTask), searches the tree (takeCensus), asks the
// server (session.ask) and explains the rest (count.leftovers). What is known
// about one server is in its profile.
package rename

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wvbatch/internal/langserver"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/lsp"
	"wvbatch/internal/safetext"
	"wvbatch/plan"
)

// Options say what to rename, and with which server.
type Options struct {
	Server  []string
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

// Tally divides the places where a name stands.
type Tally struct {
	Name                                           string
	Edited, Lexical, Twins, Uncertain, Unexplained int
}

// String returns the tally as a sentence.
func (t Tally) String() string {
	var total int
	var parts []string
	for _, part := range []struct {
		count int
		what  string
	}{
		{t.Edited, "edited by the server"}, {t.Lexical, "rewritten as text"}, {t.Twins, "of other symbols"},
		{t.Uncertain, "uncertain"}, {t.Unexplained, "unexplained"},
	} {
		if total += part.count; part.count > 0 {
			parts = append(parts, fmt.Sprint(part.count, " ", part.what))
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%s stands in %s: %s", t.Name, english.Plural(total, "place", ""), strings.Join(parts, ", ")), ": ")
}

// planner holds one run.
type planner struct {
	Options
	tree     *produce.Tree
	tasks    []*task
	names    []string // the old names, each once
	language *language
	draft    *produce.Draft

	tallies     []Tally
	lexical     map[*produce.File][]int // where Strings edits
	unexplained []produce.Note
}

// Plan returns one plan for all entries, against the tree as it is. The server
// has ended when it returns.
func Plan(ctx context.Context, tree *produce.Tree, options Options) (*Result, error) {
	p := &planner{Options: options, tree: tree, lexical: map[*produce.File][]int{}}
	if err := p.checkEntries(); err != nil {
		return nil, err
	}
	census, err := takeCensus(ctx, tree, p.names)
	if err != nil {
		return nil, err
	}
	if err := p.consult(ctx, census); err != nil {
		return nil, err
	}
	for _, note := range census.unsearched {
		if p.language.has(note.Path) {
			p.unexplained = append(p.unexplained, note)
		}
		p.draft.Doubt(note)
	}
	if len(p.unexplained) > 0 && !p.AllowPartial {
		var list strings.Builder
		for _, note := range p.unexplained {
			fmt.Fprintf(&list, "\n  %s", note)
		}
		return nil, fmt.Errorf("no plan, because the server's edits leave %s unexplained; --allow-partial lists them in a PARTIAL plan:%s",
			english.Plural(len(p.unexplained), "place", ""), &list)
	}
	result, err := p.draft.Finish(p.AllowPartial)
	if err != nil {
		return nil, err
	}
	return &Result{result, p.tallies}, result.Relabel(plan.LexicalExact, p.lexical)
}

// checkEntries reports every entry that does not fit the tree or another entry,
// and starts the draft with the moves.
func (p *planner) checkEntries() error {
	var errs []error
	var paths, labels []string
	var moves []produce.Change
	for _, entry := range p.Entries {
		t, err := newTask(p.tree, entry)
		if err == nil {
			err = t.clash(p.tasks)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", safetext.Line(entry.At+entry.From), err))
			continue
		}
		p.tasks, labels, moves = append(p.tasks, t), append(labels, t.label), append(moves, t.moves()...)
		for _, file := range t.files {
			paths = append(paths, file.Path)
		}
		if !slices.Contains(p.names, t.oldName) {
			p.names = append(p.names, t.oldName)
		}
	}
	if len(errs) > 0 {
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

// consult runs the server, and drafts its edits and what the count makes of them.
func (p *planner) consult(ctx context.Context, census *census) error {
	scratch, err := os.MkdirTemp("", "wvbatch-rename-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // It holds only what was generated for the server.
	profile := profileFor(p.Server, p.language)
	config := langserver.Config{Command: p.Server, Dir: p.tree.Dir(), Workspace: p.tree.Dir()}
	if err := profile.configure(ctx, &config, setup{scratch, p.tasks, census}); err != nil {
		return err
	}
	client, err := langserver.Start(ctx, config)
	if err != nil {
		return err
	}
	defer client.Close()
	s := &session{client, p.tree, p.language, profile, map[*produce.File]bool{}, map[*produce.File]*lsp.Lines{}}
	p.draft.Origin.Backend, p.draft.Origin.BackendVersion = s.identity(p.Server)
	if err := s.lacks(p.tasks); err != nil {
		return err
	} else if err := s.prepare(ctx, p.tasks); err != nil {
		return err
	}
	counts := map[string][]*task{}
	for _, t := range p.tasks {
		net, err := s.ask(ctx, t)
		if err != nil {
			return fmt.Errorf("%s: %w", t.label, err)
		}
		net.AddTo(p.draft)
		counts[t.oldName] = append(counts[t.oldName], t)
		if t.isMove() && t.changesFolder() {
			p.draft.Doubt(produce.Note{Path: t.from, Kind: "RELATIVE_IMPORTS", Reason: "it changes folder, and the count does not cover its own relative imports"})
		}
	}
	for _, name := range p.names {
		c := &count{session: s, name: name, tasks: counts[name]}
		left, err := c.leftovers(ctx, census.places[name])
		if err != nil {
			return err
		}
		p.record(c, len(census.places[name])-len(left), left)
	}
	return nil
}

// record enters the leftovers of one name in the draft.
func (p *planner) record(c *count, edited int, left []leftover) {
	tally := Tally{Name: c.name, Edited: edited}
	newName, agreed := c.replacement()
	for _, l := range left {
		switch {
		case l.twin:
			tally.Twins++
		case l.region == inCode:
			tally.Unexplained++
			note := c.describe(l)
			if p.unexplained = append(p.unexplained, note); l.missed {
				p.draft.Omit(note)
			} else {
				p.draft.Doubt(note)
			}
		case p.Strings && agreed:
			change := produce.Modify(l.file, produce.Edit{Start: l.offset, End: l.offset + len(c.name), Text: newName})
			if p.draft.Add(produce.Fix{Changes: []produce.Change{change}}) != nil {
				tally.Uncertain++
				continue
			}
			tally.Lexical++
			p.lexical[l.file] = append(p.lexical[l.file], l.offset)
		default:
			tally.Uncertain++
			p.draft.Doubt(c.describe(l))
		}
	}
	p.tallies = append(p.tallies, tally)
}
