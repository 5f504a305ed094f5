// Package langserver runs a language server and asks it about names, over the
// Language Server Protocol. It knows nothing of plans or of any one server.
//
// Paths are absolute and characters count UTF-16 code units. A [*Refusal] is a
// server's answer to one request; after any other error the server is gone.
package langserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"wvbatch/internal/safetext"
	"wvbatch/internal/version"
)

// Config says how to run a server.
type Config struct {
	Command   []string
	Dir       string   // the working directory
	Env       []string // added to this process's environment
	Workspace string   // the folder that the server is told to analyse
	// Settings answers workspace/configuration, by section.
	Settings map[string]any
}

// Client is a connection to a server that it started. Close it.
type Client struct {
	// Name and Version are what the server calls itself, and may be empty.
	Name, Version string
	// What the server offers.
	CanRename, CanDefine, CanListReferences, CanMove bool

	process *process
	conn    *jsonrpc2.Conn
	inbox   *inbox
}

// Refusal is an error that the server gave as its answer.
type Refusal struct {
	Message string
}

func (r *Refusal) Error() string { return safetext.Block(r.Message) }

// Start runs a server and completes the handshake. When ctx ends, every call
// returns with its cause, even one that is blocked in a write.
func Start(ctx context.Context, config Config) (*Client, error) {
	process, err := startProcess(config)
	if err != nil {
		return nil, err
	}
	c := &Client{process: process, inbox: &inbox{
		folders:   []object{{"uri": URI(config.Workspace), "name": filepath.Base(config.Workspace)}},
		settings:  config.Settings,
		log:       &process.log,
		working:   map[string]bool{},
		diagnosed: map[string]bool{},
		changed:   make(chan struct{}),
	}}
	stream := jsonrpc2.NewBufferedStream(process, jsonrpc2.VSCodeObjectCodec{})
	c.conn = jsonrpc2.NewConn(ctx, stream, c.inbox, jsonrpc2.SetLogger(&process.log))
	if err := c.initialize(ctx, config.Workspace); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) initialize(ctx context.Context, workspace string) error {
	var result struct {
		ServerInfo   struct{ Name, Version string }
		Capabilities struct {
			PositionEncoding                                       string
			RenameProvider, DefinitionProvider, ReferencesProvider offered
			Workspace                                              struct {
				FileOperations struct{ WillRename offered }
			}
		}
	}
	err := c.call(ctx, "initialize", object{
		"processId":        os.Getpid(),
		"clientInfo":       object{"name": "wvbatch", "version": version.Number},
		"rootUri":          URI(workspace),
		"workspaceFolders": c.inbox.folders,
		"capabilities":     clientCapabilities,
	}, &result)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return fmt.Errorf("the language server refused to start: %w", refusal)
	} else if err != nil {
		return err
	}
	offers := result.Capabilities
	if offers.PositionEncoding != "" && offers.PositionEncoding != "utf-16" {
		return fmt.Errorf("the language server counts characters in %s, which it was not offered; set it to utf-16",
			safetext.Quote(offers.PositionEncoding))
	}
	c.Name, c.Version = result.ServerInfo.Name, result.ServerInfo.Version
	c.CanRename, c.CanDefine = bool(offers.RenameProvider), bool(offers.DefinitionProvider)
	c.CanListReferences, c.CanMove = bool(offers.ReferencesProvider), bool(offers.Workspace.FileOperations.WillRename)
	return c.notify(ctx, "initialized", object{})
}

// Close asks the server to end, kills it if it does not, and reaps it.
func (c *Client) Close() {
	hangUp := time.AfterFunc(exitGrace, func() { c.conn.Close() })
	defer hangUp.Stop()
	var grace time.Duration
	ctx := context.Background()
	if c.conn.Call(ctx, "shutdown", nil, nil) == nil && c.conn.Notify(ctx, "exit", nil) == nil {
		grace = exitGrace
	}
	c.conn.Close()
	c.process.stop(grace)
}

// Open hands the server the text of a document.
func (c *Client) Open(ctx context.Context, path, languageID string, text []byte) error {
	return c.notify(ctx, "textDocument/didOpen", object{"textDocument": object{
		"uri": URI(path), "languageId": languageID, "version": 1, "text": string(text),
	}})
}

// Settle waits until all work that the server has announced has ended, and it
// has published diagnostics for the given documents.
func (c *Client) Settle(ctx context.Context, diagnosed ...string) error {
	for {
		settled, changed := c.inbox.settled(diagnosed)
		if settled {
			return nil
		}
		select {
		case <-changed:
		case <-c.conn.DisconnectNotify():
			return c.lost(ctx, "the end of its analysis")
		}
	}
}

// Rename returns the WorkspaceEdit that renames a symbol, which may be null.
func (c *Client) Rename(ctx context.Context, at Location, newName string) (edit json.RawMessage, err error) {
	params := documentPosition(at)
	params["newName"] = newName
	err = c.call(ctx, "textDocument/rename", params, &edit)
	return edit, err
}

// WillMove returns the WorkspaceEdit that must precede a move, which may be null.
func (c *Client) WillMove(ctx context.Context, move Move) (edit json.RawMessage, err error) {
	files := []object{{"oldUri": URI(move.From), "newUri": URI(move.To)}}
	err = c.call(ctx, "workspace/willRenameFiles", object{"files": files}, &edit)
	return edit, err
}

// Definitions returns where the name at a place is defined.
func (c *Client) Definitions(ctx context.Context, at Location) ([]Location, error) {
	var found locations
	err := c.call(ctx, "textDocument/definition", documentPosition(at), &found)
	return found, err
}

// Implementations returns what implements or overrides the symbol at a place.
func (c *Client) Implementations(ctx context.Context, at Location) ([]Location, error) {
	var found locations
	err := c.call(ctx, "textDocument/implementation", documentPosition(at), &found)
	return found, err
}

// References returns where the symbol at a place is used.
func (c *Client) References(ctx context.Context, at Location) ([]Location, error) {
	params := documentPosition(at)
	params["context"] = object{"includeDeclaration": false}
	var found locations
	err := c.call(ctx, "textDocument/references", params, &found)
	return found, err
}

// call sends a request, and again if the server says that it came too early.
func (c *Client) call(ctx context.Context, method string, params object, result any) error {
	const contentModified, serverCancelled, attempts = -32801, -32802, 5
	for attempt := 1; ; attempt++ {
		var raw json.RawMessage
		err := c.conn.Call(ctx, method, params, &raw)
		answer, refused := errors.AsType[*jsonrpc2.Error](err)
		switch {
		case err == nil:
			if err := json.Unmarshal(raw, result); err != nil {
				return fmt.Errorf("the language server's answer to %s is malformed: %w", method, err)
			}
			return nil
		case !refused:
			return c.lost(ctx, "its answer to "+method)
		case answer.Code != contentModified && answer.Code != serverCancelled || attempt == attempts:
			return &Refusal{answer.Message}
		}
		if err := c.Settle(ctx); err != nil {
			return err
		}
	}
}

func (c *Client) notify(ctx context.Context, method string, params object) error {
	if c.conn.Notify(ctx, method, params) != nil {
		return c.lost(ctx, "it had read "+method)
	}
	return nil
}

// lost explains why the connection ended before something awaited.
func (c *Client) lost(ctx context.Context, awaited string) error {
	c.conn.Close()
	if ctx.Err() != nil {
		return fmt.Errorf("the language server was stopped before %s: %w%s", awaited, context.Cause(ctx), c.process.log.quoted())
	}
	how := "broke the protocol"
	if c.process.stop(2 * exitGrace) {
		how = "ended (" + c.process.cmd.ProcessState.String() + ")"
	}
	return fmt.Errorf("the language server %s before %s; check that the command serves LSP on standard input and output%s",
		how, awaited, c.process.log.quoted())
}
