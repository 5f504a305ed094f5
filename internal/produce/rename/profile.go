package rename

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"wvbatch/internal/langserver"
)

// profile is what must be known about one server. Each has its own file.
type profile interface {
	// configure completes the configuration, or refuses a task that the server
	// is known to get wrong. It may write in setup.scratch only.
	configure(ctx context.Context, config *langserver.Config, setup setup) error
	// settle waits until the server has analysed the workspace.
	settle(ctx context.Context, client *langserver.Client, opened []string) error
	// version makes sense of the version that the server reports.
	version(reported string) string
	// isFallback reports whether definitions only stand in for the real one,
	// which the server did not find.
	isFallback(use place, found []definition) bool
	// kinship says what another definition is to the renamed one, if the two
	// must keep one name though the server tells them apart. Otherwise it is "".
	kinship(ctx context.Context, client *langserver.Client, renamed, other definition) (string, error)
}

// setup is what a profile may look at before its server starts.
type setup struct {
	scratch string // an empty folder outside the tree
	tasks   []*task
	census  *census
}

// definition is where a name is defined. Outside the tree, place has no file.
type definition struct {
	langserver.Location
	place
}

func profileFor(command []string, language *language) profile {
	named := func(word string) bool { return strings.Contains(filepath.Base(word), "pyright") }
	switch {
	case language == golang:
		return gopls{}
	case language == python && slices.ContainsFunc(command, named):
		return pyright{}
	}
	return anyServer{}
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

func (anyServer) isFallback(place, []definition) bool { return false }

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
		} else if between {
			words, between = append(words, ""), false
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
	} else if len(words) == 0 {
		return nil, errors.New(`name a language server, such as gopls or "basedpyright-langserver --stdio"`)
	}
	return words, nil
}
