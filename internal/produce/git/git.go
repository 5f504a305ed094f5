// Package git runs git commands that leave a repository as it is.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Runner runs git in one directory.
type Runner struct {
	Dir string
	// Env is added to the environment.
	Env []string
}

// locating are the variables that a hook inherits, and that would point every
// command at the hook's repository.
var locating = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}

// Run returns a command's standard output.
func (r Runner) Run(ctx context.Context, stdin string, args ...string) (string, error) {
	out, _, err := r.run(ctx, stdin, args)
	return out, err
}

// List returns the NUL-terminated fields that a command prints. A warning is
// an error, since git only warns about a directory that it cannot read.
func (r Runner) List(ctx context.Context, stdin string, args ...string) ([]string, error) {
	out, warnings, err := r.run(ctx, stdin, args)
	if err == nil && strings.Contains(warnings, "could not open directory") {
		err = fmt.Errorf("git %s: %s", args[0], warnings)
	}
	fields := strings.Split(out, "\x00")
	return fields[:len(fields)-1], err
}

func (r Runner) run(ctx context.Context, stdin string, args []string) (out, warnings string, err error) {
	// Without these, reading could start a daemon, run a hook, write a shared
	// index or fetch objects.
	quiet := []string{"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.splitIndex=false"}
	cmd := exec.CommandContext(ctx, "git", append(quiet, args...)...)
	cmd.Dir = r.Dir
	inherited := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(locating, name)
	})
	cmd.Env = slices.Concat(inherited, []string{"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "LANGUAGE=en"}, r.Env)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	err = cmd.Run()
	warnings = strings.TrimSpace(stderr.String())
	switch {
	case errors.Is(err, exec.ErrNotFound):
		err = errors.New("reading a git checkout needs git, which is not on PATH")
	case err != nil:
		err = fmt.Errorf("git %s: %s (%w)", args[0], warnings, err)
	}
	return stdout.String(), warnings, err
}

// Declined reports whether git exited with 1, its way of saying no.
func Declined(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// IsTop reports whether dir is the top of a checkout.
func IsTop(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	if err == nil && info.IsDir() {
		_, err = os.Lstat(filepath.Join(dir, ".git", "HEAD"))
	}
	return err == nil
}

// Manages reports whether an absolute directory lies in a checkout that does
// not ignore it. Outside any checkout it does not need git.
func Manages(ctx context.Context, dir string) (bool, error) {
	top := dir
	for !IsTop(top) {
		if top == filepath.Dir(top) {
			return false, nil
		}
		top = filepath.Dir(top)
	}
	if top == dir {
		return true, nil
	}
	_, err := Runner{Dir: dir}.Run(ctx, "", "check-ignore", "--quiet", ".")
	if Declined(err) {
		return true, nil
	}
	return false, err
}
