package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"wvbatch/internal/ui/words"
)

const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitRecovery    = 3
	exitInterrupted = 130
)

var exitStatuses = []struct {
	status  int
	meaning string
}{
	{exitOK, "every record succeeded"},
	{exitFailed, "some record failed or was skipped"},
	{exitUsage, "wrong usage, or input that cannot be opened or holds no record"},
	{exitRecovery, "some root needs recovery"},
	{exitInterrupted, "interrupted"},
}

// exitError ends a command with a status. A nil err prints nothing, for a
// command whose report has said it all.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

func usageErrorf(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format, args...)}
}

// exitStatus prints a command's error and returns the status for it. An error
// that names no status is about the command line or the input.
func exitStatus(ctx context.Context, err error, stderr io.Writer) int {
	if err == nil {
		return exitOK
	}
	status := exitUsage
	if exit, ok := errors.AsType[*exitError](err); ok {
		status, err = exit.status, exit.err
	}
	if err != nil {
		fmt.Fprintln(stderr, "wvbatch:", words.Block(err.Error()))
	}
	if ctx.Err() != nil && status != exitRecovery {
		return exitInterrupted
	}
	return status
}

func exitStatusHelp() string {
	var help strings.Builder
	help.WriteString("Exit status:")
	for _, row := range exitStatuses {
		fmt.Fprintf(&help, "\n  %3d  %s", row.status, row.meaning)
	}
	return help.String()
}

func aboutFlag(flag string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", flag, err)
}
