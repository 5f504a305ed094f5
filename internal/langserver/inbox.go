package langserver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
)

// inbox takes what a server sends unasked: it answers requests, since one left
// open stalls the server, and keeps the signals that say when work has ended.
type inbox struct {
	folders  []object
	settings map[string]any
	log      io.Writer

	mu        sync.Mutex
	working   map[string]bool // tokens of progress that has not ended
	diagnosed map[string]bool // files whose diagnostics have come
	changed   chan struct{}   // closed and replaced by every signal
}

// incoming has the members that matter, of all the messages that matter.
type incoming struct {
	Token   json.RawMessage
	Value   struct{ Kind string }
	URI     string
	Items   []struct{ Section string }
	Type    int
	Message string
}

// Handle implements [jsonrpc2.Handler].
func (in *inbox) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var params incoming
	if request.Params != nil {
		_ = json.Unmarshal(*request.Params, &params) // other messages have other shapes
	}
	in.note(request.Method, params)
	if request.Notif {
		return
	}
	// Writing from the reading goroutine would deadlock with a server that is
	// itself writing. A reply that fails shows as a closed connection.
	go func() {
		if result, ok := in.answer(request.Method, params); ok {
			_ = conn.Reply(ctx, request.ID, result)
		} else {
			_ = conn.ReplyWithError(ctx, request.ID, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "not supported"})
		}
	}()
}

func (in *inbox) answer(method string, params incoming) (result any, ok bool) {
	switch method {
	case "workspace/configuration":
		values := make([]any, len(params.Items))
		for i, item := range params.Items {
			values[i] = in.settings[item.Section]
		}
		return values, true
	case "workspace/workspaceFolders":
		return in.folders, true
	case "workspace/applyEdit":
		return object{"applied": false, "failureReason": "this client writes no files"}, true
	case "window/workDoneProgress/create", "window/showMessageRequest", "client/registerCapability", "client/unregisterCapability":
		return nil, true
	}
	return nil, strings.HasSuffix(method, "/refresh")
}

func (in *inbox) note(method string, params incoming) {
	const typeError = 1
	in.mu.Lock()
	defer in.mu.Unlock()
	switch method {
	case "window/workDoneProgress/create":
		in.working[string(params.Token)] = true
	case "$/progress":
		switch params.Value.Kind {
		case "begin":
			in.working[string(params.Token)] = true
		case "end":
			delete(in.working, string(params.Token))
		}
	case "textDocument/publishDiagnostics":
		if path, err := Path(params.URI); err == nil {
			in.diagnosed[fileKey(path)] = true
		}
	case "window/showMessage", "window/logMessage":
		if params.Type == typeError {
			fmt.Fprintln(in.log, params.Message)
		}
	}
	close(in.changed)
	in.changed = make(chan struct{})
}

// settled reports whether no work is in progress and the files have their
// diagnostics. If not, the channel says when to ask again.
func (in *inbox) settled(paths []string) (bool, <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, path := range paths {
		if !in.diagnosed[fileKey(path)] {
			return false, in.changed
		}
	}
	return len(in.working) == 0, in.changed
}

// fileKey is one spelling of a path: servers change the case of a drive letter.
func fileKey(path string) string {
	volume := filepath.VolumeName(path)
	return strings.ToLower(volume) + path[len(volume):]
}
