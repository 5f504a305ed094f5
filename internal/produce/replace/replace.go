// Package replace drafts plans from a search over a tree.
//
// A pattern sees each file as UTF-8 with bare line feeds and no byte order mark,
// and its matches are mapped back to the file's own bytes. Other encodings that
// are based on ASCII are searched as they are, with no guess at which one it is.
package replace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// Options describe a search.
type Options struct {
	Pattern, With string
	// Regex makes Pattern a regular expression, and With a template.
	Regex bool
	Word  bool
	// Escapes gives \n, \t, \r and \\ their usual meaning in With.
	Escapes          bool
	Include, Exclude []string
	// SkipSubmodules leaves submodules out without a note, for a caller that
	// cannot change them.
	SkipSubmodules bool
}

// Search is a checked search, which may run on several trees at once.
type Search struct {
	pattern          *pattern
	include, exclude globs
	patterns         []string // of both, as they were given
	origin           produce.Origin
	skipSubmodules   bool
	affordableEdits  int64
}

// New checks the options.
func New(o Options) (*Search, error) {
	if o.Pattern == "" {
		return nil, errors.New("the text to search for is empty")
	}
	if !utf8.ValidString(o.Pattern) || !utf8.ValidString(o.With) {
		return nil, errors.New("the search and its replacement must be UTF-8")
	}
	s := &Search{origin: o.origin(), patterns: slices.Concat(o.Include, o.Exclude), skipSubmodules: o.SkipSubmodules, affordableEdits: affordableEdits}
	var err error
	s.pattern, err = newPattern(o)
	if err != nil {
		return nil, err
	}
	s.include, err = newGlobs("--include", o.Include)
	if err != nil {
		return nil, err
	}
	s.exclude, err = newGlobs("--exclude", o.Exclude)
	return s, err
}

func (o Options) origin() produce.Origin {
	backend := "literal"
	if o.Regex {
		backend = "regex"
	}
	scope := fmt.Sprintf("%s %q", backend, o.Pattern)
	if o.Word {
		scope += " as a word"
	}
	scope += " in text files that git does not ignore"
	if len(o.Include) > 0 {
		scope += fmt.Sprintf(", matching %q", o.Include)
	}
	if len(o.Exclude) > 0 {
		scope += fmt.Sprintf(", except %q", o.Exclude)
	}
	return produce.Origin{Operation: "replace_text", Provenance: plan.LexicalExact, Backend: backend, Scope: plan.Scope{Kind: "TEXT_SEARCH", Value: scope}}
}

// Draft searches a tree. Each match that changes something becomes one edit.
func (s *Search) Draft(ctx context.Context, tree *produce.Tree) (*produce.Draft, error) {
	files := listing{Search: s, tree: tree}
	if err := files.all(ctx); err != nil {
		return nil, err
	}
	draft := produce.NewDraft(tree, s.origin)
	outcomes, err := s.searchAll(ctx, tree, draft, files.paths)
	if err != nil {
		return nil, err
	}
	for _, note := range files.doubts {
		draft.Doubt(note)
	}
	for _, found := range outcomes {
		for _, note := range found.doubts {
			draft.Doubt(note)
		}
		if found.changes != nil {
			draft.Add(produce.Fix{Changes: found.changes})
		}
	}
	return draft, nil
}

// searchAll goes over the files of a huge plan twice: first to count, and then to build.
func (s *Search) searchAll(ctx context.Context, tree *produce.Tree, draft *produce.Draft, paths []string) ([]outcome, error) {
	outcomes := make([]outcome, len(paths))
	workers := make([]*worker, min(produce.Workers(), len(paths)))
	for i := range workers {
		workers[i] = newWorker(s.pattern, tree, draft)
	}
	counted := newTally(draft, s.affordableEdits)
	produce.Parallel(len(paths), func(worker, i int) {
		if ctx.Err() == nil && counted.needs(i) {
			workers[worker].search(ctx, paths[i], &outcomes[i], func(size produce.Size) bool { return counted.add(i, size) })
		}
	})
	if err := cmp.Or(ctx.Err(), admit(draft, paths, outcomes)); err != nil {
		return nil, err
	}
	produce.Parallel(len(paths), func(worker, i int) {
		if ctx.Err() == nil && outcomes[i].isPutOff {
			workers[worker].search(ctx, paths[i], &outcomes[i], func(produce.Size) bool { return true })
		}
	})
	produce.Parallel(len(workers), func(_, i int) { workers[i].hashing.Flush() })
	// A file may have grown meanwhile.
	return outcomes, cmp.Or(ctx.Err(), admit(draft, paths, outcomes))
}

// admit fails at the first file with which the plan passes a limit.
func admit(draft *produce.Draft, paths []string, outcomes []outcome) error {
	var total produce.Size
	for i, found := range outcomes {
		total = total.Plus(found.size)
		if err := draft.Admit(paths[i], found.size, total); err != nil {
			return err
		}
	}
	return nil
}
