package langserver

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"wvbatch/internal/safetext"
)

// exitGrace is how long a server that is ending may take before it is killed.
const exitGrace = time.Second

// process is a running server. Reading and writing reach its standard streams.
type process struct {
	input  io.WriteCloser
	output *io.PipeReader
	cmd    *exec.Cmd
	log    tail
	exited chan struct{} // closed once the process is reaped
}

func startProcess(config Config) (*process, error) {
	program, err := exec.LookPath(config.Command[0])
	if err == nil {
		program, err = filepath.Abs(program) // the server starts in another directory
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the language server: %w; install it, or give its path", err)
	}
	p := &process{cmd: exec.Command(program, config.Command[1:]...), exited: make(chan struct{})}
	output, outputEnd := io.Pipe()
	p.output = output
	p.cmd.Dir = config.Dir
	p.cmd.Env = append(p.cmd.Environ(), config.Env...)
	p.cmd.Stdout, p.cmd.Stderr = outputEnd, &p.log
	p.cmd.WaitDelay = exitGrace // a child of the server may keep its streams open
	ownGroup(p.cmd)
	if p.input, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the language server: %w", err)
	}
	go func() {
		_ = p.cmd.Wait() // the status stays in ProcessState
		killGroup(p.cmd.Process)
		outputEnd.Close()
		close(p.exited)
	}()
	return p, nil
}

func (p *process) Read(b []byte) (int, error)  { return p.output.Read(b) }
func (p *process) Write(b []byte) (int, error) { return p.input.Write(b) }

// Close releases whoever is blocked on the streams.
func (p *process) Close() error { return errors.Join(p.input.Close(), p.output.Close()) }

// stop gives the server some time to end, then kills it and what it started.
// It reports whether the server ended by itself.
func (p *process) stop(grace time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(grace):
		killGroup(p.cmd.Process)
		<-p.exited
		return false
	}
}

// tail keeps the end of what a server says about itself.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const most = 2000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-most):]
	return len(p), nil
}

// Printf takes the messages of the JSON-RPC library.
func (t *tail) Printf(format string, args ...any) { fmt.Fprintf(t, format, args...) }

// quoted returns the text as the end of an error message.
func (t *tail) quoted() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(string(t.text))
	if text == "" {
		return ""
	}
	return "\nits last messages:\n  " + strings.ReplaceAll(safetext.Block(text), "\n", "\n  ")
}
