// Package replace drafts plans from a search over a tree.
package replace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"unicode/utf8"

	"wvbatch/internal/produce"
	"wvbatch/plan"
)

// Options describe a search.
type Options struct {
	Pattern, With string
	// Regex makes Pattern a regular expression, and With a template.
	Regex            bool
	Word             bool
	Include, Exclude []string
}

// Search is a checked search, which may run on several trees at once.
type Search struct {
	find             finder
	include, exclude globs
	patterns         []string // of both, as they were given
	origin           produce.Origin
}

// New checks the options.
func New(o Options) (*Search, error) {
	if o.Pattern == "" {
		return nil, errors.New("the text to search for is empty")
	} else if !utf8.ValidString(o.Pattern) || !utf8.ValidString(o.With) {
		return nil, errors.New("the search and its replacement must be UTF-8")
	}
	s := &Search{origin: o.origin(), patterns: slices.Concat(o.Include, o.Exclude), find: findLiteral(o.Pattern, o.With, o.Word)}
	var err error
	if o.Regex {
		if s.find, err = findRegexp(o.Pattern, o.With, o.Word); err != nil {
			return nil, err
		}
	}
	if s.include, err = newGlobs("--include", o.Include); err != nil {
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

// outcome is what searching one file gave.
type outcome struct {
	changes []produce.Change
	err     error
}

// Draft searches a tree.
func (s *Search) Draft(ctx context.Context, tree *produce.Tree) (*produce.Draft, error) {
	files := listing{Search: s, tree: tree}
	if err := files.all(ctx); err != nil {
		return nil, err
	}
	draft := produce.NewDraft(tree, s.origin)
	outcomes, buffers := make([]outcome, len(files.paths)), make([][]byte, produce.Workers())
	produce.Parallel(len(outcomes), func(worker, i int) {
		if ctx.Err() == nil {
			outcomes[i] = s.search(draft, tree, files.paths[i], &buffers[worker])
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	for _, note := range files.doubts {
		draft.Doubt(note)
	}
	for i, found := range outcomes {
		if found.err != nil {
			draft.Doubt(produce.NotSearched(files.paths[i], found.err))
		}
		draft.Add(produce.Fix{Changes: found.changes})
	}
	return draft, nil
}

// search reads a file into a worker's buffer.
func (s *Search) search(draft *produce.Draft, tree *produce.Tree, path string, buffer *[]byte) outcome {
	file, err := tree.ReadText(*buffer, path)
	for _, notText := range []error{fs.ErrNotExist, produce.ErrSymlink, produce.ErrNotRegular, produce.ErrBinary} {
		if errors.Is(err, notText) {
			return outcome{}
		}
	}
	if err != nil {
		return outcome{err: err}
	}
	*buffer = file.Data
	if text, ok := produce.FromUTF16(file.Data); ok {
		file.Data, file.Obstacle = text, errors.New("the file is UTF-16, so a plan cannot edit it")
	}
	edits := s.find(file.Data)
	if len(edits) == 0 {
		return outcome{}
	}
	return outcome{changes: []produce.Change{draft.Seal(file, edits)}}
}
