package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

type (
	files     map[string]string
	arguments map[string]any
)

// A session is a client of a server on a scratch directory.
type session struct {
	*testing.T
	client *sdk.ClientSession
	dir    string
	// hangUp closes the server's input, and waits until the server has ended.
	hangUp func()
}

func scratch(t *testing.T, tree files) string {
	dir := t.TempDir()
	write(t, dir, tree)
	return dir
}

func write(t *testing.T, dir string, tree files) {
	t.Helper()
	for name, text := range tree {
		name = filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func writable(t *testing.T, tree files) *session {
	return connect(t, Options{Root: scratch(t, tree), AllowWrite: true})
}

func connect(t *testing.T, options Options) *session {
	t.Helper()
	options.TokenLifetime, options.RenameTimeout = cmp.Or(options.TokenLifetime, time.Hour), time.Hour
	server, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer serverOut.Close()
		_ = server.Serve(context.Background(), serverIn, serverOut) // The tests judge by the replies.
	}()
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := &session{t, client, options.Root, sync.OnceFunc(func() {
		clientOut.Close()
		<-ended
	})}
	t.Cleanup(s.hangUp)
	return s
}

func (s *session) call(tool string, in any) (text string, failed bool) {
	s.Helper()
	result, err := s.client.CallTool(s.Context(), &sdk.CallToolParams{Name: tool, Arguments: in})
	if err != nil {
		s.Fatalf("%s: %v", tool, err)
	}
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func succeeds[Out any](s *session, tool string, in any) (out Out) {
	s.Helper()
	if text, failed := s.call(tool, in); failed || json.Unmarshal([]byte(text), &out) != nil {
		s.Fatalf("%s %v: %s", tool, in, text)
	}
	return out
}

func (s *session) fails(tool string, in any, mentions ...string) {
	s.Helper()
	text, failed := s.call(tool, in)
	for _, mention := range mentions {
		if !failed || !strings.Contains(text, mention) {
			s.Errorf("%s %.200v gave %.600s; want an error with %q", tool, in, text, mention)
		}
	}
}

func (s *session) replace(root, old, with string) preview {
	s.Helper()
	return succeeds[preview](s, toolReplace, arguments{"root": root, "literal": old, "with": with})
}

func (s *session) apply(p preview) applied {
	s.Helper()
	return succeeds[applied](s, toolApply, arguments{"token": p.Token})
}

// holds compares the whole directory, apart from wvbatch's state.
func (s *session) holds(want files) {
	s.Helper()
	got := files{}
	err := fs.WalkDir(os.DirFS(s.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".weavatrix" {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			text, _ := os.ReadFile(filepath.Join(s.dir, name))
			got[name] = string(text)
		}
		return err
	})
	if err != nil || !maps.Equal(got, want) {
		s.Errorf("the directory holds %q, %v; want %q", got, err, want)
	}
}
