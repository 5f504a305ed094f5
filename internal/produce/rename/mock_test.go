package rename

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"wvbatch/internal/produce/lsp"
	"wvbatch/internal/produce/rename/langserver"
)

// TestMain also serves as a language server, with the flaw that its argument names.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "mock" {
		streams := struct {
			io.Reader
			io.WriteCloser
		}{os.Stdin, os.Stdout}
		handler := jsonrpc2.HandlerWithError(mock(os.Args[2]).handle).SuppressErrClosed()
		<-jsonrpc2.NewConn(context.Background(), jsonrpc2.NewBufferedStream(streams, jsonrpc2.VSCodeObjectCodec{}), handler).DisconnectNotify()
		return
	}
	// Under the race detector, each mock would otherwise wait a second as it exits.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// mock serves the .c files of its directory in a toy language, where "a.Name" is
// the symbol Name of the module a, and "use a" imports that module. It renames
// nothing in missed.c, and knows nothing of opaque.c. No symbol may be called int.
//
// Like a real server, it reads a file once, counts a byte order mark if it finds
// one there, and knows of later changes only what it is shown.
type mock string

var mockTexts = map[string]string{}

func mockText(path string) string {
	if _, known := mockTexts[path]; !known {
		text, _ := os.ReadFile(path)
		mockTexts[path] = string(text)
	}
	return mockTexts[path]
}

func mockLines(text string) *lsp.Lines {
	return lsp.NewLines([]byte(strings.Replace(text, lsp.Mark, "\uffff", 1)))
}

func mockDiagnostics(path string) []object {
	found := []object{{"message": "a mere hint", "severity": 4}}
	for range strings.Count(mockText(path), ".int") {
		found = append(found, object{"message": "int is reserved", "severity": 1})
	}
	return found
}

type object = map[string]any

type mention struct {
	path, text string
	start, end int
}

func (m mention) span(shift uint32) object {
	lines := mockLines(m.text)
	start, end := lines.Position(m.start, lsp.UTF16), lines.Position(m.end, lsp.UTF16)
	start.Character, end.Character = start.Character+shift, end.Character+shift
	return object{"start": start, "end": end}
}

// mentions finds the first group of a pattern.
func mentions(pattern string) (found []mention) {
	dir, _ := os.Getwd()
	paths, _ := filepath.Glob(filepath.Join(dir, "*.c"))
	for _, path := range paths {
		text := []byte(mockText(path))
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatchIndex(text, -1) {
			found = append(found, mention{path, string(text), match[2], match[3]})
		}
	}
	return found
}

func (flaw mock) edits(pattern, newText string) object {
	changes := map[string][]object{}
	for _, m := range mentions(pattern) {
		uri := langserver.URI(m.path)
		switch {
		case strings.HasSuffix(uri, "/missed.c") || strings.HasSuffix(uri, "/opaque.c"):
		case flaw == "shifts":
			changes[uri] = append(changes[uri], object{"range": m.span(1), "newText": newText})
		case flaw == "rewrites":
			old := m.text[m.start:m.end]
			text := regexp.MustCompile(pattern).ReplaceAllStringFunc(m.text, func(s string) string { return strings.Replace(s, old, newText, 1) })
			m.start, m.end = 0, len(m.text)
			changes[uri] = []object{{"range": m.span(0), "newText": text}}
		default:
			changes[uri] = append(changes[uri], object{"range": m.span(0), "newText": newText})
		}
	}
	return object{"changes": changes}
}

func (flaw mock) handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	var params struct {
		TextDocument   struct{ URI, Text string }
		ContentChanges []struct{ Text string }
		Position       langserver.Position
		NewName        string
		Files          []struct{ OldURI, NewURI string }
	}
	if request.Params != nil {
		_ = json.Unmarshal(*request.Params, &params)
	}
	path, _ := langserver.Path(params.TextDocument.URI)
	text := []byte(mockText(path))
	offset, _ := mockLines(string(text)).Offset(params.Position, lsp.UTF16)
	name := string(text[offset:wordEnd(text, offset)])
	module := regexp.MustCompile(`(\w+\.|use )?$`).FindString(string(text[:offset]))
	symbol := regexp.QuoteMeta(module) + `(` + name + `)\b`

	switch request.Method {
	case "initialize":
		version := "7"
		if flaw == "kept" {
			version = strconv.Itoa(os.Getpid())
		}
		return object{"serverInfo": object{"name": "mock", "version": version}, "capabilities": object{
			"diagnosticProvider": flaw == "pulls",
			"renameProvider":     true, "definitionProvider": object{},
			"workspace": object{"fileOperations": object{"willRename": flaw != "still"}},
		}}, nil
	case "textDocument/didOpen", "textDocument/didChange":
		mockTexts[path] = params.TextDocument.Text
		if len(params.ContentChanges) > 0 {
			mockTexts[path] = params.ContentChanges[0].Text
		}
		if flaw == "pushes" {
			return nil, conn.Notify(ctx, "textDocument/publishDiagnostics", object{"uri": params.TextDocument.URI, "diagnostics": mockDiagnostics(path)})
		}
	case "textDocument/diagnostic":
		return object{"items": mockDiagnostics(path)}, nil
	case "textDocument/rename":
		switch {
		case params.NewName == "Forever":
			_ = os.WriteFile("asked", nil, 0o600)
			time.Sleep(time.Hour)
		case flaw == "refuses":
			return nil, errors.New("the name is taken")
		case module == "":
			return nil, nil
		}
		return flaw.edits(symbol, params.NewName), nil
	case "workspace/willRenameFiles":
		return flaw.edits(`use (`+moduleName(params.Files[0].OldURI)+`)\b`, moduleName(params.Files[0].NewURI)), nil
	case "textDocument/definition":
		switch {
		case filepath.Base(path) == "opaque.c":
			return nil, errors.New("no package for " + params.TextDocument.URI)
		case module == "use ":
			return object{"uri": langserver.URI(filepath.Join(filepath.Dir(path), name+".c")), "range": mention{}.span(0)}, nil
		case module != "":
			first := mentions(symbol)[0]
			return []object{{"uri": langserver.URI(first.path), "range": first.span(0)}}, nil
		}
	}
	return nil, nil
}
