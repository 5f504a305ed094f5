package mcp

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestABadLineIsAnsweredAndTheSessionGoesOn(t *testing.T) {
	server, err := New(Options{Root: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	ended := make(chan error)
	go func() {
		err := server.Serve(t.Context(), serverIn, serverOut)
		serverOut.Close()
		ended <- err
	}()
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	answers := json.NewDecoder(clientIn)
	for _, c := range []struct{ line, want string }{ // the answer's ID and error code
		{`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`, "0 0"},
		{`hello`, "null -32700"},
		{`{"jsonrpc":"2.0","id":2,`, "null -32700"},
		{ping + ping, "null -32700"},
		{"\xff\x00", "null -32700"},
		{`{"id":"a","method":"ping"}`, `"a" -32600`},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, "null -32600"},
		{`7`, "null -32600"},
		{`[]`, "null -32600"},
		{`[7]`, "null -32600"},
		{`"` + strings.Repeat("x", mostMessageBytes) + `"`, "null -32600"},
		{"\r\n \n\ufeff" + ping + " \r", "1 0"},
	} {
		var answer struct {
			ID    json.RawMessage
			Error struct{ Code int }
		}
		go fmt.Fprintln(clientOut, c.line)
		if err := answers.Decode(&answer); err != nil || fmt.Sprintf("%s %d", answer.ID, answer.Error.Code) != c.want {
			t.Fatalf("%.60q: got %s %d, %v; want %s", c.line, answer.ID, answer.Error.Code, err, c.want)
		}
	}
	clientOut.Close()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
