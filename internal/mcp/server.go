// Package mcp serves wvbatch to coding agents over the Model Context Protocol.
//
// A change takes two calls. A planning tool makes or checks a plan, shows its
// diff, and holds the plan under a token. The apply tool takes only that token,
// so what is written is exactly what was shown.
//
// What a client may do is fixed when the server starts: the directory, whether
// it may write, and every command that may run.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"wvbatch/commit"
	"wvbatch/internal/fs/pool"
	"wvbatch/internal/proc"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/rename"
	"wvbatch/internal/report"
	"wvbatch/internal/scheduler"
	"wvbatch/internal/ui/version"
	"wvbatch/jcs"
	"wvbatch/plan"
)

// Options are the server's flags.
type Options struct {
	// Root is the directory that every call is confined to.
	Root       string
	AllowWrite bool
	Limits     plan.Limits
	// LanguageServers are commands, as words. RenameTimeout bounds one call of them.
	LanguageServers [][]string
	RenameTimeout   time.Duration
	// Verifier, if set, must accept each change before it is final.
	Verifier      *proc.Verifier
	TokenLifetime time.Duration
}

// mostCalls may plan at once, which bounds the memory of plans in the making.
const mostCalls = 4

// Server is the state of one session.
type Server struct {
	options Options
	base    string // options.Root, absolute and without links

	// A call that reads takes one turn, and one that writes takes them all, so no
	// plan is made from a tree that the server has half changed.
	turns     *semaphore.Weighted
	held      *heldPlans
	languages []*rename.Server
	applied   []transaction // oldest first; needs all turns
}

// New returns a server for a directory that exists.
func New(options Options) (*Server, error) {
	tree, err := produce.Open(options.Root, produce.Options{})
	if err != nil {
		return nil, err
	}
	tree.Close()
	s := &Server{options: options, turns: semaphore.NewWeighted(mostCalls), held: newHeldPlans(options.TokenLifetime)}
	s.base, err = commit.ResolveRoot(options.Root, ".")
	if err != nil {
		return nil, err
	}
	for _, command := range options.LanguageServers {
		s.languages = append(s.languages, rename.NewServer(command))
	}
	return s, nil
}

// Serve answers one client until its input or ctx ends. Then it cancels the calls
// in progress, waits for them, and ends the language servers.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "wvbatch", Version: version.Number}, &sdk.ServerOptions{
		Instructions: s.instructions(),
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	server.AddReceivingMiddleware(maskingErrors)
	calls, cancel := context.WithCancel(ctx)
	s.addTools(registry{s, server, calls})
	err := server.Run(ctx, newTransport(in, out))
	cancel()
	_ = s.turns.Acquire(context.WithoutCancel(ctx), mostCalls) // It fails only with its context.
	for _, language := range s.languages {
		language.Close()
	}
	return err
}

// A registry adds tools whose calls end with the session at the latest.
type registry struct {
	*Server
	protocol *sdk.Server
	session  context.Context
}

// A handler also gets the arguments as the client wrote them.
type handler[In, Out any] func(ctx context.Context, in In, raw []byte) (Out, error)

func add[In, Out any](r registry, tool *sdk.Tool, handle handler[In, Out]) {
	turns := int64(mostCalls)
	if tool.Annotations.ReadOnlyHint {
		turns = 1
	}
	tool.InputSchema = inputSchema[In]()
	tool.Annotations.Title = tool.Title
	call := func(ctx context.Context, in In, raw []byte) (out Out, err error) {
		if !tool.Annotations.ReadOnlyHint && !r.options.AllowWrite {
			return out, errors.New("this server is read-only, so nothing was changed. Ask the user to start it with --allow-write")
		}
		// Decoding has hidden any repeated name or broken Unicode, and would have the
		// server act on something else than the client sent.
		if len(raw) > 0 {
			if err := jcs.Write(io.Discard, raw); err != nil {
				return out, err
			}
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(r.session, cancel)()
		if err := r.turns.Acquire(ctx, turns); err != nil {
			return out, err
		}
		defer r.turns.Release(turns)
		defer func() {
			if value := recover(); value != nil {
				err = pool.Panicked(value)
			}
		}()
		return handle(ctx, in, raw)
	}
	sdk.AddTool(r.protocol, tool, func(ctx context.Context, request *sdk.CallToolRequest, in In) (*sdk.CallToolResult, Out, error) {
		out, err := call(ctx, in, request.Params.Arguments)
		return nil, out, withAdvice(err)
	})
}

// A root is a directory that a call works in.
type root struct {
	name string // from the server's directory, with slashes
	dir  string
}

// resolve confines a client's root to the server's directory. Agents often know
// only absolute paths, so one that lies inside is accepted.
func (s *Server) resolve(name string) (root, error) {
	if name == "" {
		name = "."
	}
	given, _ := filepath.Abs(s.options.Root)
	for _, base := range []string{s.base, given} {
		if inside, err := filepath.Rel(base, name); err == nil && filepath.IsLocal(inside) {
			name = filepath.ToSlash(inside)
		}
	}
	dir, err := commit.ResolveRoot(s.base, name)
	if errors.Is(err, plan.ErrPathEscape) {
		return root{}, fmt.Errorf("%w\nThis server works only inside %s", err, s.base)
	}
	if err != nil {
		return root{}, err
	}
	inside, err := filepath.Rel(s.base, dir)
	return root{filepath.ToSlash(inside), dir}, err
}

// perform takes one task through the scheduler. Each has an engine of its own, as
// a command has, because an engine takes its plans for one series.
func (s *Server) perform(ctx context.Context, where root, task scheduler.Task, step func(*commit.Engine) scheduler.Work) (*report.Result, error) {
	engine, err := commit.New(commit.Options{Limits: s.options.Limits, KeepUndo: true})
	if err != nil {
		return nil, err
	}
	task.Root, task.Dir = where.name, where.dir
	var result report.Result
	keep := scheduler.Output{Emit: func(t *scheduler.Task) error {
		result = t.Result
		return nil
	}}
	switch err := scheduler.Run(ctx, scheduler.Tasks{task}, step(engine), scheduler.Options{}, keep, report.NewSummary("mcp")); {
	case err != nil:
		return nil, err
	case result.Error != nil:
		return nil, result.Error
	case !result.Status.Succeeded():
		return nil, errors.New(result.Message)
	}
	return &result, nil
}
