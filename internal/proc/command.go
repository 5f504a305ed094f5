// Package proc supervises every child process: verify commands, codemods, git
// and language servers.
//
// A command runs as a group with everything that it starts, and has no terminal
// to prompt on. The group is killed when the command ends, when its time is up,
// and when wvbatch itself is killed. On Unix, only a process that starts a
// session of its own, as a daemon does, gets away, unless KillDaemons is set.
package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"wvbatch/internal/secret"
)

// Command describes a process to run.
type Command struct {
	// Name starts the message of a failure, as in "the verify command".
	Name string
	// Shell is a line for the system's shell. If it is empty, Args holds the
	// program and its arguments.
	Shell string
	Args  []string
	Dir   string
	// The environment is ours, without the forge tokens and the names in Unset,
	// and with the NAME=value entries of Env.
	Env, Unset []string
	// Git marks the git program. It keeps the forge tokens, which credential
	// helpers read, and if wvbatch is killed it gets a moment to remove its locks.
	Git bool
	// KillDaemons also kills, on Linux, what the command starts in a session of its
	// own. Those are found by a mark in their environment.
	KillDaemons bool

	// Stdin is the input of Run. Nil means none.
	Stdin io.Reader
	// Stdout takes the standard output of Run. If it is nil, standard output
	// joins standard error in Log and in the message of a failure.
	Stdout io.Writer
	// Log receives all the messages, with secrets masked. Its errors are ignored.
	Log io.Writer

	// Timeout limits Run, unless it is zero. TimeoutFlag is the flag that raises it.
	Timeout     time.Duration
	TimeoutFlag string
}

// Error is a command that ran and did not succeed.
type Error struct {
	// Cause is one line, as in "the command ended with exit status 2".
	Cause string
	// Output is the last lines of the command's messages, masked but not escaped.
	Output string
	// ExitCode is -1 after a signal or a timeout.
	ExitCode int
	TimedOut bool
	// Git is set by whoever ran git for wvbatch itself.
	Git bool
}

func (e *Error) Error() string {
	if e.Output == "" {
		return e.Cause
	}
	return e.Cause + "; its output ends:\n" + e.Output
}

// Run returns nil if the command exits with status 0 in time, and an *Error if
// it runs and does not. If ctx ends first, the error wraps ctx.Err(). When Run
// returns, the processes that the command started have been killed.
func (c Command) Run(ctx context.Context) error {
	if ctx.Err() != nil {
		return c.interrupted(ctx)
	}
	p, err := c.start(c.Stdin != nil, c.Stdout != nil)
	if err != nil {
		return err
	}
	copied := p.copyStreams(c.Stdin, c.Stdout)
	var timeUp <-chan time.Time
	if c.Timeout > 0 {
		timeUp = time.After(c.Timeout)
	}
	timedOut := false
	select {
	case <-p.exited:
	case <-ctx.Done():
		p.terminate()
	case <-timeUp:
		timedOut = true
		p.terminate()
	}
	<-p.done
	copyErr := copied()

	didNotSucceed := p.terminated || p.Err() != nil
	switch {
	case ctx.Err() != nil && didNotSucceed:
		return c.interrupted(ctx)
	case timedOut:
		cause := fmt.Sprintf("%s did not end within %s", c.name(), c.Timeout)
		if c.TimeoutFlag != "" {
			cause += " (raise " + c.TimeoutFlag + " to wait longer)"
		}
		return &Error{Cause: cause, Output: p.Tail.String(), ExitCode: -1, TimedOut: true}
	case copyErr != nil:
		return fmt.Errorf("%s: %w", c.name(), copyErr)
	}
	return p.Err()
}

func (c Command) name() string { return cmp.Or(c.Name, "the command") }

func (c Command) interrupted(ctx context.Context) error {
	return fmt.Errorf("%s was interrupted: %w", c.name(), ctx.Err())
}

func (c Command) build() (*exec.Cmd, error) {
	var cmd *exec.Cmd
	switch {
	case c.Shell != "":
		cmd = shell(c.Shell)
	case len(c.Args) == 0:
		return nil, errors.New("it is empty")
	default:
		cmd = exec.Command(c.Args[0], c.Args[1:]...)
		// A relative program is meant from our directory, not from Dir.
		if path, err := filepath.Abs(cmd.Path); err == nil {
			cmd.Path = path
		}
	}
	cmd.Dir = c.Dir
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		if runtime.GOOS == "windows" {
			name = strings.ToUpper(name)
		}
		return slices.Contains(c.Unset, name) || !c.Git && secret.IsForgeToken(name)
	}), c.Env...)
	return cmd, cmd.Err
}
