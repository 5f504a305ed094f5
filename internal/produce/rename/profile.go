package rename

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"wvbatch/internal/produce"
	"wvbatch/internal/produce/rename/langserver"
)

// profile is what must be known about one server. Each has its own file.
type profile interface {
	// configure completes the configuration. It may write in setup.scratch only.
	configure(ctx context.Context, config *langserver.Config, setup setup) error
	// settle waits until the server has analysed the workspace.
	settle(ctx context.Context, client *langserver.Client, opened []string) error
	// version makes sense of the version that the server reports.
	version(reported string) string
	// complete adds what the server's answer to a rename is known to leave out.
	complete(ctx context.Context, s *session, t *task, answer edits) error
	// blindSpot says why a twin in a file may be none, or returns "".
	blindSpot(ctx context.Context, s *session, file *produce.File) (string, error)
	// problems returns the errors in files that the server has been shown.
	problems(ctx context.Context, s *session, files []*produce.File) ([][]problem, error)
	// tellsSyntaxApart reports whether those are syntax errors alone.
	tellsSyntaxApart() bool
	// clashes finds the taken names that definitions do not reveal.
	clashes(ctx context.Context, s *session, p *planner) ([]produce.Note, error)
	// kinship says what another definition is to the renamed one, if the two
	// must keep one name though the server tells them apart. Otherwise it is "".
	kinship(ctx context.Context, client *langserver.Client, renamed, other definition) (string, error)
}

// setup is what a profile may look at before its server starts.
type setup struct {
	scratch string // an empty folder outside the tree
	// paths are the tree's files, and sources those that the server must read.
	paths, sources []string
}

// definition is where a name is defined. Outside the tree, place has no file.
type definition struct {
	langserver.Location
	place
}

func profileFor(command []string, language *language) profile {
	switch {
	case language == golang:
		return gopls{}
	case language == pythonLanguage && runs(command, "pyright"):
		return pyright{}
	case language == typescript && runs(command, "typescript-language-server"):
		return tsserver{}
	}
	return anyServer{}
}

// runs reports whether a command names a program, perhaps after npx or the like.
func runs(command []string, program string) bool {
	return slices.ContainsFunc(command, func(word string) bool { return strings.Contains(filepath.Base(word), program) })
}

// Serves reports whether a command is the usual server for the file
// of the first entry.
func Serves(command []string, entries []Entry) bool {
	if len(entries) == 0 {
		return false
	}
	file, _, _, _ := entries[0].place()
	program := languageOf([]string{cmp.Or(file, entries[0].From)}).server
	return program != "" && runs(command, program)
}

// anyServer relies on the protocol alone.
type anyServer struct{}

func (anyServer) configure(context.Context, *langserver.Config, setup) error { return nil }

func (anyServer) settle(ctx context.Context, client *langserver.Client, opened []string) error {
	// Work that opening a document starts is announced before a later answer.
	if len(opened) > 0 {
		if _, err := client.Definitions(ctx, langserver.Location{Path: opened[0]}); isFatal(err) {
			return err
		}
	}
	return client.Settle(ctx)
}

func (anyServer) version(reported string) string { return reported }

func (anyServer) complete(context.Context, *session, *task, edits) error { return nil }

func (anyServer) blindSpot(context.Context, *session, *produce.File) (string, error) { return "", nil }

func (anyServer) problems(ctx context.Context, s *session, files []*produce.File) ([][]problem, error) {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = s.hostPath(file.Path)
	}
	return s.Problems(ctx, paths)
}

func (anyServer) tellsSyntaxApart() bool { return false }

func (anyServer) clashes(_ context.Context, s *session, p *planner) ([]produce.Note, error) {
	if s.language == pythonLanguage {
		return pythonClashes(s, p), nil
	}
	return nil, nil
}

func (anyServer) kinship(context.Context, *langserver.Client, definition, definition) (string, error) {
	return "", nil
}

// isFatal reports whether an error is worse than the refusal of one request.
func isFatal(err error) bool {
	_, refused := errors.AsType[*langserver.Refusal](err)
	return err != nil && !refused
}

// SplitCommand splits a command at spaces outside quotes. No shell reads it, and
// a backslash is an ordinary character, as paths on Windows need.
func SplitCommand(command string) ([]string, error) {
	var words []string
	var quote rune
	between := true
	for _, r := range command {
		if quote == 0 && unicode.IsSpace(r) {
			between = true
			continue
		}
		if between {
			words = append(words, "")
			between = false
		}
		switch {
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 && r == quote:
			quote = 0
		default:
			words[len(words)-1] += string(r)
		}
	}
	if quote != 0 {
		return nil, errors.New("a quote is not closed")
	}
	if len(words) == 0 {
		return nil, errors.New(`name a language server, such as gopls or "basedpyright-langserver --stdio"`)
	}
	return words, nil
}
