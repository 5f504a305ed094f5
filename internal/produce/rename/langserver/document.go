package langserver

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

// document is a file whose text the server takes from us, not from the disk.
type document struct {
	version int
	text    []byte
}

// Show makes a text the contents of a document, which it opens if need be.
func (c *Client) Show(ctx context.Context, path, languageID string, text []byte) error {
	shown := c.documents[path]
	if shown == nil {
		c.documents[path] = &document{1, text}
		return c.notify(ctx, "textDocument/didOpen", object{"textDocument": object{
			"uri": URI(path), "languageId": languageID, "version": 1, "text": string(text),
		}})
	}
	if bytes.Equal(shown.text, text) {
		return nil
	}
	*shown = document{shown.version + 1, text}
	c.inbox.outdate(path)
	return c.notify(ctx, "textDocument/didChange", object{
		"textDocument":   object{"uri": URI(path), "version": shown.version},
		"contentChanges": []object{{"text": string(text)}},
	})
}

// Shown returns the paths of the open documents, in order.
func (c *Client) Shown() []string { return slices.Sorted(maps.Keys(c.documents)) }

// Problem is an error that a server finds in a document.
type Problem struct {
	Line    int // from 1
	Message string
}

type diagnostic struct {
	Range    struct{ Start Position }
	Severity int
	Message  string
}

// ErrNoDiagnostics says that a server has not told what it finds in a document.
var ErrNoDiagnostics = errors.New("the language server gives no diagnostics")

// Problems returns the errors in each of some documents, as they were last shown.
func (c *Client) Problems(ctx context.Context, paths []string) ([][]Problem, error) {
	problems := make([][]Problem, len(paths))
	for i, path := range paths {
		found, err := c.diagnostics(ctx, path)
		if err != nil {
			return nil, err
		}
		for _, d := range found {
			if d.Severity <= 1 { // an error, or not graded
				problems[i] = append(problems[i], Problem{int(d.Range.Start.Line) + 1, d.Message})
			}
		}
	}
	return problems, nil
}

func (c *Client) diagnostics(ctx context.Context, path string) (found []diagnostic, err error) {
	if c.pullsDiagnostics {
		var report struct{ Items []diagnostic }
		err := c.call(ctx, "textDocument/diagnostic", object{"textDocument": object{"uri": URI(path)}}, &report)
		if _, refused := errors.AsType[*Refusal](err); refused {
			err = ErrNoDiagnostics
		}
		return report.Items, err
	}
	if !c.inbox.hasPublished() {
		return nil, ErrNoDiagnostics
	}
	// Nothing obliges a server to publish again, so the wait must end.
	const patience = 10 * time.Second
	came, err := c.await(ctx, time.After(patience), func() (ok bool) {
		found, ok = c.inbox.latest(path, c.documents[path].version)
		return ok
	})
	if err == nil && !came {
		err = ErrNoDiagnostics
	}
	return found, err
}
