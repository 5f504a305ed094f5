package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"wvbatch/internal/secret"
)

// grace is how long a command gets to end after it is asked to, and how long a
// silent pipe is read after the command has ended.
const grace = 2 * time.Second

// Process is a running command. Write reaches its standard input, and Read its
// standard output.
type Process struct {
	// Tail holds the end of the process's standard error.
	Tail Tail

	name  string
	cmd   *exec.Cmd
	group *group
	// The pipes are our own, so that cmd.Wait returns when the command ends, even
	// if something that it left in the background still holds them.
	input            *os.File
	output, messages *outlet

	exited     chan struct{} // closed once it is reaped and its group is killed
	done       chan struct{} // closed once Tail is complete as well
	waitErr    error
	terminated bool
}

// Start starts a long-lived process, such as a server. Stdin, Stdout and
// Timeout are not used. The caller must call Stop and Close.
func (c Command) Start() (*Process, error) { return c.start(true, true) }

func (c Command) start(withInput, withOutput bool) (*Process, error) {
	p := &Process{name: c.name(), exited: make(chan struct{}), done: make(chan struct{})}
	if err := p.launch(c, withInput, withOutput); err != nil {
		p.Close()
		p.messages.close()
		return nil, fmt.Errorf("%s could not be started: %w", c.name(), err)
	}
	go func() {
		p.waitErr = p.cmd.Wait()
		p.group.close()
		p.output.writerEnded()
		p.messages.writerEnded()
		close(p.exited)
	}()
	go func() {
		// The tail is taken after masking, since its cut could halve a secret.
		masked := secret.NewWriter(messageSink{&p.Tail, c.Log})
		_, _ = io.CopyBuffer(masked, p.messages, make([]byte, tailBytes))
		_ = masked.Flush()
		p.messages.close()
		<-p.exited
		close(p.done)
	}()
	return p, nil
}

func (p *Process) launch(c Command, withInput, withOutput bool) (err error) {
	p.cmd, err = c.build()
	if err != nil {
		return err
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	p.messages = &outlet{pipe: ours}
	p.cmd.Stdout = theirs
	p.cmd.Stderr = theirs
	if withOutput {
		ours, theirs, err := os.Pipe()
		if err != nil {
			return err
		}
		defer theirs.Close()
		p.output = &outlet{pipe: ours}
		p.cmd.Stdout = theirs
	}
	if withInput {
		theirs, ours, err := os.Pipe()
		if err != nil {
			return err
		}
		defer theirs.Close()
		p.input, p.cmd.Stdin = ours, theirs
	}
	p.group, err = startGroup(p.cmd, c)
	return err
}

func (p *Process) Read(b []byte) (int, error)  { return p.output.Read(b) }
func (p *Process) Write(b []byte) (int, error) { return p.input.Write(b) }

// CloseInput ends the process's standard input.
func (p *Process) CloseInput() { _ = p.input.Close() }

// Close closes both streams, which releases whoever is blocked on them.
func (p *Process) Close() error {
	p.CloseInput()
	p.output.close()
	return nil
}

// Done is closed once the process has ended and Tail is complete.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop gives the process some time to end, then kills it and what it started.
// It reports whether the process ended by itself.
func (p *Process) Stop(patience time.Duration) bool {
	ended := p.endsWithin(patience)
	<-p.done
	return ended
}

// Err returns nil or an *Error for how the process ended. Call it after Done or Stop.
func (p *Process) Err() error {
	if exit, ok := errors.AsType[*exec.ExitError](p.waitErr); ok {
		return &Error{Cause: p.name + " ended with " + exit.String(), Output: p.Tail.String(), ExitCode: exit.ExitCode()}
	}
	return p.waitErr
}

func (p *Process) terminate() {
	p.terminated = true
	p.group.terminate()
	p.endsWithin(grace)
}

// endsWithin kills the process if it does not.
func (p *Process) endsWithin(patience time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(patience):
		return errors.Is(p.cmd.Process.Kill(), os.ErrProcessDone)
	}
}

// copyStreams feeds and drains the process. The function that it returns is
// called after the process has ended, and reports whether data was lost.
func (p *Process) copyStreams(input io.Reader, output io.Writer) (finish func() error) {
	fed, drained := make(chan error, 1), make(chan error, 1)
	go func() {
		source := &watchedReader{Reader: input}
		if input != nil {
			_, _ = io.Copy(p.input, source) // a command need not read all of its input
			p.CloseInput()
		}
		fed <- source.err
	}()
	go func() {
		var err error
		if output != nil {
			_, err = io.Copy(output, p.output)
			p.output.close()
		}
		drained <- err
	}()
	return func() error {
		p.CloseInput()
		return errors.Join(<-fed, <-drained)
	}
}

// watchedReader tells a failed read from a failed write after io.Copy.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(b []byte) (int, error) {
	n, err := r.Reader.Read(b)
	if !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// outlet is our end of a pipe that a command writes to. A daemon that left the
// group may hold the other end for ever, so once the command has ended, reading
// stops after a silence, or after more than a pipe can hold.
type outlet struct {
	pipe      *os.File
	ended     atomic.Bool
	afterward int
}

func (o *outlet) Read(b []byte) (int, error) {
	const largestPipe = 1 << 20
	ended := o.ended.Load()
	if ended {
		if o.afterward > largestPipe {
			return 0, errors.New("a process that it left behind keeps writing")
		}
		_ = o.pipe.SetReadDeadline(time.Now().Add(grace))
	}
	n, err := o.pipe.Read(b)
	if ended {
		o.afterward += n
	}
	return n, err
}

func (o *outlet) writerEnded() {
	if o != nil {
		o.ended.Store(true)
		_ = o.pipe.SetReadDeadline(time.Now().Add(grace))
	}
}

func (o *outlet) close() {
	if o != nil {
		_ = o.pipe.Close()
	}
}

// messageSink keeps reading when the log cannot be written.
type messageSink struct {
	tail *Tail
	log  io.Writer
}

func (s messageSink) Write(b []byte) (int, error) {
	if s.log != nil {
		_, _ = s.log.Write(b)
	}
	return s.tail.Write(b)
}
