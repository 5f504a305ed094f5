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
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"wvbatch/internal/proc"
	"wvbatch/internal/ui/version"
	"wvbatch/internal/ui/words"
)

// exitGrace is how long a server that is ending may take before it is killed.
const exitGrace = time.Second

// Config says how to run a server.
type Config struct {
	Command   []string
	Dir       string   // the working directory
	Env       []string // added to this process's environment
	Workspace string   // the folder that the server is told to analyse
	// Settings answers workspace/configuration, by section.
	Settings map[string]any
	// Options are the initializationOptions of the handshake.
	Options map[string]any
	// NoDiagnostics tells the server that it need not publish any.
	NoDiagnostics bool
}

// Client is a connection to a server that it started. It is for one goroutine.
// Close it.
type Client struct {
	// Name and Version are what the server calls itself, and may be empty.
	Name, Version string
	// What the server offers.
	CanRename, CanDefine, CanListReferences, CanMove bool

	pullsDiagnostics bool

	process   *proc.Process
	conn      *jsonrpc2.Conn
	inbox     *inbox
	documents map[string]*document
}

// Refusal is an error that the server gave as its answer.
type Refusal struct {
	Message string
}

func (r *Refusal) Error() string { return words.Block(r.Message) }

// Start runs a server and completes the handshake. The server outlives ctx, but
// not a call whose context ends: that call returns with the cause, even if it
// is blocked in a write.
func Start(ctx context.Context, config Config) (*Client, error) {
	process, err := proc.Command{Name: "the language server", Args: config.Command, Dir: config.Dir, Env: config.Env}.Start()
	if err != nil {
		return nil, fmt.Errorf("%w; install it, or give its path", err)
	}
	c := &Client{process: process, documents: map[string]*document{}, inbox: &inbox{
		folders:   []object{{"uri": URI(config.Workspace), "name": filepath.Base(config.Workspace)}},
		settings:  config.Settings,
		log:       &process.Tail,
		working:   map[string]bool{},
		published: map[string]publication{},
		changed:   make(chan struct{}),
	}}
	stream := jsonrpc2.NewBufferedStream(process, jsonrpc2.VSCodeObjectCodec{})
	c.conn = jsonrpc2.NewConn(context.WithoutCancel(ctx), stream, c.inbox, jsonrpc2.SetLogger(logger{&process.Tail}))
	if err := c.initialize(ctx, config); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// logger takes the messages of the JSON-RPC library.
type logger struct{ io.Writer }

func (l logger) Printf(format string, args ...any) { fmt.Fprintf(l, format, args...) }

func (c *Client) initialize(ctx context.Context, config Config) error {
	var result struct {
		ServerInfo   struct{ Name, Version string }
		Capabilities struct {
			PositionEncoding                                       string
			RenameProvider, DefinitionProvider, ReferencesProvider offered
			DiagnosticProvider                                     offered
			Workspace                                              struct {
				FileOperations struct{ WillRename offered }
			}
		}
	}
	err := c.call(ctx, "initialize", object{
		"processId":             os.Getpid(),
		"clientInfo":            object{"name": "wvbatch", "version": version.Number},
		"rootUri":               URI(config.Workspace),
		"workspaceFolders":      c.inbox.folders,
		"capabilities":          capabilities(config),
		"initializationOptions": config.Options,
	}, &result)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return fmt.Errorf("the language server refused to start: %w", refusal)
	}
	if err != nil {
		return err
	}
	offers := result.Capabilities
	if offers.PositionEncoding != "" && offers.PositionEncoding != "utf-16" {
		return fmt.Errorf("the language server counts characters in %s, which it was not offered; set it to utf-16",
			words.Quote(offers.PositionEncoding))
	}
	c.Name = result.ServerInfo.Name
	c.Version = result.ServerInfo.Version
	c.CanRename = bool(offers.RenameProvider)
	c.CanDefine = bool(offers.DefinitionProvider)
	c.CanListReferences = bool(offers.ReferencesProvider)
	c.CanMove = bool(offers.Workspace.FileOperations.WillRename)
	c.pullsDiagnostics = bool(offers.DiagnosticProvider)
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
	c.process.Stop(grace)
}

// Alive reports whether the server can still be asked.
func (c *Client) Alive() bool {
	select {
	case <-c.conn.DisconnectNotify():
		return false
	default:
		return true
	}
}

// Settle waits until all work that the server has announced has ended, and it
// has published diagnostics for the given documents.
func (c *Client) Settle(ctx context.Context, diagnosed ...string) error {
	_, err := c.await(ctx, nil, func() bool { return c.inbox.settled(diagnosed) })
	return err
}

// await waits for the server's messages to make a condition true, or for giveUp.
func (c *Client) await(ctx context.Context, giveUp <-chan time.Time, condition func() bool) (bool, error) {
	for {
		changed := c.inbox.nextChange()
		if condition() {
			return true, nil
		}
		select {
		case <-changed:
			continue
		case <-giveUp:
			return false, nil
		case <-ctx.Done():
		case <-c.conn.DisconnectNotify():
		}
		return false, c.lost(ctx, "the end of its analysis")
	}
}

// call sends a request, and again if the server says that it came too early.
func (c *Client) call(ctx context.Context, method string, params object, result any) error {
	const contentModified, serverCancelled, attempts = -32801, -32802, 5
	defer c.hangUpAfter(ctx)()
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
	defer c.hangUpAfter(ctx)()
	if c.conn.Notify(ctx, method, params) != nil {
		return c.lost(ctx, "it had read "+method)
	}
	return nil
}

// hangUpAfter releases a blocked write when ctx ends.
func (c *Client) hangUpAfter(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { c.conn.Close() })
}

// lost explains why the connection ended before something awaited.
func (c *Client) lost(ctx context.Context, awaited string) error {
	c.conn.Close()
	if ctx.Err() != nil {
		return fmt.Errorf("the language server was stopped before %s: %w%s", awaited, context.Cause(ctx), c.lastMessages())
	}
	how := "broke the protocol"
	if c.process.Stop(2 * exitGrace) {
		how = "ended"
		if failure, ok := errors.AsType[*proc.Error](c.process.Err()); ok {
			how = strings.TrimPrefix(failure.Cause, "the language server ")
		}
	}
	return fmt.Errorf("the language server %s before %s; check that the command serves LSP on standard input and output%s",
		how, awaited, c.lastMessages())
}

// lastMessages returns what the server said about itself, as the end of an error.
func (c *Client) lastMessages() string {
	text := strings.TrimSpace(c.process.Tail.String())
	if text == "" {
		return ""
	}
	return "\nits last messages:\n  " + strings.ReplaceAll(words.Block(text), "\n", "\n  ")
}
