package mcp

// The SDK ends the session at the first line that it cannot read, and the agent
// would lose its previews. Here such a line gets an error as its answer.

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"wvbatch/internal/secret"
)

const mostMessageBytes = 64 << 20

// transport is the SDK's own, between a reader that passes on only what is fit for
// it and a writer that the two share.
type transport struct {
	in  *sieve
	out *sharedWriter
}

func newTransport(in io.Reader, out io.Writer) transport {
	shared := &sharedWriter{to: out}
	return transport{&sieve{from: bufio.NewReaderSize(in, 64<<10), answers: shared}, shared}
}

func (t transport) Connect(ctx context.Context) (sdk.Connection, error) {
	inner, err := (&sdk.IOTransport{Reader: io.NopCloser(t.in), Writer: t.out, MaxLineLength: -1}).Connect(ctx)
	return &connection{Connection: inner, transport: t}, err
}

type connection struct {
	sdk.Connection
	transport
}

// Read also outlasts a batch that the SDK finds fault with.
func (c *connection) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		message, err := c.Connection.Read(ctx)
		if err == nil || ctx.Err() != nil || errors.Is(err, io.EOF) || c.in.isBroken.Load() {
			return message, err
		}
		if err := c.out.refuse(nil, jsonrpc.CodeInvalidRequest, err.Error()); err != nil {
			return nil, err
		}
	}
}

// sieve reads the lines that are messages or batches, and answers the others.
type sieve struct {
	from     *bufio.Reader
	answers  *sharedWriter
	passing  []byte
	isBroken atomic.Bool
}

func (s *sieve) Read(p []byte) (int, error) {
	for len(s.passing) == 0 {
		if err := s.sift(); err != nil {
			s.isBroken.Store(!errors.Is(err, io.EOF))
			return 0, err
		}
	}
	n := copy(p, s.passing)
	s.passing = s.passing[n:]
	return n, nil
}

func (s *sieve) sift() error {
	line, err := s.readLine()
	if len(line) > mostMessageBytes {
		return s.answers.refuse(nil, jsonrpc.CodeInvalidRequest,
			fmt.Sprintf("the message is longer than %s; send the change in parts", humanize.IBytes(mostMessageBytes)))
	}
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if len(line) == 0 {
		return err
	}
	var envelope struct{ ID any }
	if syntax, isSyntax := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &envelope)); isSyntax {
		return s.answers.refuse(nil, jsonrpc.CodeParseError,
			fmt.Sprintf("the line is not JSON at byte %d: %v; send each message on one line", syntax.Offset, syntax))
	}
	if isBatch := line[0] == '['; !isBatch {
		if _, err := jsonrpc.DecodeMessage(line); err != nil {
			id, _ := jsonrpc.MakeID(envelope.ID) // one of another type becomes null
			return s.answers.refuse(id.Raw(), jsonrpc.CodeInvalidRequest, "the line is no JSON-RPC 2.0 message: "+err.Error())
		}
	}
	line = append(line, '\n')
	s.passing = line
	return nil
}

// readLine keeps only so much of a long line that it is still too long.
func (s *sieve) readLine() (line []byte, err error) {
	for {
		part, err := s.from.ReadSlice('\n')
		if len(line) <= mostMessageBytes {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// sharedWriter keeps messages apart, each of which is one Write.
type sharedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *sharedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}

func (*sharedWriter) Close() error { return nil }

// refuse writes the answer itself, since the SDK would leave out an ID that is null.
func (w *sharedWriter) refuse(id any, code int64, message string) error {
	return json.NewEncoder(w).Encode(struct {
		Version string        `json:"jsonrpc"`
		ID      any           `json:"id"`
		Error   jsonrpc.Error `json:"error"`
	}{"2.0", id, jsonrpc.Error{Code: code, Message: secret.Mask(message)}})
}
