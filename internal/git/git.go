// Package git runs the user's own git, so that their keys, credential helpers
// and signing work. It never prompts, runs no hook and leaves no daemon, and
// its errors and logs show no password.
//
// A [Runner] runs any command. A [Repo] has the named operations that take a
// change from a remote to a pushed branch.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"wvbatch/internal/proc"
	"wvbatch/internal/secret"
)

// Runner runs git in one directory.
type Runner struct {
	Dir string
	// Env is added to the environment.
	Env []string
	// Config holds name=value settings. They are arguments, so never secrets.
	Config []string
	// LazyFetch lets a partial clone fetch the objects that it lacks.
	LazyFetch bool
	// Timeout limits each command, unless it is zero. The flag is --timeout.
	Timeout time.Duration
	// Log receives each command line and its messages, unless it is nil.
	Log io.Writer

	// confidential is added to the environment too, and has the credentials.
	confidential []string
}

// Locating lists the variables that a hook or an alias inherits, and that would
// point every command at another repository, or at other settings and files.
// Unset them for a command that may run git.
var Locating = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
	"GIT_CONFIG", "GIT_ATTR_SOURCE",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

func (r Runner) withConfig(settings ...string) Runner {
	r.Config = slices.Concat(r.Config, settings)
	return r
}

func (r Runner) inWorktree(dir string) Runner {
	r.Dir = dir
	r.Env = slices.Concat(r.Env, []string{"GIT_WORK_TREE=" + dir})
	return r
}

// Run returns a command's standard output. If git runs and fails, the error is
// a *proc.Error.
func (r Runner) Run(ctx context.Context, stdin string, args ...string) (string, error) {
	var out strings.Builder
	_, err := r.run(ctx, reader(stdin), &out, args)
	return out.String(), err
}

// line is Run for a command that prints one line.
func (r Runner) line(ctx context.Context, stdin string, args ...string) (string, error) {
	out, err := r.Run(ctx, stdin, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// List returns the NUL-terminated fields that a command prints. It fails where
// git only warns that it left something out: a directory that it cannot read, a
// path that it will not put in the index, or a filter that has failed.
func (r Runner) List(ctx context.Context, stdin string, args ...string) ([]string, error) {
	var out strings.Builder
	warnings, err := r.run(ctx, reader(stdin), &out, args)
	isWarnedOf := func(phrase string) bool { return strings.Contains(warnings, phrase) }
	if err == nil && slices.ContainsFunc([]string{"could not open directory", "Ignoring path ", "error: external filter"}, isWarnedOf) {
		err = fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(warnings))
	}
	fields := strings.Split(out.String(), "\x00")
	return fields[:len(fields)-1], err
}

// Stream runs a command whose input or output is large. stdin may be nil.
func (r Runner) Stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	_, err := r.run(ctx, stdin, stdout, args)
	return err
}

func reader(text string) io.Reader {
	if text == "" {
		return nil
	}
	return strings.NewReader(text)
}

func (r Runner) run(ctx context.Context, stdin io.Reader, stdout io.Writer, args []string) (messages string, err error) {
	var stderr boundedBuffer
	command := r.Command(args...)
	command.Stdin = stdin
	command.Stdout = stdout
	command.Log = &stderr
	err = command.Run(ctx)
	messages = stderr.text.String()
	if r.Log != nil {
		fmt.Fprintf(r.Log, "$ git %s\n%s", secret.Mask(strings.Join(args, " ")), messages)
	}
	if failure, ok := errors.AsType[*proc.Error](err); ok {
		failure.Git = true
	} else if errors.Is(err, exec.ErrNotFound) {
		err = errors.New("this needs git, which is not on PATH")
	}
	return messages, err
}

// Command describes a git command, for a caller that talks to it through pipes.
func (r Runner) Command(args ...string) proc.Command {
	// Without these, a command could start a daemon, run a hook or write a shared index.
	settings := []string{"core.fsmonitor=", "core.hooksPath=" + os.DevNull, "core.splitIndex=false", "gc.auto=0", "maintenance.auto=false"}
	line := []string{"git"}
	for _, setting := range append(settings, r.Config...) {
		line = append(line, "-c", setting)
	}
	env := []string{"GIT_OPTIONAL_LOCKS=0", "LANGUAGE=en", "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never"}
	if !r.LazyFetch {
		env = append(env, "GIT_NO_LAZY_FETCH=1")
	}
	// Git opens the desktop's password dialog for HTTP too. GIT_ASKPASS stays,
	// since CI systems hand over credentials with it.
	unset := append([]string{"SSH_ASKPASS"}, Locating...)
	return proc.Command{
		Name: "git " + args[0], Args: append(line, args...), Dir: r.Dir, Git: true,
		Env: slices.Concat(env, r.Env, r.confidential), Unset: unset, Timeout: r.Timeout, TimeoutFlag: "--timeout",
	}
}

// boundedBuffer drops its older lines when a server never stops talking.
type boundedBuffer struct{ text bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	const limit = 1 << 20
	if b.text.Len() > limit {
		b.text.Next(limit / 2)
		_, _ = b.text.ReadBytes('\n')
	}
	return b.text.Write(p)
}
