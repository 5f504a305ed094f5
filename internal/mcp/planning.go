package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wvbatch/internal/input"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/patch"
	"wvbatch/internal/produce/rename"
	"wvbatch/internal/produce/replace"
	"wvbatch/internal/report"
	"wvbatch/internal/secret"
	"wvbatch/validate"
)

// planArguments are the flags that all plan commands have.
type planArguments struct {
	AllowPartial  bool `json:"allowPartial,omitempty" jsonschema:"Plan the rest and list what is left out, instead of failing."`
	AllowEmpty    bool `json:"allowEmpty,omitempty" jsonschema:"Succeed with the status unchanged if there is nothing to change."`
	WeavatrixOnly bool `json:"weavatrixOnly,omitempty" jsonschema:"Refuse changes that the Weavatrix plan format cannot hold."`
	previewArguments
}

type note struct {
	Path   string `json:"path"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	Kind   string `json:"kind,omitempty"`
	Reason string `json:"reason"`
}

func firstNotes(all []produce.Note) (notes []note) {
	for _, n := range all[:min(len(all), mostListed)] {
		n.Path = secret.MaskValues(n.Path)
		n.Reason = secret.Mask(n.Reason)
		notes = append(notes, note(n))
	}
	return notes
}

// planWith makes a plan from the root as it is now, and previews it.
func (s *Server) planWith(ctx context.Context, in planArguments, build func(*produce.Tree) (*produce.Result, error)) (*preview, error) {
	where, err := s.resolve(in.Root)
	if err != nil {
		return nil, err
	}
	tree, err := produce.Open(where.dir, produce.Options{Limits: s.options.Limits, WeavatrixOnly: in.WeavatrixOnly})
	if err != nil {
		return nil, fmt.Errorf("%w; give a directory that exists as root", err)
	}
	defer tree.Close()
	result, err := build(tree)
	if in.AllowEmpty && errors.Is(err, produce.ErrNothingToChange) {
		return &preview{Status: report.Unchanged, Root: where.name}, nil
	}
	if err != nil {
		return nil, inToolWords(err)
	}
	held := &heldPlan{root: where, size: len(result.JSON)}
	if err := requireHoldable(held.size); err != nil {
		return nil, err
	}
	held.plan, err = validate.Bytes(result.JSON, validate.Options{Limits: s.options.Limits})
	if err != nil {
		return nil, err
	}
	p, err := s.check(ctx, held, in.previewArguments)
	if err == nil {
		p.LeftOut = firstNotes(result.Omissions)
		p.Uncertain = firstNotes(result.Doubts)
		p.SyntaxCheck = result.Plan.SyntaxCheck
	}
	return p, err
}

func (in planArguments) finish(draft *produce.Draft, err error) (*produce.Result, error) {
	if err != nil {
		return nil, err
	}
	return draft.Finish(in.AllowPartial)
}

type replaceArguments struct {
	Literal       string   `json:"literal,omitempty" jsonschema:"The text to search for."`
	Regex         string   `json:"regex,omitempty" jsonschema:"A regular expression in RE2 syntax, where ^ and $ match at each line."`
	With          string   `json:"with" jsonschema:"The new text. With regex it may name groups as ${1} or ${name}, and a dollar sign as $$."`
	Escapes       bool     `json:"escapes,omitempty" jsonschema:"Read a backslash and n, t, r or a backslash in with as a line break, a tab, a CR or a backslash."`
	Word          bool     `json:"word,omitempty" jsonschema:"Match only where no letter, digit or underscore adjoins."`
	Include       []string `json:"include,omitempty" jsonschema:"Search only what matches one of these globs, such as *.go or src/**."`
	Exclude       []string `json:"exclude,omitempty" jsonschema:"Do not search what matches one of these globs."`
	ExpectedCount *uint32  `json:"expectedCount,omitempty" jsonschema:"How many replacements you expect. Any other number is an error."`
	planArguments
}

func (s *Server) planReplace(ctx context.Context, in replaceArguments, _ []byte) (*preview, error) {
	if (in.Literal == "") == (in.Regex == "") {
		return nil, errors.New("give one of literal and regex, and not an empty one")
	}
	options := replace.Options{
		Pattern: cmp.Or(in.Literal, in.Regex), Regex: in.Regex != "", With: in.With,
		Escapes: in.Escapes, Word: in.Word, Include: in.Include, Exclude: in.Exclude,
	}
	search, err := replace.New(options)
	if err != nil {
		return nil, inToolWords(err)
	}
	in.AllowEmpty = in.AllowEmpty || in.ExpectedCount != nil && *in.ExpectedCount == 0
	p, err := s.planWith(ctx, in.planArguments, func(tree *produce.Tree) (*produce.Result, error) {
		result, err := in.finish(search.Draft(ctx, tree))
		switch want := in.ExpectedCount; {
		case want == nil:
		case err == nil && result.Edits != int(*want):
			return nil, wrongCount(*want, result.Edits, len(result.Plan.Operations))
		case errors.Is(err, produce.ErrNothingToChange) && *want > 0:
			return nil, wrongCount(*want, 0, 0)
		}
		return result, err
	})
	if hint := options.Hint(); err == nil && hint != "" {
		p.Remarks = append(p.Remarks, secret.Mask(flagsAsArguments(hint)))
	}
	return p, err
}

func wrongCount(want uint32, edits, files int) error {
	return fmt.Errorf("expectedCount is %d, but the search gives %s in %s, so there is no plan. "+
		"Call again without expectedCount to see them, then correct the search or the count",
		want, report.Count(edits, "replacement"), report.Count(files, "file"))
}

type diffArguments struct {
	Diff  string  `json:"diff" jsonschema:"The text of a unified diff, as git diff or diff -u prints it."`
	Strip *uint16 `json:"strip,omitempty" jsonschema:"How many leading directories to drop from each name. By default as many as make old and new names agree."`
	planArguments
}

func (s *Server) planDiff(ctx context.Context, in diffArguments, _ []byte) (*preview, error) {
	depth := patch.GuessDepth
	if in.Strip != nil {
		depth = int(*in.Strip)
	}
	// A string in a tool call often lacks its last line end, and a diff has its own
	// way to say that a file does.
	if in.Diff != "" && !strings.HasSuffix(in.Diff, "\n") {
		in.Diff += "\n"
	}
	diff, err := input.ReadAll(strings.NewReader(in.Diff))
	if err != nil {
		return nil, err
	}
	return s.planWith(ctx, in.planArguments, func(tree *produce.Tree) (*produce.Result, error) {
		draft, err := patch.Draft(ctx, tree, diff, depth)
		if err == nil {
			err = draft.RequireCheckedOut(ctx)
		}
		return in.finish(draft, err)
	})
}

type renameEntry struct {
	At   string `json:"at,omitempty" jsonschema:"PATH:LINE:COL of a place in the symbol's name. Both numbers count from 1."`
	From string `json:"from,omitempty" jsonschema:"A file or folder to move, in place of at."`
	To   string `json:"to,omitempty" jsonschema:"The new name, or with from the new path."`
}

type renameArguments struct {
	renameEntry
	Entries []renameEntry `json:"entries,omitempty" jsonschema:"Several renames and moves for one plan, each against the files as they are now."`
	Strings bool          `json:"strings,omitempty" jsonschema:"Also rewrite the name in comments, strings and files of other languages."`
	planArguments
}

func (in renameArguments) entries() ([]rename.Entry, error) {
	given := in.Entries
	if single := (in.renameEntry != renameEntry{}); single == (len(given) > 0) {
		return nil, errors.New("give at and to, or from and to, or entries")
	} else if single {
		given = []renameEntry{in.renameEntry}
	}
	entries := make([]rename.Entry, len(given))
	for i, entry := range given {
		entries[i] = rename.Entry(entry)
		if err := entries[i].Check(); err != nil {
			return nil, inToolWords(err)
		}
	}
	return entries, nil
}

func (s *Server) planRename(ctx context.Context, in renameArguments, _ []byte) (*preview, error) {
	entries, err := in.entries()
	if err != nil {
		return nil, err
	}
	if len(s.languages) == 0 {
		return nil, errors.New("this server has no language server. Ask the user to start it with one, as in --server gopls, " +
			"or use plan_replace with word and read its diff closely")
	}
	// The first server also stands for every language that wvbatch knows no server of.
	language := s.languages[max(0, slices.IndexFunc(s.options.LanguageServers, func(command []string) bool {
		return rename.Serves(command, entries)
	}))]
	ctx, cancel := context.WithTimeoutCause(ctx, s.options.RenameTimeout,
		fmt.Errorf("the rename took more than %v. Ask the user to start the server with a longer --timeout", s.options.RenameTimeout))
	defer cancel()
	var tallies []rename.Tally
	p, err := s.planWith(ctx, in.planArguments, func(tree *produce.Tree) (*produce.Result, error) {
		result, err := language.Plan(ctx, tree, rename.Options{Entries: entries, Strings: in.Strings, AllowPartial: in.AllowPartial})
		if err != nil {
			return nil, err
		}
		tallies = result.Tallies
		return result.Result, nil
	})
	if err != nil {
		return nil, err
	}
	for _, tally := range tallies[:min(len(tallies), mostListed)] {
		p.Remarks = append(p.Remarks, secret.Mask(tally.String()))
	}
	return p, nil
}
