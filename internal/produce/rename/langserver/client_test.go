package langserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// TestMain also serves as a language server, with the flaw that its argument names.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "mock" {
		mock(os.Args[2])
		return
	}
	// Under the race detector, each mock would otherwise wait a second as it exits.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type stdio struct {
	io.Reader
	io.WriteCloser
}

func mock(flaw string) {
	switch flaw {
	case "exits":
		fmt.Fprintln(os.Stderr, "usage: \x1b[31mgive --stdio")
		os.Exit(2)
	case "silent":
		time.Sleep(time.Hour)
	case "babbles":
		fmt.Print("Welcome\r\n\r\n")
		time.Sleep(time.Hour)
	}
	var analysed atomic.Bool
	var renames atomic.Int32
	handle := func(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
		switch request.Method + " " + flaw {
		case "initialize encoding":
			return object{"capabilities": object{"positionEncoding": "utf-8"}}, nil
		case "initialize refuses":
			return nil, errors.New("no licence")
		case "initialized deaf", "textDocument/rename hangs", "shutdown lingers":
			time.Sleep(time.Hour)
		case "textDocument/rename crashes":
			panic("out of cheese")
		case "initialize forks":
			child := exec.Command(os.Args[0], "mock", "silent")
			child.Stdout = os.Stdout
			if err := child.Start(); err != nil {
				return nil, err
			}
			return object{"serverInfo": object{"version": fmt.Sprint(child.Process.Pid)}}, nil
		case "initialize analyses":
			_ = conn.Notify(ctx, "$/progress", object{"token": 7, "value": object{"kind": "begin"}})
			go func() {
				var values []string
				_ = conn.Call(ctx, "workspace/configuration", object{"items": []object{{"section": "mock"}}}, &values)
				registered := conn.Call(ctx, "client/registerCapability", object{}, nil)
				unknown := conn.Call(ctx, "mock/unknown", []int{1}, nil)
				analysed.Store(values[0] == "setting" && registered == nil && unknown != nil)
				_ = conn.Notify(ctx, "$/progress", object{"token": 7, "value": object{"kind": "end"}})
			}()
		case "textDocument/rename analyses":
			return analysed.Load(), nil
		case "textDocument/rename busy":
			if renames.Add(1) < 3 {
				return nil, &jsonrpc2.Error{Code: -32801, Message: "content modified"}
			}
			return true, nil
		}
		return object{}, nil
	}
	stream := jsonrpc2.NewBufferedStream(stdio{os.Stdin, os.Stdout}, jsonrpc2.VSCodeObjectCodec{})
	<-jsonrpc2.NewConn(context.Background(), stream, jsonrpc2.HandlerWithError(handle).SuppressErrClosed()).DisconnectNotify()
}

func mockConfig(t *testing.T, flaw string) Config {
	return Config{Command: []string{os.Args[0], "mock", flaw}, Workspace: t.TempDir(), Settings: map[string]any{"mock": "setting"}}
}

// converse goes through a whole rename, and checks that the server is reaped.
func converse(ctx context.Context, t *testing.T, config Config) (string, error) {
	client, err := Start(ctx, config)
	if err != nil {
		return "", err
	}
	defer func() {
		client.Close()
		select {
		case <-client.process.Done():
		default:
			t.Error("the server was not reaped")
		}
	}()
	// More than a pipe holds, so that writing to a deaf server blocks.
	if err := client.Show(ctx, "/a.txt", "plaintext", []byte(strings.Repeat("a", 256<<10))); err != nil {
		return "", err
	}
	if err := client.Settle(ctx); err != nil {
		return "", err
	}
	answer, err := client.Rename(ctx, Location{Path: "/a.txt"}, "b")
	return string(answer), err
}

func TestAnswers(t *testing.T) {
	for flaw, want := range map[string]string{"analyses": "true", "busy": "true", "lingers": "{}"} {
		t.Run(flaw, func(t *testing.T) {
			t.Parallel()
			if got, err := converse(t.Context(), t, mockConfig(t, flaw)); got != want || err != nil {
				t.Errorf("got %s, %v; want %s", got, err, want)
			}
		})
	}
}

func TestFailures(t *testing.T) {
	for flaw, wants := range map[string][]string{
		"exits":    {"ended with exit status 2 before its answer to initialize", `usage: \x1b[31mgive --stdio`},
		"crashes":  {"ended with exit status 2 before its answer to textDocument/rename", "out of cheese"},
		"babbles":  {"broke the protocol", "no Content-Length"},
		"refuses":  {"refused to start: no licence"},
		"encoding": {`counts characters in "utf-8"`},
	} {
		t.Run(flaw, func(t *testing.T) {
			t.Parallel()
			_, err := converse(t.Context(), t, mockConfig(t, flaw))
			for _, want := range wants {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v; want %s", err, want)
				}
			}
		})
	}
}

func TestHangsEndWithTheContext(t *testing.T) {
	for _, flaw := range []string{"silent", "deaf", "hangs"} {
		t.Run(flaw, func(t *testing.T) {
			t.Parallel()
			late := errors.New("too late")
			ctx, cancel := context.WithTimeoutCause(t.Context(), 500*time.Millisecond, late)
			defer cancel()
			if _, err := converse(ctx, t, mockConfig(t, flaw)); !errors.Is(err, late) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestMissingServer(t *testing.T) {
	_, err := Start(t.Context(), Config{Command: []string{filepath.Join(t.TempDir(), "absent")}})
	if err == nil || !strings.Contains(err.Error(), "install it, or give its path") {
		t.Errorf("got %v", err)
	}
}

func TestURIs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b#c%41+é.go")
	if got, err := Path(URI(path)); got != path || err != nil {
		t.Errorf("%s is read as %q, %v", URI(path), got, err)
	}
	for _, uri := range []string{"", "a.go", "/a.go", "untitled:1", "file:a.go", "file:///a#b", "file:///a%zz"} {
		if got, err := Path(uri); err == nil {
			t.Errorf("%q is read as %q", uri, got)
		}
	}
}
