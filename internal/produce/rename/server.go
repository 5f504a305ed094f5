package rename

import (
	"context"
	"path"
	"slices"

	"wvbatch/internal/fs/tempdir"
	"wvbatch/internal/produce"
	"wvbatch/internal/produce/rename/langserver"
)

// Server plans with a language server that it keeps running between plans,
// since starting one takes far longer than a rename. It is safe for concurrent
// use: calls take turns.
//
// The census tells which files have changed since the last plan, and the server
// is shown their text. A server learns of a new or deleted source file, or of
// new settings, in its own time and without a signal, so then it is started anew.
type Server struct {
	command []string
	kept    bool          // false if it serves one plan
	turn    chan struct{} // holds a value while a call runs
	running *running
}

// running is a language server, and what it was started for.
type running struct {
	client   *langserver.Client
	root     string
	language *language
	digests  map[string]uint64 // of the files as it last saw them
	cleanUp  func()
}

// NewServer returns a server for a command. The first plan starts it.
func NewServer(command []string) *Server {
	return &Server{command: command, kept: true, turn: make(chan struct{}, 1)}
}

// Plan is [Server.Plan] with a server that has ended when it returns.
func Plan(ctx context.Context, tree *produce.Tree, command []string, options Options) (*Result, error) {
	s := NewServer(command)
	s.kept = false
	defer s.Close()
	return s.Plan(ctx, tree, options)
}

// Plan returns one plan for all entries, against the tree as it is. A tree keeps
// what it has read, so each call needs a new one. If ctx ends, the language
// server is stopped, and the next call starts another.
func (s *Server) Plan(ctx context.Context, tree *produce.Tree, options Options) (*Result, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	result, err := (&planner{Options: options, tree: tree}).plan(ctx, s)
	if s.running != nil && (ctx.Err() != nil || !s.running.client.Alive()) {
		s.stop()
	}
	return result, err
}

// Close waits for the call in progress, and ends the language server.
func (s *Server) Close() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.stop()
}

func (s *Server) stop() {
	if s.running != nil {
		s.running.client.Close()
		s.running.cleanUp()
		s.running = nil
	}
}

// session returns a server that sees the tree as the planner does.
func (s *Server) session(ctx context.Context, p *planner) (*session, error) {
	profile := profileFor(s.command, p.language)
	stale, reusable := s.running.stale(p)
	if !reusable {
		s.stop()
		if err := s.start(ctx, p, profile); err != nil {
			return nil, err
		}
	}
	s.running.digests = p.census.digests
	current := newSession(s.running.client, p.tree, p.language, profile)
	for _, name := range stale {
		file, err := p.tree.Read(name)
		if err == nil && file.IsUTF8() {
			err = current.open(ctx, file)
		}
		if err != nil || !file.IsUTF8() {
			s.stop()
			return s.session(ctx, p)
		}
	}
	return current, nil
}

func (s *Server) start(ctx context.Context, p *planner, profile profile) error {
	scratch, remove, err := tempdir.New("wvbatch-rename-")
	if err != nil {
		return err
	}
	started := &running{root: p.tree.Dir(), language: p.language, cleanUp: remove}
	config := langserver.Config{Command: s.command, Dir: started.root, Workspace: started.root}
	setup := setup{scratch: scratch, paths: p.census.paths, sources: p.census.paths}
	if !s.kept {
		setup.sources = nil
		for _, file := range p.involved() {
			setup.sources = append(setup.sources, file.Path)
		}
	}
	err = profile.configure(ctx, &config, setup)
	if err == nil {
		started.client, err = langserver.Start(ctx, config)
	}
	if err != nil {
		started.cleanUp()
		return err
	}
	s.running = started
	return nil
}

// stale returns the files that the server must be shown again, if that is all
// it takes for it to serve the planner.
func (r *running) stale(p *planner) (paths []string, reusable bool) {
	const mostOpen = 1000 // each open document costs the server memory and analysis
	if r == nil || !r.client.Alive() || r.root != p.tree.Dir() || r.language.name != p.language.name || len(r.client.Shown()) > mostOpen {
		return nil, false
	}
	for _, digests := range []map[string]uint64{r.digests, p.census.digests} {
		for name := range digests {
			before, was := r.digests[name]
			now, is := p.census.digests[name]
			switch {
			case was && is && before == now:
			case isSettings(name), was != is && r.language.has(name):
				return nil, false
			case r.language.has(name):
				paths = append(paths, name)
			}
		}
	}
	// The checks of the last plan may have left them showing its result.
	for _, shown := range r.client.Shown() {
		name, err := p.tree.Rel(shown)
		if err != nil {
			return nil, false
		}
		paths = append(paths, name)
	}
	slices.Sort(paths)
	return slices.Compact(paths), true
}

// isSettings reports whether a file may say how a project is built.
func isSettings(name string) bool {
	switch path.Ext(name) {
	case ".json", ".toml", ".mod", ".sum", ".work", ".cfg", ".ini", ".xml", ".gradle", ".kts", ".csproj", ".sln", ".cmake", ".clangd":
		return true
	}
	return false
}
