package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// patience is how long a measured process may run before it counts as hung.
const patience = 10 * time.Minute

// A process is a command to measure.
type process struct {
	args   []string
	dir    string
	env    []string
	stdin  io.Reader // arrives through a pipe
	status int       // that it must exit with
	pinned bool      // to one core
}

// stdoutFile holds what the last measured process printed. Unlike a pipe, a
// file needs no work from the harness while the clock runs.
func (l *lab) stdoutFile() string { return filepath.Join(l.scratch, "stdout") }

// measure runs a process, which must leave no temporary file behind.
func (l *lab) measure(ctx context.Context, p process) (sample, error) {
	launch, err := l.build(ctx, "bench/internal/launch")
	if err != nil {
		return sample{}, err
	}
	args := []string{launch, filepath.Join(l.scratch, "result")}
	if p.pinned {
		if err := need("taskset"); err != nil {
			return sample{}, err
		}
		core, _, _ := strings.Cut(strings.ReplaceAll(procValue("self/status", "Cpus_allowed_list"), "-", ","), ",")
		args = append([]string{"taskset", "--cpu-list", core}, args...)
	}
	result := args[len(args)-1]
	temp, err := os.MkdirTemp(l.scratch, "temp")
	if err != nil {
		return sample{}, err
	}
	stdout, err := os.Create(l.stdoutFile())
	if err != nil {
		return sample{}, err
	}
	defer stdout.Close()

	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("still running after %v", patience))
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, args[0], append(args[1:], p.args...)...)
	cmd.Dir = p.dir
	cmd.Env = append(append(l.environ(), "TMPDIR="+temp), p.env...)
	cmd.Stdin = p.stdin
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	// The launcher answers an interrupt by ending its child.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Run(); err != nil {
		return sample{}, fmt.Errorf("%w: %.400q", cmp.Or(context.Cause(ctx), err), stderr.Bytes())
	}

	s, status, err := readResult(result)
	if err != nil {
		return sample{}, err
	}
	if status != p.status {
		printed, _ := os.ReadFile(l.stdoutFile())
		return sample{}, fmt.Errorf("exit status %d instead of %d: %.400q", status, p.status, append(stderr.Bytes(), printed...))
	}
	if err := os.Remove(temp); err != nil {
		return sample{}, fmt.Errorf("a temporary file outlived the process: %w", err)
	}
	return s, nil
}

func readResult(name string) (s sample, status int, err error) {
	text, err := os.ReadFile(name)
	if err == nil {
		_, err = fmt.Sscan(string(text), &s.seconds, &s.cpuSeconds, &s.peakBytes, &status)
	}
	return s, status, err
}
