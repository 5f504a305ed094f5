// Package verify runs the user's command in a root whose files are in place,
// to decide whether the transaction may commit.
package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
)

// grace is how long a command gets to end after it is asked to, and how long
// its output is awaited after it has ended.
const grace = 2 * time.Second

// Job is one root to verify. Its fields reach the command through the
// environment and are never part of the command's text.
type Job struct {
	Dir   string   // where the command runs
	Root  string   // WVBATCH_ROOT
	ID    string   // WVBATCH_ID
	Files []string // a line each in the file that WVBATCH_FILE_LIST names
}

// Runner runs one shell command for many roots. It is safe for concurrent use.
type Runner struct {
	command string
	timeout time.Duration
	slots   *semaphore.Weighted
}

// New returns a runner of at most concurrency commands at a time. The timeout
// counts from the start of each command; zero means none.
func New(command string, timeout time.Duration, concurrency int) *Runner {
	return &Runner{command, timeout, semaphore.NewWeighted(int64(max(1, concurrency)))}
}

// Run returns nil if the command exits with status 0 in time. Otherwise the
// first line of the error gives the cause, and the rest is the end of the
// command's output, unescaped. If ctx ends first, the error wraps ctx.Err().
// When Run returns, the processes that the command started have been killed.
func (r *Runner) Run(ctx context.Context, job Job) error {
	var output tail
	err := r.slots.Acquire(ctx, 1)
	if err == nil {
		defer r.slots.Release(1)
		err = r.run(ctx, job, &output)
	}
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("the verify command was interrupted: %w", ctx.Err())
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("the verify command ended with %w", exit)
	}
	if text := output.String(); text != "" {
		return fmt.Errorf("%w; its output ends:\n%s", err, text)
	}
	return err
}

func (r *Runner) run(ctx context.Context, job Job, output io.Writer) error {
	notStarted := func(err error) error { return fmt.Errorf("the verify command could not be started: %w", err) }
	list, err := writeList(job.Files)
	if err != nil {
		return notStarted(err)
	}
	defer func() { _ = os.Remove(list) }()

	// With a pipe of our own, Wait returns when the shell ends, even if something
	// that it left in the background still holds the output open.
	pipe, sink, err := os.Pipe()
	if err != nil {
		return notStarted(err)
	}
	defer pipe.Close()
	cmd := shell(r.command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = job.Dir, sink, sink
	cmd.Env = append(cmd.Environ(), "WVBATCH_ROOT="+job.Root, "WVBATCH_ID="+job.ID, "WVBATCH_FILE_LIST="+list)
	processes, err := startGroup(cmd, list)
	sink.Close()
	if err != nil {
		return notStarted(err)
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(output, pipe)
	}()

	err = r.wait(ctx, cmd, processes)
	select {
	case <-drained:
	case <-time.After(grace):
	}
	return err
}

// wait returns once the command has ended and its group has been killed.
func (r *Runner) wait(ctx context.Context, cmd *exec.Cmd, processes *group) error {
	defer processes.close()
	if r.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.timeout)
		defer cancel()
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	processes.terminate()
	select {
	case <-ended:
	case <-time.After(grace):
		_ = cmd.Process.Kill()
		<-ended
	}
	return fmt.Errorf("the verify command did not end within %s (raise --verify-timeout to wait longer)", r.timeout)
}

// writeList puts the paths in a temporary file, because the environment holds
// only some thousands. No path of a plan contains a line feed.
func writeList(paths []string) (string, error) {
	dir, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "wvbatch-files-")
	if err != nil {
		return "", err
	}
	if len(paths) > 0 {
		_, err = file.WriteString(strings.Join(paths, "\n") + "\n")
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}
